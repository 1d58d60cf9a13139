import pytest

from .pages import OTHER_PAGES, title
from .runner import run_page


@pytest.mark.parametrize("page", OTHER_PAGES, ids=title)
def test_the_code_on_a_page_runs(page):
    run_page(page)
