"""A figure of delivery against range, beside maps of the base station's coverage."""

import io
import itertools
from pathlib import Path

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

_COSTS = (0, 1, 4, 7, 10)  # visibility costs, a curve for each
_CURVE_POINTS = 145
_POINTS_PER_DOT = 6
_PACKETS_PER_DOT = 400
# The curves end a little beyond the greatest range, and begin at a hundredth of that.
_RANGE_MARGIN = 1.2
_RANGE_RATIO = 100
_UNLIMITED_RANGE = 2000.0  # m, at which they end if there is no greatest range
_SHORTEST_RANGE = 1e-3  # m, before which they never end

_PIECES_PER_EDGE = 10
_MARKER_AREA = 42  # square points


def draw(path: PathLike, scenario: Scenario, radio: Radio, size: int) -> None:
    """Write the figure, whole or not at all.

    Args:
        path: its suffix names the format.
        scenario: the world, with its relays and robots as they stand.
        radio: the settings of every radio.
        size: the bytes in a packet.
    """
    figure = Figure(figsize=(15, 4.4), layout="constrained")
    curves, direct, relayed = figure.subplots(1, 3)
    _plot_against_range(curves, scenario.rf, radio, size)

    without_relays = Visibility(scenario.graph, scenario.rf.path_loss)
    _plot_coverage(direct, scenario, without_relays, radio, size)
    direct.set_title("Reach of the base station alone")
    tunnels = _plot_coverage(relayed, scenario, scenario.rf, radio, size)
    relayed.set_title(f"With {scenario.rf.maps.relay_count[0]} breadcrumb relays")
    markers, labels = relayed.get_legend_handles_labels()
    figure.legend(markers, labels, loc="outside lower right", ncols=3, frameon=False)
    figure.colorbar(tunnels, ax=relayed, label="share delivered", shrink=0.85)

    # Encoded in memory, since not every encoder reports a write that fell short.
    picture = io.BytesIO()
    figure.savefig(picture, format=Path(path).suffix.removeprefix("."), dpi=100)
    with atomic_path(path) as partial:
        partial.write_bytes(picture.getvalue())


def _plot_against_range(axes: Axes, rf: Visibility, radio: Radio, size: int) -> None:
    """The expected share of packets as curves, and a sampled share as dots on them."""
    furthest = _UNLIMITED_RANGE
    if rf.path_loss.max_range_m > 0:
        furthest = max(_RANGE_MARGIN * rf.path_loss.max_range_m, _SHORTEST_RANGE)
    ranges = np.geomspace(furthest / _RANGE_RATIO, furthest, _CURVE_POINTS)
    power_dbm = radio.tx_power_dbm + 2 * radio.antenna_gain_dbi

    for cost in _COSTS:
        if cost > rf.path_loss.cost_max:
            continue
        signals = [rf.budget(power_dbm, range_m, cost) for range_m in ranges]
        expected = [delivery_rate(signal.mean, signal.variance, size, radio) for signal in signals]
        (curve,) = axes.plot(ranges, expected, label=str(cost))
        dotted = enumerate(signals[::_POINTS_PER_DOT])
        sampled = [_sampled_share(signal, radio, size, dot) for dot, signal in dotted]
        axes.plot(ranges[::_POINTS_PER_DOT], sampled, ".", color=curve.get_color())

    axes.set(xscale="log", xlabel="range (m)", ylabel="share delivered")
    axes.set_title(f"Packets of {size} B: expected, and {_PACKETS_PER_DOT} sent per dot")
    axes.legend(title="visibility cost", frameon=False, loc="lower left")
    axes.spines[["top", "right"]].set_visible(False)


def _sampled_share(signal: Signal, radio: Radio, size: int, dot: int) -> float:
    """Send one packet in each of many worlds, whose seeds no other dot of the curve has."""
    worlds = Arrays(_PACKETS_PER_DOT, seed=dot * _PACKETS_PER_DOT)
    rssi = BatchLink(worlds, [radio, radio], dt=1.0).transmit(True, size, signal)
    return float((rssi[:, 0, 1] > -np.inf).mean())


def _plot_coverage(
    axes: Axes, scenario: Scenario, rf: Visibility, radio: Radio, size: int
) -> LineCollection:
    """The tunnels from above, coloured by the share of packets that get from there to the base."""
    graph = scenario.graph
    base = Station(tuple(scenario.base), radio)
    pieces = []
    shares = []
    for tile, neighbour in graph.edges:
        marks = np.linspace(graph.centres[tile], graph.centres[neighbour], _PIECES_PER_EDGE + 1)
        for start, end in itertools.pairwise(marks):
            signal = rf(Station(tuple((start + end) / 2), radio), base)
            pieces.append([start[:2], end[:2]])
            shares.append(delivery_rate(signal.mean, signal.variance, size, radio))
    line_width = np.clip(60 / np.sqrt(len(graph.tiles)), 2, 13)  # points
    tunnels = LineCollection(
        pieces, array=shares, clim=(0, 1), linewidths=line_width, capstyle="projecting"
    )
    axes.add_collection(tunnels)

    relays = rf.maps.relay_positions[0, : rf.maps.relay_count[0]]
    robots = np.array(list(scenario.robots.values()))
    for label, marker, color, places in (
        ("base station", "s", "white", scenario.base[None]),
        ("relay", "D", "#78ebff", relays),
        ("robot", "o", "#ff6358", robots),
    ):
        x, y, _ = places.T
        axes.scatter(
            x, y, _MARKER_AREA, color, marker=marker, edgecolors="black", label=label, zorder=3
        )

    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.margins(0.08)
    axes.spines[["top", "right"]].set_visible(False)
    return tunnels
