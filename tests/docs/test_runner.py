"""The runner notices each kind of mistake on a page."""

from pathlib import Path

import pytest

from .pages import LESSONS, OTHER_PAGES, PAGES, TASK_PAGES
from .runner import run_page

MARK = "<!-- not run: it needs a display -->\n"
VIEW = "fieldgym view PlugInsert-v1 --policy scripted"


def block(language, code, mark=""):
    return f"{mark}```{language}\n{code}\n```\n\n"


def run(text):
    Path("page.md").write_text(text, encoding="utf-8")
    return run_page(Path("page.md"))


def test_every_page_is_in_one_group():
    assert sorted(LESSONS + TASK_PAGES + OTHER_PAGES) == sorted(PAGES)


def test_blocks_share_their_files_and_names_and_are_cut_down(capsys):
    names = run(
        block("toml", '# mine.toml\nformat = 1\nbase = "bluerov2"')
        + block("python", "# sizes.py\nSTEPS = 1_000_000")
        + block("sh", 'FILE="--connector light"\nfieldgym robot \\\n  mi*.toml $FILE  # a remark')
        + "- In a list:\n\n  ```python\n  from sizes import STEPS\n  ```\n\n"
        + block("python", "twice = 2 * STEPS")
        + block("python", "1 / 0", MARK)
        + block("sh", f"{VIEW}\npip install .", MARK)
    )
    assert names["twice"] == 128
    assert "Nothing is wrong with it" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (block("python", "1 / 0"), "division by zero"),
        (block("python", "gym.make"), "'gym' is not defined"),
        (block("python", 'gym.make("fieldgym/EVTrack-v0")'), "import fieldgym"),
        (block("python", "from fieldgym import Tusk", MARK), "cannot import name"),
        (block("python", "# broken.py\nif"), "invalid syntax"),
        (f"{MARK}\nWords between.\n\n" + block("python", "1 / 0"), "division by zero"),
        (block("python", "1 / 0", "<!-- not run: -->\n"), "division by zero"),
        (block("toml", "key ="), "Invalid value"),
        (block("", "fieldgym list"), "say python, sh"),
        (block("py", "1 / 0"), "say python, sh"),
        ("    fieldgym list\n", "say python, sh"),
        (block("sh", "fieldgym export runs/none --out none.npz"), "exited with 2"),
        (block("sh", "pip install ."), "mark its block"),
        (block("sh", "make everything"), "no such target"),
        (block("sh", "python examples/none.py"), "No such file"),
        (block("sh", "python benchmarks/none.py"), "No such file"),
        (block("sh", "python benchmarks/packet_loss.py PlugTeam-v1 --fast"), "refuses"),
        (block("sh", "python -m fieldgym.none"), "no module"),
        (block("sh", "fieldgym watch PlugInsert-v1", MARK), "no verb"),
        (block("sh", f"{VIEW} --fast", MARK), "No such option"),
        (block("sh", f"ssh there {VIEW} --fast", MARK), "No such option"),
        (block("sh", VIEW.replace("-v1", "-v9"), MARK), "PlugInsert-v9"),
        (block("sh", f"{VIEW} --set sea.sped=1", MARK), "no setting"),
        (block("sh", "fieldgym train PlugInsert-v1 --tune ppo.wurlds=2", MARK), "wurlds"),
        (block("sh", "fieldgym train PlugInsert-v1 --tune ppo.worlds=0"), "worlds"),
    ],
)
def test_a_mistake_fails_and_is_placed(text, complaint):
    with pytest.raises(Exception, match=complaint) as raised:
        run(text)
    assert "in the block at page.md:" in raised.value.__notes__[-1]
