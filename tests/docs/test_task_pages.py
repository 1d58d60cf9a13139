import pytest

from .pages import TASK_PAGES, title
from .runner import run_page


@pytest.mark.parametrize("page", TASK_PAGES, ids=title)
def test_the_code_on_a_page_runs(page):
    run_page(page)
