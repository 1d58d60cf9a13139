"""`fieldgym comms-test`"""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldgym.cli._options import assignments, require_new_file
from fieldgym.io.atomic import naming
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.comms.radio import Preset
    from fieldgym.comms.scenario import Scenario
    from fieldgym.comms.tester import LinkTester

_DEFAULT_SECONDS = 20.0
_FIGURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def command(
    seconds: Annotated[
        float | None, typer.Option(help="Simulated time.  [default: 20; live, until q]")
    ] = None,
    robots: Annotated[int, typer.Option(min=2, max=8, help="How many there are in the team.")] = 3,
    seed: Annotated[int, typer.Option(min=0, help="Decides all that is random.")] = 0,
    rate: Annotated[float, typer.Option(help="Packets a second for each pair.")] = 5.0,
    size: Annotated[int, typer.Option(help="Bytes in a packet.")] = 1024,
    keys: Annotated[str, typer.Option(help="Keys to press at the start, such as jB.")] = "",
    preset: Annotated[
        str, typer.Option(help="tunnel, urban, cave, finals, practice or default.")
    ] = "tunnel",
    config: Annotated[
        Path | None, typer.Option(help="A TOML file with [radio] and [path_loss].")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="One setting, such as radio.queue=100."),
    ] = None,
    graph: Annotated[
        Path | None, typer.Option(help="A .dot graph to drive through, not TunnelSearch.")
    ] = None,
    centres: Annotated[
        Path | None, typer.Option(help="A table of its tiles' id, x, y and z in metres.")
    ] = None,
    relay: Annotated[
        list[int] | None, typer.Option(help="A tile of it that holds a breadcrumb.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Run without a terminal, and print JSON.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Draw delivery against range and coverage to a file.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
) -> None:
    """Test the radio links of a moving team, in a live table."""
    from fieldgym import comms
    from fieldgym.comms import console
    from fieldgym.comms.scenario import BASE_STATION
    from fieldgym.comms.tester import LinkTester

    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds must be a finite time above 0, got {seconds:g}")
    if graph is None and (centres or relay):
        raise InputError("--centres and --relay go with --graph")
    _check_keys(keys)
    if plot is not None:
        _check_plot(plot, overwrite)
    chosen = comms.preset(preset).merged(config).merged(assignments(settings))
    has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    live = has_terminal and not (as_json or plot)

    if graph is None:
        scenario = _searching_team(chosen, robots, seed, repeat=live)
    else:
        scenario = _wandering_team(chosen, graph, centres, relay or [], robots, seed)
    link = comms.Link(scenario.signal, seed)
    broker = comms.Broker(scenario.position, link, chosen.radio, scenario.dt)
    tester = LinkTester(broker, [*scenario.robots, BASE_STATION], rate, size)
    for key in keys:
        tester.press(key)

    if live:
        console.run_live(tester, scenario, seconds or math.inf)
    else:
        _run_flat_out(tester, scenario, seconds or _DEFAULT_SECONDS)
    if plot is not None:
        from fieldgym.comms import plots

        plots.draw(plot, scenario, chosen.radio, size)
    _print_results(tester, chosen, as_json)


def _check_keys(keys: str) -> None:
    from fieldgym.comms.tester import KEYS

    known = " ".join(KEYS)
    for key in keys:
        if key not in known.split():
            raise InputError(f"--keys has {key!r}, which is none of {known}")


def _check_plot(plot: Path, overwrite: bool) -> None:
    if plot.suffix.lower() not in _FIGURES:
        raise InputError(
            f"--plot takes a file name that ends in one of {', '.join(_FIGURES)}, got {plot}"
        )
    require_new_file(plot, overwrite)


def _searching_team(chosen: "Preset", robots: int, seed: int, repeat: bool) -> "Scenario":
    from fieldgym.cli._search_scenario import Search

    return Search(chosen.radio, chosen.path_loss, robots, seed, repeat)


def _wandering_team(
    chosen: "Preset", graph: Path, centres: Path | None, relays: list[int], robots: int, seed: int
) -> "Scenario":
    from fieldgym.comms import TileGraph
    from fieldgym.comms.scenario import Wanderers, read_centres

    tiles = TileGraph.load(graph, read_centres(centres) if centres else None)
    if not tiles.centres:
        raise InputError(
            f"{graph} holds no coordinates: "
            "add --centres FILE, a table with the columns id, x and y"
        )
    return Wanderers(tiles, chosen.path_loss, robots, relays, seed)


def _run_flat_out(tester: "LinkTester", scenario: "Scenario", seconds: float) -> None:
    from fieldgym.comms.packets import INSTANT

    while tester.broker.time < seconds - INSTANT:
        scenario.step()
        tester.step()


def _print_results(tester: "LinkTester", chosen: "Preset", as_json: bool) -> None:
    import rich

    from fieldgym.comms import console

    with naming("standard output"):
        if as_json:
            seconds = round(tester.broker.time, 6)
            results = {"seconds": seconds, **chosen.to_dict(), "pairs": tester.rows()}
            print(json.dumps(results, indent=2), flush=True)
        else:
            rich.print(console.table(tester))
