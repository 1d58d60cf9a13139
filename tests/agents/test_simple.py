"""The `simple` baselines of the driving, tactile and tunnel tasks."""

import pytest

from fieldgym.evaluation.episodes import evaluate
from fieldgym.io.errors import InputError


def success(id, episodes, **config):
    return evaluate(id, "simple", episodes, 2, config=config, num_threads=1).success_rate


@pytest.mark.parametrize(
    ("id", "episodes", "config", "floor"),
    [
        ("EVDriveCycle-v0", 2, {"duration": 60}, 1),
        ("EVTrack-v0", 2, {}, 1),
        ("EVLaneChange-v0", 8, {}, 0.25),
        ("EVConvoy-v1", 4, {}, 0.75),
        ("TunnelSearch-v1", 8, {}, 0.6),
        ("BrailleRead-v0", 6, {}, 0.5),
        ("HapticExplore-v1", 16, {}, 0.25),
    ],
)
def test_a_simple_policy_is_not_crippled(id, episodes, config, floor):
    assert success(id, episodes, **config) >= floor


def test_the_simple_convoy_lives_by_its_radio():
    assert success("EVConvoy-v1", 4, radio={"extra_loss": 1}) == 0


@pytest.mark.parametrize(
    ("id", "config", "cause"),
    [
        ("EVTrack-v0", {"observation": "lidar"}, "reads the map"),
        ("HapticExplore-v1", {"tactile": "none"}, "needs the skin"),
    ],
)
def test_a_simple_policy_says_which_sense_it_lacks(id, config, cause):
    with pytest.raises(InputError, match=cause):
        success(id, 2, **config)
