"""Runs the code on a page of the manual, as its reader would, but small.

Every page under docs/ is run, and README.md. A page's blocks run in order and in this process, in
an empty folder with a copy of `examples/`. Every block names its language:

python
    is executed. A page's blocks share their names, and import what they use. A line such as
    `STEPS = 200_000` is cut down, for each name in `SIZES`.
sh
    is run line by line, as `commands.py` says. `fieldgym` must exit with 0.
toml
    must parse.
text, or another of `NOT_CODE`
    is output or a sample, and is left alone.
py, or none
    is a signature or a docstring's layout in the generated reference, and is allowed only there.

A toml or python block whose first line is a file's name, as in `# mine.toml`, is written to that
file instead, for later blocks to use.

A block that cannot run here says why, in a comment on the line before its fence:

    <!-- not run: needs a display -->

Its Python must still compile and its imports work, and its commands are still checked.
"""

import ast
import re
import tomllib
from pathlib import Path

from .commands import Shell
from .pages import DOCS, Block, blocks

SIZES = {"STEPS": 64, "EPISODES": 2, "WORLDS": 2, "ROUNDS": 1}
NOT_CODE = {"text", "bibtex", "csv", "dot", "json", "latex", "xml", "yaml"}


def run_page(page: Path) -> dict:
    """Run a page in the working directory, and return the names that its Python left."""
    shell = Shell()
    python = _Python(page)
    for block in blocks(page):
        if block.language in ("py", "") and page.parent == DOCS / "reference":
            continue
        try:
            _run_block(block, shell, python)
        except Exception as error:
            error.add_note(f"in the block at {page}:{block.line}")
            raise
    return python.names


def _run_block(block: Block, shell: Shell, python: "_Python") -> None:
    if block.language == "toml":
        tomllib.loads(block.code)
    elif block.language == "python":
        python.run(block)
    elif block.language == "sh":
        shell.run(block.code, only_check=block.excuse is not None)
    else:
        assert block.language in NOT_CODE, f"say python, sh, toml or text, not {block.language!r}"
    if block.file_name and block.language != "sh":
        Path(block.file_name).parent.mkdir(parents=True, exist_ok=True)
        Path(block.file_name).write_text(_cut_down(block.code), encoding="utf-8")


class _Python:
    """The one interpreter into which a reader pastes a page's blocks."""

    def __init__(self, page: Path) -> None:
        self.names = {"__name__": "__main__"}
        self._page = page
        self._so_far = ""

    def run(self, block: Block) -> None:
        # The blank lines make a traceback point at the page's own line.
        tree = ast.parse("\n" * block.line + _cut_down(block.code), self._page)
        if block.file_name:
            return
        self._so_far += block.code
        # This process has registered the ids already. A reader's has not.
        if re.search(r'make\w*\([^)]*"fieldgym/', self._so_far):
            assert re.search(r"^(import|from) .*fieldgym", self._so_far, re.M), "import fieldgym"
        if block.excuse:
            tree.body = [each for each in tree.body if type(each) in (ast.Import, ast.ImportFrom)]
        exec(compile(tree, self._page, "exec"), self.names)


def _cut_down(code: str) -> str:
    for name, size in SIZES.items():
        code = re.sub(rf"^{name} = [\d_]+", f"{name} = {size}", code, flags=re.M)
    return code
