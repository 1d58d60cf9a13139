"""The first team that one would write for TunnelSearch-v1.

`benchmarks/simple_gains.py` searched its gains, which are its public attributes.
"""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.tunnel.channels import COST_UNIT, FINDS_TO_REPORT
from fieldgym.envs.tunnel.network import DIRECTIONS
from fieldgym.envs.tunnel.routing.channels import SLACK_UNIT, TO_BASE, TO_LINK
from fieldgym.sim.arrays import Floats

# How well a robot likes the exits ahead, left, back and right. The robots take the rows in turn.
_HABITS = np.array([(3, 4, 1, 2), (3, 2, 1, 4), (4, 3, 1, 2)])


class NearestBranch(Policy):
    """Each robot drives to the nearest unsearched tile, and takes no heed of its teammates.

    Between tiles that are as near, one keeps left, one right and one ahead. It drops relays at a
    fixed spacing, and carries its finds back once time is short.
    """

    drop_cost = 2.5  # the visibility cost from the nearest relay at which a breadcrumb is due
    spare_time = 6.0  # s of slack at which it turns back
    trusts_link = True  # whether that slack is for the drive to a link, or to the base station

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        robot = np.arange(len(observation)) % len(self.agents)
        onward = seen["nearest"] * _HABITS[robot % len(_HABITS)] / DIRECTIONS

        slack = SLACK_UNIT * seen["slack"][:, TO_LINK if self.trusts_link else TO_BASE]
        must_deliver = (seen["finds"][:, FINDS_TO_REPORT] > 0) & (slack < self.spare_time)
        goes_home = must_deliver | ~onward.any(axis=1)
        wishes = np.where(goes_home[:, None], seen["to_base"], onward)
        drops = COST_UNIT * seen["relays"][:, 0] > self.drop_cost
        return np.column_stack([wishes, np.where(drops, 1.0, -1.0)])
