"""The gains of the hand-written insertion policies, and the file of those that a search found."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

from fieldgym.sim.arrays import Floats

FILE = Path(__file__).with_name("gains.toml")

Gain = float | Floats  # one for all rows, or (rows, 1) while many are tried side by side


class Gains(NamedTuple):
    """Forces are in shares of the mating force, and lengths in the plug's radius or travel.

    So one set suits connectors of different sizes. The defaults are where a search starts.

    Attributes:
        across: 1/s, from the offset across the axis to a speed.
        turn: 1/s, from the misalignment to a spin.
        approach: 1/s, from the gap to the speed beyond `contact_speed`.
        contact_speed: m/s at which the plug meets the socket.
        caution: travels before the mouth from which it has that speed.
        lined_up: radii of offset, beyond which the plug does not advance.
        foresight: the share of the latency for which it counts on commands already sent.
        steadying: the share of the vehicle's motion that the arm makes up for.
        inside: travels past the mouth, from which the plug counts as inside.
        inside_stiffness: the share of `across` and `turn` that is left there.
        overshoot: travels past the seat at which a policy without touch aims.
        search_push: the push outside.
        mating_push: the push inside.
        yield_along: m/s for an error in the push of one mating force.
        yield_across: m/s for a side force of that size.
        yield_turn: rad/s for a moment of that force at the plug's radius.
        contact_stiffness: the share of `across` that is left while the plug touches.
        touch: the force from which it does.
        coupling: m/s across the axis, for a moment as in `yield_turn`.
        slide: m/s at which the target moves to the likeliest place of the opening.
        rocking: rad by which the plug is rocked on the rim.
        trust: how many independent readings a second of contact counts as.
        forgetting: 1/s at which those fade.
        wall: the side force over the push, from which it is a wall's and not friction.
        learn_turn: rad/s at which the target turns, for a moment as in `yield_turn`.
        impatience: 1/s at which the push grows while the plug is stuck.
    """

    across: Gain = 1.5
    turn: Gain = 1.5
    approach: Gain = 1.2
    contact_speed: Gain = 0.025
    caution: Gain = 0.4
    lined_up: Gain = 1.0
    foresight: Gain = 1.0
    steadying: Gain = 0.6
    inside: Gain = 0.38
    inside_stiffness: Gain = 0.15
    overshoot: Gain = 0.2
    search_push: Gain = 0.3
    mating_push: Gain = 1.5
    yield_along: Gain = 0.03
    yield_across: Gain = 0.04
    yield_turn: Gain = 0.02
    contact_stiffness: Gain = 1.0
    touch: Gain = 0.08
    coupling: Gain = 0.08
    slide: Gain = 0.03
    rocking: Gain = 0.04
    trust: Gain = 3.0
    forgetting: Gain = 0.25
    wall: Gain = 0.6
    learn_turn: Gain = 0.01
    impatience: Gain = 0.02


@functools.cache
def searched(policy: str, conditions: str) -> Gains:
    """The gains of the file's table `[policy.conditions]`."""
    return Gains(**tomllib.loads(FILE.read_text("utf-8"))[policy][conditions])
