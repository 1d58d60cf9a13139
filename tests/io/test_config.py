import dataclasses
from typing import Literal

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym import Config, InputError, setting


@dataclasses.dataclass(frozen=True)
class Inner(Config):
    force: float = setting(50.0, least=0)
    span: tuple[float, float] = setting((0, 1), most=2)


@dataclasses.dataclass(frozen=True)
class Outer(Config):
    inner: Inner = setting(Inner(force=10))
    mode: Literal["tool", "joint"] = setting("tool", fixed=True)
    count: int | None = setting(None, above=0)
    name: str = setting("")


def test_a_partial_table_keeps_the_other_values():
    assert Outer().merged({"inner": {"span": [1, 2]}}) == Outer(Inner(10.0, (1.0, 2.0)))


def test_dotted_keys_are_nested_ones():
    assert Outer().merged({"inner.force": 3, "inner": {"span": [1, 2]}}) == Outer(Inner(3, (1, 2)))
    with pytest.raises(InputError, match="inner.force"):
        Outer().merged({"force": 3})


@given(st.floats(0, 1e9), st.sampled_from(["tool", "joint"]), st.none() | st.integers(1, 10**6))
def test_a_config_survives_its_dict(force, mode, count):
    config = Outer(Inner(force), mode, count)
    assert Outer().merged(config.to_dict()) == Outer.from_dict(config.to_dict()) == config


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inner": {"forse": 1}}, r"in \[inner\]: unknown key 'forse'. Did you mean 'force'"),
        ({"inner": {"force": -1}}, "force must be at least 0, got -1"),
        ({"inner": {"force": float("nan")}}, "force must be a finite number"),
        ({"inner": {"force": "50"}}, "force must be a finite number"),
        ({"inner": {"force": True}}, "force must be a finite number"),
        ({"inner": {"span": [1]}}, "span must have 2 entries"),
        ({"inner": {"span": [1, 3]}}, "span must be at most 2"),
        ({"inner": 3}, "inner must be a table"),
        ({"mode": "joints"}, "Did you mean 'joint'"),
        ({"count": 1.5}, "count must be a whole number"),
        ({"count": 0}, "count must be above 0"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        Outer().merged(changes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_toml_is_read_as_people_save_it(tmp_path, encoding, newline):
    path = tmp_path / "config.toml"
    path.write_bytes(
        'format = 1\nname = "4° café"\n\n[inner]\nforce = 7\n'.replace("\n", newline).encode(
            encoding
        )
    )
    assert Outer().merged(path) == Outer(Inner(7), name="4° café")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[inner]\nforce = 1,5\n", "config.toml: not valid TOML.*line 2"),
        (b"format = 2\n", "has format 2.*Upgrade"),
        (b"mod = 'tool'\n", "config.toml: unknown key 'mod'"),
        (b"a = " + b"[" * 5000, "config.toml: (nested too deeply|not valid TOML)"),
        (b"#" * (2 << 20), "larger than the limit of 1 MB"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a text file"),
    ],
    ids=["comma", "format", "key", "nested", "large", "binary"],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "config.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Outer().merged(tmp_path / "config.toml")


@pytest.mark.parametrize(
    ("make", "keyword", "meant"),
    [
        (gym.make, "dificulty", "difficulty"),
        (gym.make, "time_limt", "time_limit"),
        (gym.make, "dwell", "latch.dwell"),
        (gym.make_vec, "autoreset_mod", "autoreset_mode"),
    ],
)
def test_a_mistyped_keyword_gets_a_suggestion(make, keyword, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        make("fieldgym/PlugInsert-v0", **{keyword: 1})
