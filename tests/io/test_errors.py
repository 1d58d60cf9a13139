import warnings

from fieldgym.io.errors import InputWarning, print_warnings_plainly


def test_a_warning_about_input_is_one_line_and_comes_once(monkeypatch):
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    print_warnings_plainly()
    lines = [warnings.formatwarning(text, InputWarning, "a.py", 3) for text in "aab"]
    assert lines == ["fieldgym: warning: a\n", "", "fieldgym: warning: b\n"]
    assert warnings.formatwarning("a", RuntimeWarning, "a.py", 3) == "a.py:3: RuntimeWarning: a\n"
