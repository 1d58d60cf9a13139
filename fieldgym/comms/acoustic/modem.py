"""A modem's settings, and the sonar equation that says whether a lone packet is decoded."""

import dataclasses
import math

import numpy as np

from fieldgym.comms.channel import check_size, survival
from fieldgym.io.config import Config, setting
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import kernel
from fieldgym.sim.streams import next_normal, next_uniform

#: For kernels: the source level in dB re 1 µPa at 1 m, the spreading exponent, the absorption in
#: dB/m, the noise in dB, the spectral efficiency, and the chance of an extra loss.
SonarLaw = tuple[float, float, float, float, float, float] | Floats

ONE_WATT_DB = 170.8  # re 1 µPa at 1 m, from a source that sends alike in all directions

# The mean over the fading is a sum over these standard deviations.
_DEVIATIONS = np.linspace(-6, 6, 1201)
_WEIGHTS = np.exp(-0.5 * _DEVIATIONS**2)


@dataclasses.dataclass(frozen=True)
class Modem(Config):
    """The modems of a link and the water between them.

    Power, frequency, bit rate and noise are assumed. The bit rate, the speed of sound and the
    greatest range are fixed, since they size the arrays that hold the packets under way.
    """

    source_power_w: float = setting(2.0, "W of sound", above=0)
    frequency_khz: float = setting(25.0, "kHz of the carrier", least=0.4)
    bitrate_bps: float = setting(2000.0, "bit/s while it sends", least=1, fixed=True)
    noise_db: float = setting(118.0, "dB re 1 µPa of noise in its band")
    spectral_efficiency: float = setting(
        7.0, "bit/s/Hz, which divides the signal-to-noise ratio", above=0
    )
    spreading: float = setting(1.5, "1 for cylindrical spreading, 2 for spherical", least=0)
    sound_speed: float = setting(1500.0, "m/s", least=100, fixed=True)
    max_range_m: float = setting(
        1000.0, "m beyond which nothing arrives", above=0, most=1e5, fixed=True
    )
    half_duplex: bool = setting(True, "a modem hears nothing while it sends")
    extra_loss: float = setting(
        0.0, "chance that a packet is lost anyway, as to echoes", least=0, most=1
    )
    fading_var_db2: float = setting(
        0.0, "dB², the variance of the level from packet to packet", least=0, most=400
    )

    def airtime(self, size: int) -> float:
        """Seconds that `size` bytes take to send."""
        return 8 * size / self.bitrate_bps

    def level(self, range_m: float) -> float:
        """The mean received level at `range_m`, in dB re 1 µPa."""
        return _level_db(sonar_law(self), float(range_m))

    def delivery_rate(self, range_m: float, size: int) -> float:
        """The share of packets of `size` bytes that arrive over `range_m` when none collides."""
        check_size(size)
        if not range_m <= self.max_range_m:
            return 0.0
        law = sonar_law(self)
        mean_db = self.level(range_m)
        if self.fading_var_db2 == 0:
            return _chance_of_decoding(law, mean_db, size)
        levels = mean_db + math.sqrt(self.fading_var_db2) * _DEVIATIONS
        chances = [_chance_of_decoding(law, level_db, size) for level_db in levels.tolist()]
        return float(np.average(chances, weights=_WEIGHTS))


def thorp(frequency_khz: float) -> float:
    """Thorp's absorption of sound in sea water, in dB/km."""
    square = frequency_khz**2
    boric_acid = 0.11 * square / (1 + square)
    magnesium_sulphate = 44 * square / (4100 + square)
    viscosity = 2.75e-4 * square
    return boric_acid + magnesium_sulphate + viscosity + 0.003


def sonar_law(modem: Modem) -> SonarLaw:
    """A modem's settings, as the kernels take them."""
    source_db = ONE_WATT_DB + 10 * math.log10(modem.source_power_w)
    absorption_db_per_m = thorp(modem.frequency_khz) / 1000
    return (
        source_db,
        modem.spreading,
        absorption_db_per_m,
        modem.noise_db,
        modem.spectral_efficiency,
        modem.extra_loss,
    )


@kernel
def decode(
    law: SonarLaw, variance: float, range_m: float, size: int, random: Ints, world: int
) -> float:
    """The level in dB at which a packet that met no other is received, or `-inf` if it is lost."""
    level_db = _level_db(law, range_m)
    if variance > 0:
        level_db += math.sqrt(variance) * next_normal(random, world)
    if next_uniform(random, world) < _chance_of_decoding(law, level_db, size):
        return level_db
    return -np.inf


@kernel
def _level_db(law: SonarLaw, range_m: float) -> float:
    source_db, spreading, absorption_db_per_m, _, _, _ = law
    spreading_db = 10 * spreading * math.log10(max(range_m, 1.0))
    return source_db - spreading_db - absorption_db_per_m * range_m


@kernel
def _chance_of_decoding(law: SonarLaw, level_db: float, size: int) -> float:
    _, _, _, noise_db, spectral_efficiency, extra_loss = law
    signal_to_noise = 10.0 ** ((level_db - noise_db) / 10)
    error_rate = 0.5 * math.erfc(math.sqrt(signal_to_noise / spectral_efficiency))
    return survival(error_rate, size) * (1 - extra_loss)
