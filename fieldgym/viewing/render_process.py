"""Drawing in a fresh interpreter, for forked processes, in which the GL driver would hang."""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

import mujoco

from fieldgym.viewing.render import Renderer
from fieldgym.viewing.scene import Orbit, Pixels, Scene

_STDOUT = 1
_STDERR = 2


class RendererProcess:
    """A `Renderer` in a process of its own, with the same arguments and methods."""

    def __init__(self, model: mujoco.MjModel, size: Sequence[int], fog: bool) -> None:
        command = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._ask(model, size, fog)

    def draw(
        self, scene: Scene, view: str | Orbit, size: Sequence[int], shadows: bool = True
    ) -> Pixels:
        return self._ask(scene, view, size, shadows)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _ask(self, *arguments: object) -> Any:
        requests = self._process.stdin
        answers = self._process.stdout
        assert requests is not None and answers is not None
        pickle.dump(arguments, requests)
        requests.flush()
        answer = pickle.load(answers)
        if isinstance(answer, Exception):
            raise answer
        return answer


def serve() -> None:
    """The child's loop. The first request makes the renderer, and each later one a picture."""
    answers = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(_STDERR, _STDOUT)  # drivers print to standard output
    renderer = None
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            arguments = pickle.load(sys.stdin.buffer)
            answer: Pixels | Exception | None = None
            try:
                if renderer is None:
                    renderer = Renderer(*arguments)
                else:
                    answer = renderer.draw(*arguments)
            except Exception as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()
