import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_triton_is_imported_before_the_graphics_driver_and_may_fail(tmp_path):
    (tmp_path / "triton.py").write_text(
        "print('libLLVM' in open('/proc/self/maps').read())\nraise OSError"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-m", "fieldgym.viewing.gl"], env=environment, text=True
    )
    assert printed == "False\n"
