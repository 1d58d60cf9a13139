from pathlib import Path

import pytest

from fieldgym import validate
from fieldgym.cli import run

GOLDEN = Path(__file__).parents[3] / "shared/samples/comms/link_budget.csv"
# 100 m at exponent 2 loses 80 dB, so the signal equals the noise and the bit error rate is erfc(1).
CASES = """\
model,tx_power_dbm,noise_floor_dbm,l0_db,exponent,fading_var_db2,max_range_m,scaling_factor,range_per_hop_m,\
cost_to_exponent,cost_max,range_m,visibility_cost,relays,bytes,rx_mean_dbm,ber_at_mean,p_deliver_at_mean,p_deliver_faded
Log-Normal,0,-80,40,2,0,0,7,2,0.2,1,100,5,3,1,-80,0.157299207,0.842700793,0.842700793
visibility,0,-80,40,2,10,0,1,2,0.2,4,100,5,0,1,-inf,1,0,0
"""


def test_the_built_in_checks_pass():
    checks = list(validate.run("comms"))
    assert len(checks) > 80 and [check for check in checks if not check.passed] == []


@pytest.mark.skipif(not GOLDEN.exists(), reason="needs the table of link budgets")
def test_the_golden_link_budgets_pass():
    assert [check.passed for check in validate.run("comms", cases=GOLDEN)] == [True] * 160


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("", "", 0, "8 of 8"),
        (",-80,0.157", ",-80.00001,0.157", 1, "MISS  line 2: log_normal at 100 m, mean power"),
        ("0.157299207", "0.1572999", 1, "bit errors"),
        ("0.842700793\n", "0.84271\n", 1, "7 of 8"),
        ("0.2,4,100", "0.2,5,100", 1, "MISS  line 3"),
        ("visibility,0", "visible,0", 2, "line 3: unknown model 'visible'"),
        ("5,3,1,", "5,3,1501,", 2, "line 2: a payload of 1501"),
        ("5,3,1,", "5,0.5,1,", 2, "line 2: relays cannot be 0.5"),
        ("l0_db", "loss", 2, "needs a column 'l0_db'"),
    ],
)
def test_a_users_cases_pass_miss_or_are_refused(tmp_path, capsys, old, new, status, message):
    (tmp_path / "cases.csv").write_text(CASES.replace(old, new))
    assert run(["validate", "comms", "--cases", str(tmp_path / "cases.csv")]) == status
    assert message in "".join(capsys.readouterr())
