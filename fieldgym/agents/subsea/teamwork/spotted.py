"""The scripted team of PlugTeam-v1. Each vehicle acts on its own observation only."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.subsea.insertion.feeling import Coupled
from fieldgym.agents.subsea.team import fly_spotter, urge_to_send
from fieldgym.agents.subsea.teamwork.worker import Worker
from fieldgym.envs.subsea.team_chart import standoff
from fieldgym.envs.subsea.team_link import SPOTTER
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_JOB = 40.0  # s over which the spotter spreads its packets
_HELD_OUT = (0.3, 0.0, 0.3)  # m from a socket to a plug that is about to be inserted
_NEAREST = 0.75  # m to the side of the plug and the socket
_ASIDE_PER_SEPARATION = 0.8  # which keeps both within the sonar's cone
_AHEAD = 0.15  # m in front of the point between them, clear of the panel
_LOOKS_DOWN = 0.4  # m of height for each m aside, as the sonar is tilted
_SEARCH_ASIDE = 2.0  # m from the charted place, and more by the chart's error, until it sees


class Team(Worker):
    """The spotter keeps plug and socket in view and sends fixes. The worker flies in by them."""

    def setup(self) -> None:
        super().setup()
        # Where the spotter last saw the plug and the socket, from the charted place.
        expected = np.stack([standoff(self.config.chart) + _HELD_OUT, np.zeros(3)])
        self._places = self.memory((2, 3), fill=expected)
        self._has_seen_socket = self.memory(dtype=bool)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        ever_heard = seen["heard"][:, 0] > 0
        flight = self.fly_in(seen, self.insertion.senses(seen), knows=ever_heard)
        action = self.alone(seen, self.insert(observation), flight)

        is_spotter = seen["role"][:, SPOTTER] > 0
        send = urge_to_send(seen, _JOB / max(self.config.link.packets, 1), self.dt)
        action[is_spotter, self.action_slices["spotter_velocity"]] = self._watch(seen)[is_spotter]
        action[is_spotter, self.action_slices["send"]] = send[is_spotter, None]
        return action

    def _watch(self, seen: Mapping[str, Floats]) -> Floats:
        """(rows, 4): the spotter's flight to a place abreast of the plug and the socket."""
        position = seen["spotter_position"]
        cosine, sine = seen["spotter_heading"].T
        heading = rotations.from_rotvec(np.outer(np.arctan2(sine, cosine), (0, 0, 1)))
        sighted = Pose(position, heading)[:, None].apply(seen["sighted"].reshape(-1, 2, 3))
        in_view = seen["in_view"] > 0
        self._places[in_view] = sighted[in_view]
        self._has_seen_socket |= in_view[:, 1]

        plug, socket = self._places.swapaxes(0, 1)
        middle = (plug + socket) / 2
        side = np.sign(position[:, 1] - middle[:, 1])
        aside = _NEAREST + _ASIDE_PER_SEPARATION * rotations.length(plug - socket)
        searching = ~self._has_seen_socket
        aside[searching] = _SEARCH_ASIDE + self.config.chart.position / 2
        ahead = np.where(searching, np.maximum(position[:, 0] - middle[:, 0], 0), _AHEAD)
        viewpoint = middle + np.column_stack([ahead, side * aside, _LOOKS_DOWN * aside])
        return fly_spotter(seen, viewpoint, np.where(searching[:, None], socket, middle))


class Simple(Team):
    """That team, whose worker inserts with a law that has no memory of its contacts."""

    insertion_class = Coupled
