import pytest

from fieldgym.train import evaluate


def outcome(policy, episodes=10, **config):
    result = evaluate("TunnelSearch-v0", policy, episodes, config=config, num_threads=1).summary()
    return result["success_rate"], result["metrics"]["score"]


def test_the_scripted_team_succeeds_and_needs_its_breadcrumbs():
    success, score = outcome("scripted")
    assert success >= 0.8 and score > outcome("scripted", breadcrumbs=0)[1] + 0.5


@pytest.mark.filterwarnings("ignore:.*no report arrives with link")
def test_the_pretrained_team_succeeds_and_needs_its_radio():
    assert outcome("pretrained")[0] >= 0.7
    assert outcome("pretrained", 2, link="off") == (0, 0)
