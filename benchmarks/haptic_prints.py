"""Draws what the palm feels on each of HapticExplore-v1's objects, for the task's page."""

from pages import ROOT

from fieldgym import agents
from fieldgym.agents.tactile.rolling import Oracle
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.tactile.reach import PITCH, ROLL
from fieldgym.envs.tactile.specimens import FINISHES, OUTLINES
from fieldgym.io.atomic import atomic_path
from fieldgym.sim.arrays import Floats

ID = "HapticExplore-v1"
PRINTS = ROOT / "docs" / "images" / "haptic-explore-prints.png"


def palm_print(name: str) -> tuple[Floats, Floats]:
    """The palm's taxels (mm) and their readings (N), pressed on an object's mark at 6 N."""
    entry = lookup(ID)
    engine = Engine(entry, entry.make_config(objects=[name], zone=1e-3, first_answer=6), 1, 1)
    oracle = agents.load(Oracle, engine)
    step = engine.reset(seed=0)
    for _ in range(20):
        action = oracle(step.observation)
        action[:, [ROLL, PITCH]] = 0
        step = engine.step(action)
    skin = engine.task.skin
    return 1000 * skin.positions[skin.slices[-1]], skin.force[0, skin.slices[-1]]


def draw_prints() -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    grid = figure.subplots(len(OUTLINES), len(FINISHES))
    for axes, name in zip(grid.flat, lookup(ID).make_config().objects, strict=True):
        places, forces = palm_print(name)
        across, along = -places[:, 1], places[:, 0]
        dots = axes.scatter(across, along, s=110, c=forces, marker="s", cmap="magma")
        dots.set_clim(0, 1.6)
        axes.set(title=name, aspect="equal", xlim=(-25, 28), ylim=(-39, 4))
        axes.axis("off")
    figure.colorbar(dots, ax=grid, label="N on a taxel", shrink=0.8)
    with atomic_path(PRINTS) as partial:
        figure.savefig(partial, dpi=100)


if __name__ == "__main__":
    draw_prints()
