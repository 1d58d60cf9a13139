"""Writing a fitted robot's file: its base, and what changed."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from fieldgym.io.atomic import write_text
from fieldgym.logs.real.fitting import Fit
from fieldgym.robots.subsea.files import shipped_names


def write_robot(
    path: Path, base: str, result: Fit, logs: Sequence[Path], log_table: Mapping[str, Any]
) -> None:
    """Write the file, whole or not at all.

    Args:
        path: Where, in a folder that exists.
        base: The robot that was fitted: a shipped name, or a file as seen from here.
        result: The fit.
        logs: Those that it was fitted to, for a comment.
        log_table: Keys of `[log]` that were given besides the base's.
    """
    tables = {"format": 1, "base": _seen_from(path.parent, base), **result.changes}
    if log_table:
        tables["log"] = log_table
    comments = ["Written by `fieldgym fit`, from:", *(f"  {json.dumps(log.name)}" for log in logs)]
    estimates = result.estimates.items()
    fitted = [f"  {name} {each.error:.2g}" for name, each in estimates if each.error is not None]
    left = [f"  {name}" for name, each in estimates if each.error is None]
    if fitted:
        comments += ["Fitted, with standard errors:", *fitted]
    if left:
        comments += ["Not determined by those logs, and left as they were:", *left]
    write_text(path, "".join(f"# {line}\n" for line in comments) + tomli_w.dumps(tables))


def _seen_from(folder: Path, base: str) -> str:
    if base in shipped_names():
        return base
    file = Path(base).expanduser()
    # Links among the folders are followed, as ".." would be. The file's own paths start beside it.
    target = file.parent.resolve() / file.name
    if target.anchor != folder.resolve().anchor:  # another drive
        return target.as_posix()
    return Path(os.path.relpath(target, folder.resolve())).as_posix()
