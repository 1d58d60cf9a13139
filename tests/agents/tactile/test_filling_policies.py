import pytest

from fieldgym.io.errors import InputError
from fieldgym.train import evaluate


def success(policy, episodes=16, **keywords):
    return evaluate("TactileGrasp-v1", policy, episodes, num_threads=1, **keywords).success_rate


def test_the_oracle_wins_at_hard():
    assert success("oracle", difficulty="hard") == 1


@pytest.mark.parametrize("policy", ["scripted", "pretrained"])
def test_feeling_wins(policy):
    assert success(policy) >= 0.8


@pytest.mark.parametrize("policy", ["fixed", "weighing", "pretrained"])
def test_blind_policies_win_only_some(policy):
    config = {"tactile": "none", "force_sensor": policy == "weighing"}
    assert 0.1 < success(policy, config=config) < 0.7


def test_the_encoders_alone_win_more_than_any_fixed_grip_can():
    assert success("blind", 40, seed=2, config={"tactile": "none"}) >= 0.55


def test_the_encoder_grip_refuses_a_step_that_it_was_not_calibrated_for():
    with pytest.raises(InputError, match="calibrated for dt"):
        success("blind", 2, config={"dt": 0.1})
