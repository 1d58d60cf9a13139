"""Where the modules and names of earlier releases are now. Their old import paths keep working.

Paths are relative to `fieldgym`. An old path gives a stand-in module, which loads the new one and
looks each name up there.
"""

import importlib
import importlib.abc
import importlib.machinery
import sys
import types
from collections.abc import Sequence
from typing import Any

#: Old module: the module that took its place, or those among which its names were shared out.
MODULES: dict[str, str | tuple[str, ...]] = {
    "agents.ev_convoy": "agents.vehicle.convoy",
    "agents.ev_drive_cycle": "agents.vehicle.drive_cycle",
    "agents.ev_lane_change": "agents.vehicle.lane_change",
    "agents.ev_steering": "agents.vehicle.steering",
    "agents.ev_track": "agents.vehicle.track",
    "agents.haptic_explore": "agents.tactile.explore",
    "agents.mission": "agents.subsea.mission",
    "agents.plug_insert": ("agents.subsea.insert", "agents.subsea.touch"),
    "agents.plug_job": "agents.subsea.job",
    "agents.plug_servo": "agents.subsea.servo",
    "agents.plug_situation": "agents.subsea.situation",
    "agents.plug_team": "agents.subsea.team",
    "agents.tactile_grasp": "agents.tactile.grasp",
    "agents.tunnel_search": "agents.tunnel.search",
    "config": "io.config",
    "envs.comms_limited": "envs.wrappers.comms_limited",
    "envs.engine": ("envs.core.engine", "envs.core.seeds", "envs.core.actions"),
    "envs.face": ("envs.core.environment", "envs.core.info"),
    "envs.layout": "envs.core.layout",
    "envs.painter": "envs.core.painter",
    "envs.registry": "envs.core.registry",
    "envs.screen": "envs.core.screen",
    "envs.single": "envs.core.single",
    "envs.subsea.display": "envs.subsea.view.base",
    "envs.subsea.team_display": "envs.subsea.view.team",
    "envs.tactile.display": "envs.tactile.skin_display",
    "envs.tactile.icub": "robots.icub",
    "envs.tactile.meshes": "io.meshes",
    "envs.task": "envs.core.task",
    "envs.team": "envs.core.team",
    "envs.tunnel.picture": "envs.tunnel.view",
    "envs.vector": "envs.core.vector",
    "envs.vehicle.convoy_picture": "envs.vehicle.view.convoy",
    "envs.vehicle.dashboard": "envs.vehicle.view.dashboard",
    "envs.vehicle.scenery": "envs.vehicle.view.scenery",
    "errors": "io.errors",
    "files": ("io.text", "io.toml", "io.formats", "io.atomic", "io.archives"),
    "kernel_cache": "sim.kernel_cache",
    "kernels": "sim.kernels",
    "physics.arm": "physics.marine.arm",
    "physics.autopilot": "physics.marine.autopilot",
    "physics.current": "physics.marine.current",
    "physics.gauge": "physics.mating.gauge",
    "physics.lead": "physics.marine.lead",
    "physics.rexrov": "robots.rexrov",
    "physics.thrusters": "physics.marine.thrusters",
    "physics.water": "physics.marine.water",
    "rotations": "sim.rotations",
    "sim.gl": "viewing.gl",
    "sim.inputs": "viewing.inputs",
    "sim.overlay": "viewing.overlay",
    "sim.render": ("viewing.render", "viewing.scene", "viewing.render_process"),
    "sim.viewers": ("viewing.viewers", "viewing.scene"),
    "sim.web": "viewing.web",
    "sim.window": "viewing.window",
    "streams": "sim.streams",
    "tables": "io.tables",
    "train.collecting": "logs.collecting",
    "train.dataset": ("logs.dataset", "logs.demonstrations", "logs.metadata"),
    "train.episodes": "logs.recording",
    "train.evaluation": ("evaluation.episodes", "evaluation.results", "evaluation.statistics"),
    "train.extras": "io.extras",
    "train.folders": "io.folders",
    "train.interrupts": "io.interrupts",
    "train.report": "evaluation.report",
    "train.seeds": "envs.core.seeds",
    "train.speed": "evaluation.bench",
    "train.sweeps": "sweeps",
    "train.sweeps.folder": "sweeps.folder",
    "train.sweeps.jobs": "sweeps.jobs",
    "train.sweeps.table": "sweeps.table",
    "train.sweeps.workers": ("sweeps.workers", "sweeps.cluster"),
    "train.teleoperation": "logs.teleoperation",
    "train.video": ("evaluation.video", "evaluation.encoding"),
}

#: For an old module, those of its names that are now called otherwise: "module:name".
NAMES: dict[str, dict[str, str]] = {
    "envs.face": {"Face": "envs.core.environment:Environment"},
}

_PACKAGES = {"train.sweeps"}


class _StandIn(types.ModuleType):
    """An old module. It holds nothing itself."""

    def __getattr__(self, name: str) -> Any:
        old = self.__name__.removeprefix("fieldgym.")
        if name in NAMES.get(old, {}):
            place, new_name = NAMES[old][name].split(":")
            return getattr(_load(place), new_name)
        if name == "__all__" or not name.startswith("__"):
            for module in _successors(old):
                if name in vars(module):
                    return vars(module)[name]
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        old = self.__name__.removeprefix("fieldgym.")
        return sorted({name for module in _successors(old) for name in vars(module)})


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "fieldgym" or old not in MODULES:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=old in _PACKAGES)

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> types.ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        _successors(module.__name__.removeprefix("fieldgym."))

    def get_code(self, name: str) -> types.CodeType:
        """What `python -m` runs for an old path: the new module, as the main program."""
        new = _places(name.removeprefix("fieldgym."))[0]
        program = f"import runpy; runpy.run_module('fieldgym.{new}', run_name='__main__')"
        return compile(program, name, "exec")


def install() -> None:
    """Let `import` find the old paths."""
    sys.meta_path.insert(0, _Finder())


def _places(old: str) -> tuple[str, ...]:
    new = MODULES[old]
    return (new,) if isinstance(new, str) else new


def _successors(old: str) -> list[types.ModuleType]:
    return [_load(name) for name in _places(old)]


def _load(module: str) -> types.ModuleType:
    return importlib.import_module(f"fieldgym.{module}")
