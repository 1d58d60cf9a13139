import gc
import os
import runpy
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in parallel processes

# A shell's background job ignores Ctrl-C, and the programs that the tests interrupt would
# inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# Each stage names files and folders. A file belongs to the first stage that names a part of its
# path, and parallel workers take the stages in turn.
STAGES = (
    # One worker compiles the subsea kernels here, while the others compile the other families'.
    {"contract/test_batch.py"},
    {"vehicle", "tunnel", "comms", "tactile", "skin"},
    # Long files come early, so that no worker is left alone with one at the end.
    {"contract", "cli", "train", "examples", "validate", "docs"},
    {"agents", "benchmark", "envs", "logs", "control", "evaluation", "released"},
)


def stage(path):
    relative = path.relative_to(Path(__file__).parent)
    names = {relative.as_posix(), *relative.parts}
    return next((number for number, named in enumerate(STAGES) if names & named), len(STAGES))


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: stage(item.path))


@pytest.fixture
def crane(tmp_path, monkeypatch):
    """An empty working directory, with Minari's datasets in it, and the example task registered."""
    from fieldgym.envs.core import registry

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "own_task.py"))


@pytest.fixture(scope="module", autouse=True)
def older_objects_frozen():
    """A collection would otherwise spend up to a second on libraries and compiled kernels.

    Closing a batch with threads makes one, and so do the tests of memory.
    """
    gc.collect()
    gc.freeze()
