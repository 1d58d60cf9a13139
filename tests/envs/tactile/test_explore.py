import gymnasium as gym
import numpy as np
import pytest

from fieldgym.agents.tactile.explore import Stroker
from fieldgym.io.errors import InputError


def make(worlds=1, **settings):
    return gym.make_vec(
        "fieldgym/HapticExplore-v0", worlds, num_threads=1, **settings
    ).unwrapped.engine


def stroke(engine, steps=156):
    policy, step, seen = Stroker(engine), engine.reset(seed=0), []
    for _ in range(steps):
        step = engine.step(policy(step.observation))
        seen.append(step)
    return seen, [policy.named(each.observation) for each in seen]


def answer(engine, scores, commit=1.0):
    action = np.zeros((engine.count, engine.actions.size))
    action[:, engine.actions.slices["answer"]], action[:, -1] = scores, commit
    return engine.step(action)


def test_the_first_observation_says_nothing_of_the_object():
    first, second = (
        make(objects=[name]).reset(seed=0).observation for name in ("025_mug", "013_apple")
    )
    assert (first == second).all()


def test_a_batch_holds_every_object_with_its_top_in_one_range():
    engine = make(128)
    chosen = engine.reset(seed=0).info["object"]
    tops = engine.worlds.field("mocap_pos")[:, :, 2] + [
        each.size[2] for each in engine.task.objects
    ]
    assert len(set(chosen)) == 13 and ((tops > 0).sum(axis=1) == 1).all()
    assert 0.105 <= tops.max(axis=1).min() < 0.11 and 0.13 < tops.max() <= 0.135


def test_an_answer_is_taken_on_commit_but_not_too_early():
    engine = make(4, first_answer=0.1)
    chosen = engine.reset(seed=0).info["object"]
    scores = np.eye(13)[(chosen + np.array([0, 0, 1, 1])) % 13]
    assert not answer(engine, scores).terminated.any()
    step = answer(engine, scores, np.array([1, 0, 1, 0]))
    assert step.terminated.tolist() == [True, False, True, False] and step.reward.tolist() == [
        10,
        0,
        0,
        0,
    ]
    assert step.info["failure_wrong_answer"].tolist() == [False, False, True, False]


def test_ties_are_drawn_evenly_at_the_last_moment():
    engine = make(200, last_answer=0.05)
    engine.reset(seed=0)
    counts = np.bincount(answer(engine, [5, 1] + [0.9] * 11, commit=0).info["answer"], minlength=13)
    assert counts[:2].min() > 75 and not counts[2:].any()


@pytest.mark.parametrize("tactile", ["force", "events"])
def test_strokes_measure_the_object_and_are_paid_for_coverage(tactile):
    exact = {"encoder_noise": 0, "encoder_offset": 0, "offset": 0, "top_scatter": 0}
    steps, named = stroke(make(objects=["007_tuna_fish_can"], tactile=tactile, **exact))
    assert named[-1]["felt_centre"][0] == pytest.approx((0, 0, 12), abs=0.6)
    assert named[-1]["felt_extent"][0, :16] == pytest.approx(4.25, abs=0.6)
    assert (
        0.3 < steps[-1].info["coverage"] == pytest.approx(sum(step.reward for step in steps) / 10)
    )
    if tactile == "events":
        on, off = sum(each["spikes"][0] for each in named).reshape(2, -1).sum(axis=1)
        assert on > 100 and abs(on - off) < 10


def test_without_touch_nothing_is_felt():
    steps, named = stroke(make(objects=["007_tuna_fish_can"], tactile="none"), 100)
    assert steps[-1].info["coverage"] > 0.2 and "taxels" not in named[0]
    assert not any(
        each[name].any() for each in named for name in each if name.startswith(("felt", "pads"))
    )


def test_leaning_on_the_object_overloads_the_arm():
    engine = make(objects=["008_pudding_box"], push_limit=20)
    engine.reset(seed=0)
    down = np.eye(engine.actions.size)[None, 2] * -1
    assert any(engine.step(down).info["failure_overload"][0] for _ in range(30))


@pytest.mark.parametrize(
    ("objects", "message"),
    [(["003_cracker_box"], "raise `top`"), ([], "one or more"), (["025_mug"] * 2, "each once")],
)
def test_unusable_objects_are_refused(objects, message):
    with pytest.raises(InputError, match=message):
        make(objects=objects)


def test_a_top_that_is_lowered_under_an_object_is_refused():
    engine = make(objects=["005_tomato_soup_can"])
    with pytest.raises(InputError, match="raise `top`"):
        engine.configure({"top": 0.05})
        engine.reset(seed=0)


def test_a_range_of_tops_that_reaches_under_an_object_is_refused_at_once():
    with pytest.raises(InputError, match="the highest top is 0.095 m"):
        make(objects=["005_tomato_soup_can"], top=(0.08, 0.15))


def test_a_time_limit_before_the_first_answer_warns():
    with pytest.warns(UserWarning, match="no answer is taken before 3 s"):
        make(objects=["013_apple"], time_limit=2)


def test_the_answer_counts_only_once_it_is_given():
    engine = make(2, objects=["013_apple"], first_answer=0)
    engine.reset(seed=0)
    info = answer(engine, 1.0, commit=np.array([1, 0])).info
    assert info[engine.task.metric_conditions["answer"]].tolist() == [True, False]
