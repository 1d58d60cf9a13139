"""Numba's disk cache, made to notice edited helpers, to say when it compiles, and to need no disk.

It extends classes that Numba does not promise to keep, so pyproject.toml bounds Numba's version.
"""

import contextlib
import functools
import hashlib
import logging
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.dispatcher import Dispatcher

_log = logging.getLogger("fieldgym")


class _Files(IndexDataCacheFile):
    """Names each compiled version by what it is made from.

    Numba numbers them from 1 again after each change of the source, and writes the index first.
    After a full disk, a kill or a race, the index would name older code, which then runs.
    """

    def save(self, key: Any, data: Any) -> None:
        origin = repr((self._version, self._source_stamp, key))
        digest = hashlib.blake2b(origin.encode(), digest_size=8).digest()
        name = self._data_name(int.from_bytes(digest))
        self._save_data(name, data)
        self._save_index({**self._load_index(), key: name})


class _OnDisk(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # a damaged file, which unpickles into errors of any kind
            found = None
            with contextlib.suppress(OSError):
                self.flush()
        if found is None:
            _announce("They are then kept on disk.")
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba watches a kernel's own file only, and would keep an old helper from another file.
        return (*super()._index_key(signature, codegen), _helpers_digest(self._py_func))


class _Nowhere(NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce(
            "No folder can keep them for the next run: set NUMBA_CACHE_DIR to a writable one."
        )


def cache_for(function: Callable[..., Any]) -> Any:
    """A cache in NUMBA_CACHE_DIR, beside the source or in the user's cache folder, or else none."""
    try:
        return _OnDisk(function)
    except RuntimeError:
        return _Nowhere()


@functools.cache
def _announce(afterwards: str) -> None:
    _log.warning(
        "fieldgym is compiling its kernels for this machine, which takes up to a minute. %s",
        afterwards,
    )


@functools.cache
def _helpers_digest(kernel: types.FunctionType) -> str:
    """A digest of the files that hold the functions which a kernel calls, however indirectly."""
    reached = {kernel}
    waiting = [kernel]
    while waiting:
        for callee in _callees(waiting.pop()) - reached:
            reached.add(callee)
            waiting.append(callee)
    paths = sorted({Path(function.__code__.co_filename) for function in reached})
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in paths if path.is_file())
    ).hexdigest()


def _callees(function: types.FunctionType) -> set[types.FunctionType]:
    """The compiled functions that a function names, as `name` or as `module.name`."""
    names = function.__code__.co_names
    named = [function.__globals__.get(name) for name in names]
    modules = [each for each in named if isinstance(each, types.ModuleType)]
    named += [vars(module).get(name) for module in modules for name in names]
    return {each.py_func for each in named if isinstance(each, Dispatcher)}
