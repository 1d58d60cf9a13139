"""What follows from the fit of a plug in its bore."""

import math

from fieldgym.physics.mating import Bore

_MOST_TILT = math.radians(5)  # assumed
_WEDGING_MARGIN = 0.6
_LIFT_MARGIN = 1.3  # for the play towards a corner, and the walls' give
_GIVE = 0.001  # m that a knock may press the plug into a wall


def accepted_tilt(clearance: float, radius: float, friction: float) -> float:
    """rad from which a plug of this radius and clearance, in m, goes in without wedging.

    A peg can wedge once its tilt passes its clearance ratio over the friction coefficient
    (Whitney, "Quasi-static assembly of compliantly supported rigid parts", 1982).
    """
    wedging = clearance / (radius + clearance) / friction
    return min(_WEDGING_MARGIN * wedging, _MOST_TILT)


def bore(clearance: float, length: float, capture: float, radius: float, turns: int | None) -> Bore:
    """The poses that the walls allow a plug, from `capture` of its engagement `length` inwards.

    Args:
        clearance: m on each side.
        length: m of engagement.
        capture: the share of it that a plug must be in.
        radius: m from the axis to where the walls stop a roll.
        turns: how many evenly spaced rolls fit, or `None` if any does.
    """
    play = 1.5 * clearance + _GIVE  # a corner allows √2 of the clearance
    return Bore(
        depth=(1 - capture) * length,
        offset=play,
        tilt=math.atan(2 * play / (capture * length)),
        roll=math.pi if turns is None else math.atan((play + clearance) / radius),
        turns=turns or 1,
        # A locked plug can still tilt. Its rim must not then pry between the plate and the lock.
        lift=_LIFT_MARGIN * radius * 2 * clearance / length,
    )
