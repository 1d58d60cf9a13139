"""The dimensions of a round or rectangular connector that follow from its description.

The plug's origin is the centre of its nose's face, and the socket's that of its mounting face.
The proportions are assumed.
"""

import math

import numpy as np

from fieldgym.robots.connectors import bulk
from fieldgym.robots.connectors.assembly import Box, Cylinder
from fieldgym.robots.connectors.description import Prismatic, Round
from fieldgym.sim.arrays import Floats

_FLOOR = 0.02  # m of socket behind the seat: too thick to pass in a step
_LIP = 0.004  # m of flat rim around the lead-in
_SHOULDER_GAP = 0.004  # m between a mated plug's shell and the socket's mouth
_SHELL_SHARE = 0.25  # of the nose's smaller half size, by which the shell stands out

# Along the nose, as shares of the engagement length. The nose is in the bore before the key meets
# its keyway, and the whole width of the key is in the keyway before the latch captures.
_KEY_TIP = 0.35
_KEY_TAPER = 0.25
CAPTURE = 0.65


class Layout:
    """Lengths are in m.

    Attributes:
        seat: the socket's x of the bore's floor.
        throat: of the bore's front, where the lead-in ends.
        mouth: of the lead-in's front.
        wall: from the nose's surface to the socket's outside.
        key_up: (3,), the direction in which the key stands out.
        key_side: (3,), the direction across the key.
        key_base: from the axis to the nose's surface under the key.
        key_tip: the plug's x of the key's point.
        key_shoulder: where the key reaches its whole width.
        keyway: half the width of the slot that takes the key, or 0.
    """

    def __init__(self, given: Prismatic, gender: str) -> None:
        self.given = given
        self.round = isinstance(given, Round)
        self.half_width, self.half_height = given.half_sizes
        self.smaller = min(given.half_sizes)

        self.seat = _FLOOR
        self.throat = self.seat + given.length
        self.mouth = self.throat + given.lead_in

        on_top = gender == "male"
        self.key_up = np.array([0.0, 0.0, 1.0] if on_top else [0.0, 1.0, 0.0])
        self.key_side = np.cross(self.key_up, (1.0, 0.0, 0.0))
        self.key_base = self.half_height if on_top else self.half_width
        # Lower, the key could slip into a corner of the bore with the plug pushed aside.
        self.key_height = 0.12 * self.smaller + 3 * given.clearance
        self.key_half_width = min(0.2 * self.smaller, 0.15 * given.length)
        self.key_tip = _KEY_TIP * given.length
        self.key_shoulder = self.key_tip + min(_KEY_TAPER * given.length, 3 * self.key_half_width)
        self.keyway = self.key_half_width + given.clearance if given.key else 0.0

        opening = max(given.chamfer, self.key_height if given.key else 0.0)
        self.wall = given.clearance + opening + _LIP

        self.nose = self.section(0.0, self.mouth - self.seat + _SHOULDER_GAP)
        self.shell_margin = max(_SHELL_SHARE * self.smaller, self.key_height if given.key else 0.0)
        shell_end = self.nose.end + 1.25 * self.smaller
        self.shell = self.section(self.nose.end, shell_end, self.shell_margin)
        self.stem, self.bar = bulk.handle_shapes(given.handle, self.shell.end)

    def section(self, start: float, end: float, margin: float = 0.0) -> Cylinder | Box:
        """The nose's section, widened by `margin` on each side, between two values of x."""
        if self.round:
            return Cylinder(start, end, self.half_width + margin)
        return Box(start, end, self.half_width + margin, self.half_height + margin)

    def sides(self) -> tuple[Floats, Floats]:
        """The bore's walls: outward normals (n, 3), and the nose's extent (n,) along each.

        A cylinder in an octagon has nearly the play that it has in a circle: 8% more towards a
        corner. The keyway lies in a corner, where the cylinder never touches.
        """
        angles = (np.arange(8) + 0.5) * math.pi / 4 if self.round else np.arange(4) * math.pi / 2
        normals = np.column_stack([np.zeros(len(angles)), np.cos(angles), np.sin(angles)])
        if self.round:
            return normals, np.full(len(angles), self.half_width)
        return normals, np.tile([self.half_width, self.half_height], 2)

    def key_corners(self) -> Floats:
        """(n, 3): a ridge on the nose, pointed at the front so that it turns into its keyway."""
        outline = [(self.key_tip, 0.0)]
        for x in (self.key_shoulder, self.nose.end):
            outline += [(x, self.key_half_width), (x, -self.key_half_width)]
        sunk = 0.8 * self.key_base
        return np.array(
            [
                (x, 0, 0) + across * self.key_side + up * self.key_up
                for x, across in outline
                for up in (sunk, self.key_base + self.key_height)
            ]
        )
