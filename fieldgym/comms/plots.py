"""A figure of delivery against range, beside a map of the base station's coverage."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from fieldgym.comms.batch import BatchLink
from fieldgym.comms.channel import delivery_rate
from fieldgym.comms.memory import Arrays
from fieldgym.comms.packets import Station
from fieldgym.comms.radio import Radio
from fieldgym.comms.rf import Signal, Visibility
from fieldgym.comms.scenario import Scenario
from fieldgym.io.atomic import atomic_path
from fieldgym.io.text import PathLike

_SAMPLES = 400  # packets for each dot


def draw(path: PathLike, scenario: Scenario, radio: Radio, size: int) -> None:
    """Write the figure, in the format that the path's suffix names."""
    figure = Figure(figsize=(15, 4.4), layout="constrained")
    curves, direct, relayed = figure.subplots(1, 3)
    _against_range(curves, scenario.rf, radio, size)
    _coverage(direct, scenario, Visibility(scenario.graph, scenario.rf.path_loss), radio, size)
    colors = _coverage(relayed, scenario, scenario.rf, radio, size)
    direct.set_title("Reach of the base station alone")
    relayed.set_title(f"With {scenario.rf.maps.relay_count[0]} breadcrumb relays")
    figure.legend(
        *relayed.get_legend_handles_labels(), loc="outside lower right", ncols=3, frameon=False
    )
    figure.colorbar(colors, ax=relayed, label="share delivered", shrink=0.85)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=100)


def _against_range(axes: Axes, rf: Visibility, radio: Radio, size: int) -> None:
    furthest = 1.2 * rf.path_loss.max_range_m if rf.path_loss.max_range_m > 0 else 2000.0
    ranges, power = (
        np.geomspace(furthest / 100, furthest, 145),
        radio.tx_power_dbm + 2 * radio.antenna_gain_dbi,
    )
    for cost in (each for each in (0, 1, 4, 7, 10) if each <= rf.path_loss.cost_max):
        signals = [rf.budget(power, reach, cost) for reach in ranges]
        rates = [delivery_rate(signal.mean, signal.variance, size, radio) for signal in signals]
        (line,) = axes.plot(ranges, rates, label=f"{cost}")
        sampled = [_sampled(signal, radio, size, seed) for seed, signal in enumerate(signals[::6])]
        axes.plot(ranges[::6], sampled, ".", color=line.get_color())
    axes.set(xscale="log", xlabel="range (m)", ylabel="share delivered")
    axes.set_title(f"Packets of {size} B: expected, and {_SAMPLES} sent per dot")
    axes.legend(title="visibility cost", frameon=False, loc="lower left")
    axes.spines[["top", "right"]].set_visible(False)


def _sampled(signal: Signal, radio: Radio, size: int, seed: int) -> float:
    link = BatchLink(Arrays(_SAMPLES, seed * _SAMPLES), [radio, radio], 1.0)
    return float((link.transmit(True, size, signal)[:, 0, 1] > -np.inf).mean())


def _coverage(
    axes: Axes, scenario: Scenario, rf: Visibility, radio: Radio, size: int
) -> LineCollection:
    """The tunnels from above, coloured by the share of packets that the base station would get from there."""
    base, pieces, rates = Station(tuple(scenario.base), radio), [], []
    for a, b in scenario.graph.edges:
        marks = np.linspace(scenario.graph.centres[a], scenario.graph.centres[b], 11)
        for ends in np.stack([marks[:-1], marks[1:]], axis=1):
            signal = rf(Station(tuple(ends.mean(axis=0)), radio), base)
            pieces.append(ends[:, :2])
            rates.append(delivery_rate(signal.mean, signal.variance, size, radio))
    width = np.clip(60 / np.sqrt(len(scenario.graph.tiles)), 2, 13)
    tunnels = LineCollection(
        pieces, array=rates, clim=(0, 1), linewidths=width, capstyle="projecting"
    )
    axes.add_collection(tunnels)
    marked = {
        "base station": ("s", "white", scenario.base[None]),
        "relay": ("D", "#78ebff", rf.maps.relay_positions[0, : rf.maps.relay_count[0]]),
        "robot": ("o", "#ff6358", np.array(list(scenario.robots.values()))),
    }
    for label, (marker, color, places) in marked.items():
        axes.scatter(
            places[:, 0],
            places[:, 1],
            42,
            color,
            marker=marker,
            edgecolors="black",
            label=label,
            zorder=3,
        )
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.margins(0.08)
    axes.spines[["top", "right"]].set_visible(False)
    return tunnels
