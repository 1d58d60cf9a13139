"""Optimise the plans of EVLaneChange's oracle: `python benchmarks/lane_change_plans.py dry ice`.

For each surface it widens the least clearance from any cone in the worst cases of hard, by
sequential linear programming on finite differences of the simulation. It starts from the plans
in agents/vehicle/lane_change_plans.toml, and rewrites them.
"""

import argparse
import itertools
import tomllib

import numpy as np
import tomli_w
from scipy.optimize import linprog

from fieldgym.agents.vehicle.lane_change_oracle import (
    ENTRIES,
    PLANS,
    Oracle,
    Plan,
    as_plan,
    numbers_of,
)
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.seeds import training_seed
from fieldgym.envs.vehicle.course import CONE_RADIUS, FINISH
from fieldgym.io.atomic import write_text
from fieldgym.physics.vehicle import SURFACES
from fieldgym.physics.vehicle.spec import KMH_PER_MPS
from fieldgym.sim.arrays import Floats

#: The entry speed on a dry road in km/h, the crosswind in m/s, and the start's offset in m.
CASES = {name: [(kmh, 8.0, 0.03), (kmh, -8.0, -0.03)] for name, kmh in ENTRIES.items()}
CASES["slow"].append((55.0, 0.0, 0.0))
#: The change of each number of a plan that counts as a step of 1.
STEPS = np.hstack(Plan(np.full(12, 0.04), 0.3, 0.005, 0.04, 0.3, 0.05, 0.1, 0.005, 0.5, 0.03))
PROBE = 0.1  # steps, for a finite difference
SHRINKS = (1.0, 0.4, 0.15)  # of the trust region, which are all tried
STATIONS = 5  # along the car's side, at which a cone's distance is taken
SPEED_WORTH = 20.0  # m of clearance, for the whole entry speed above the least allowed
CAUTION = 2e-4  # m of clearance that a step must gain


class Trials:
    """Drives each of a number of plans in each of some cases."""

    def __init__(self, surface: str, cases: list[tuple[float, ...]], plans: int) -> None:
        entry = lookup("EVLaneChange-v0")
        config = entry.make_config(surfaces=[surface])
        self._engine = Engine(entry, config, plans * len(cases), 1)
        self._cases = np.tile(cases, (plans, 1))

    def margins(self, plans: Floats) -> Floats:
        """(plans, conditions), m: all are positive in a plan that wins every case."""
        engine = self._engine
        task = engine.task
        oracle = Oracle(engine)
        oracle.plan_for = lambda _: as_plan(plans.repeat(engine.count // len(plans), axis=0))
        step = engine.reset(seed=[training_seed(0)] * engine.count)
        kmh, crosswind, offset = self._cases.T
        task.entry_speed[:] = kmh / KMH_PER_MPS * np.sqrt(task.grip)
        task.car.wind[:, 1] = crosswind
        task.car.place(task.worlds.all, -task.course.nose, offset, 0.0, task.entry_speed)
        task.worlds.forward()
        task.sense(task.worlds.all)

        motions = []
        while np.median(task.motion[:, 0]) + task.course.tail < FINISH + 2:
            step = engine.step(oracle(step.observation))
            motions.append(task.motion.copy())
        runs = np.stack(motions, axis=1)
        margins = [self._of_run(*each) for each in zip(runs, task.entry_speed, strict=True)]
        return np.reshape(margins, (len(plans), -1))

    def _of_run(self, run: Floats, entry_speed: float) -> Floats:
        task = self._engine.task
        course = task.course
        x, y, yaw, forward, sideways, _ = run.T
        # Each cone as the car sees it: ahead, and to the left.
        cones = (course.cones @ (1, 1j))[:, None]
        seen = (cones - x - 1j * y) * np.exp(-1j * yaw)
        stations = np.linspace(course.tail - 0.03, course.nose + 0.03, STATIONS)
        aside = np.array([np.interp(-stations, -each.real, each.imag) for each in seen])
        outward = np.resize([-1, 1], (len(cones), 1))
        clearances = outward * aside - course.half_width - CONE_RADIUS
        kept = np.interp(np.arange(10, FINISH, 2.0), x, np.hypot(forward, sideways) / entry_speed)
        return np.append(clearances, SPEED_WORTH * (kept - task.config.speed_kept))


def best_change(margins: Floats, slopes: Floats, reach: float) -> Floats:
    """The steps within a reach that raise the least margin most, were the slopes constant."""
    near = margins < margins.min() + 0.5
    rows = np.column_stack([-slopes[near], slopes[near], np.ones(near.sum())])
    costs = np.append(np.full(2 * len(STEPS), CAUTION), -1.0)
    bounds = 2 * len(STEPS) * [(0, reach)] + [(None, None)]
    up, down = linprog(costs, rows, margins[near], bounds=bounds).x[:-1].reshape(2, -1)
    return up - down


def optimise(surface: str, entry: str, plan: Floats, rounds: int) -> Floats:
    probes = Trials(surface, CASES[entry], len(STEPS) + 1)
    checks = Trials(surface, CASES[entry], len(SHRINKS))
    reach = 1.0
    for _ in range(rounds):
        margins, *probed = probes.margins(np.vstack([plan, plan + PROBE * np.diag(STEPS)]))
        slopes = (np.array(probed) - margins).T / PROBE
        changes = [best_change(margins, slopes, reach * shrink) for shrink in SHRINKS]
        tried = plan + STEPS * changes
        least = checks.margins(tried).min(axis=1)
        best = least.argmax()
        reach *= 1.6 * SHRINKS[best]
        if least[best] > margins.min():
            plan = tried[best]
        print(f"{surface}, {entry}: from {margins.min():.3f} to {least[best]:.3f} m")
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("surfaces", nargs="+", choices=SURFACES)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--entries", nargs="+", choices=ENTRIES, default=list(ENTRIES))
    given = parser.parse_args()
    for surface, entry in itertools.product(given.surfaces, given.entries):
        tables = tomllib.loads(PLANS.read_text("utf-8"))
        plan = optimise(surface, entry, numbers_of(tables[surface][entry]), given.rounds)
        fields = as_plan(plan.round(4))._asdict()
        tables[surface][entry] = {name: value.tolist() for name, value in fields.items()}
        write_text(PLANS, "# Written by benchmarks/lane_change_plans.py.\n" + tomli_w.dumps(tables))


if __name__ == "__main__":
    main()
