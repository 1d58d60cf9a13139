from fieldgym.envs.core.registry import lookup
from fieldgym.train.recipe import Recipe, default_recipe


def test_a_kind_of_observation_may_have_its_own_recipe(tmp_path, monkeypatch):
    monkeypatch.setattr("fieldgym.train.recipe._RECIPES", tmp_path)
    (tmp_path / "PlugInsert-v1.toml").write_text("gamma = 0.5")
    (tmp_path / "PlugInsert-v1.vision.toml").write_text("layers = [7]")
    (tmp_path / "PlugInsert-v1.vision.hard.toml").write_text("history = [3]")
    entry = lookup("PlugInsert-v1")

    def recipe(observation):
        config = entry.make_config("hard").merged({"observation": observation})
        return default_recipe(entry, "hard", config)

    assert recipe("state") == Recipe(gamma=0.5)
    assert recipe("vision") == Recipe(layers=(7,), history=(3,))
