"""The settings of a radio and of the path between two, and SubT's parameter sets."""

import dataclasses
from collections.abc import Sequence
from typing import Literal, Self

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError, unknown

#: The largest payload, in bytes.
MTU = 1500


@dataclasses.dataclass(frozen=True)
class Radio(Config):
    """One radio. The defaults are those of SubT's library."""

    capacity_bps: float = setting(
        54e6, "bit/s that it can send, and that it can receive", above=0, most=1e15
    )
    tx_power_dbm: float = setting(27.0, "dBm of transmit power")
    noise_floor_dbm: float = setting(-90.0, "dBm of noise at its receiver")
    antenna_gain_dbi: float = setting(0.0, "dBi, added when it sends and when it receives")
    modulation: Literal["QPSK"] = setting("QPSK", "the law of bit errors", fixed=True)
    queue: int = setting(
        0,
        "packets that may wait for capacity; further ones are dropped",
        least=0,
        most=10**5,
        fixed=True,
    )
    extra_loss: float = setting(
        0.0, "chance that it loses a packet that it would have received", least=0, most=1
    )


def require_radios(radios: Sequence[Radio], count: int) -> None:
    """Refuse new settings for another number of radios than a world has."""
    if len(radios) != count:
        raise InputError(f"give settings for each of the {count} radios, got {len(radios)}")


@dataclasses.dataclass(frozen=True)
class PathLoss(Config):
    """How power falls off between two radios. The defaults are those of SubT's library."""

    l0_db: float = setting(40.0, "dB lost over the first metre")
    exponent: float = setting(2.5, "of the range, with a clear view", least=0)
    fading_var_db2: float = setting(
        10.0, "dB², the variance of the power from packet to packet", least=0
    )
    max_range_m: float = setting(50.0, "m beyond which nothing arrives; 0 or less for no limit")
    scaling_factor: float = setting(1.0, "multiplies the range", above=0)
    range_per_hop_m: float = setting(2.0, "m added to the range for each relay", least=0)
    cost_to_exponent: float = setting(
        0.2, "added to the exponent per unit of visibility cost", least=0
    )
    cost_max: float = setting(15.0, "visibility cost above which nothing arrives", least=0)

    def shrunk(self, factor: float) -> Self:
        """The settings that give the same signals in a world `factor` times smaller."""
        if not factor > 0:
            raise InputError(f"a world shrinks by a factor above 0, got {factor!r}")
        return dataclasses.replace(
            self,
            scaling_factor=self.scaling_factor * factor,
            max_range_m=self.max_range_m / factor,
            range_per_hop_m=self.range_per_hop_m / factor,
        )


@dataclasses.dataclass(frozen=True)
class Preset(Config):
    """A radio with its surroundings. `merged` lays a dict or a TOML file over both."""

    radio: Radio = setting(Radio())
    path_loss: PathLoss = setting(PathLoss())


_SUBT_RADIO = Radio(capacity_bps=1e6, tx_power_dbm=20.0)
_TUNNEL = PathLoss(max_range_m=500.0, cost_max=10.0)
_CAVE = dataclasses.replace(_TUNNEL, exponent=1.5)
_PRESETS = {
    "default": Preset(Radio(), PathLoss()),
    "tunnel": Preset(_SUBT_RADIO, _TUNNEL),
    "urban": Preset(_SUBT_RADIO, _TUNNEL),
    "cave": Preset(_SUBT_RADIO, _CAVE),
    "finals": Preset(_SUBT_RADIO, _CAVE),
    "practice": Preset(_SUBT_RADIO, dataclasses.replace(_CAVE, scaling_factor=0.55)),
}


def preset(name: str) -> Preset:
    """One of SubT's parameter sets.

    Args:
        name: "tunnel", "urban", "cave", "finals", "practice", or its library's "default".
    """
    if name not in _PRESETS:
        raise unknown("preset", name, _PRESETS)
    return _PRESETS[name]
