"""The files that settings name, kept in memory for what must be built from them again."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from fieldgym.io.config import Config
from fieldgym.io.errors import InputError
from fieldgym.io.file_sets import FileSet
from fieldgym.io.identity import agree, described
from fieldgym.io.stored_settings import CARRIED_LIMIT

ConfigT = TypeVar("ConfigT", bound=Config)


class HeldFiles:
    """Outlasts an edit or a removal of the files, and a change of the working directory.

    Args:
        config: the settings.
        identity: its `identity()` when its files were first read.
    """

    def __init__(self, config: Config, identity: Mapping[str, Any]) -> None:
        files = config.files()
        self._identity = {name: identity[name] for name in files}
        self._sets = {name: FileSet.read(paths, CARRIED_LIMIT) for name, paths in files.items()}

    @contextlib.contextmanager
    def as_first_read(self, config: ConfigT) -> Iterator[ConfigT]:
        """`config` or, if its files have changed, one that names copies for the block."""
        if self._change(config) is None:
            yield config
            return
        with tempfile.TemporaryDirectory(prefix="fieldgym-") as scratch:
            paths = {
                name: str(file_set.write(Path(scratch, name)))
                for name, file_set in self._sets.items()
                if file_set is not None
            }
            with_copies = config.merged(paths)
            change = self._change(with_copies)
            if change:  # in a file that was too large to hold
                raise change
            yield with_copies

    def _change(self, config: Config) -> InputError | None:
        """How the files that `config` names differ from those that were first read, if they do."""
        try:
            present = config.identity()
        except InputError as error:
            return error
        for name, first in self._identity.items():
            if not agree(first, present[name]):
                return InputError(
                    f"{name} was {described(first)}, and is now {described(present[name])}"
                )
        return None
