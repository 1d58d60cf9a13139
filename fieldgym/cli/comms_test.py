"""`fieldgym comms-test`"""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldgym.cli._options import assignments, require_new_file
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.comms.radio import Preset
    from fieldgym.comms.scenario import Scenario

_SECONDS = 20.0
_FIGURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def command(
    seconds: Annotated[
        float | None, typer.Option(help="Simulated time.  [default: 20; live, until q]")
    ] = None,
    robots: Annotated[int, typer.Option(min=2, max=8)] = 3,
    seed: Annotated[int, typer.Option(min=0)] = 0,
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
    import rich

    from fieldgym import comms
    from fieldgym.comms import console
    from fieldgym.comms.scenario import BASE_STATION
    from fieldgym.comms.tester import KEYS, LinkTester

    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds must be a finite time above 0, got {seconds:g}")
    if strange := set(keys) - set("".join(KEYS)):
        raise InputError(f"--keys has {min(strange)!r}, which is none of {' '.join(KEYS)}")
    if plot is not None:
        if plot.suffix.lower() not in _FIGURES:
            raise InputError(
                f"--plot takes a file name that ends in one of {', '.join(_FIGURES)}, got {plot}"
            )
        require_new_file(plot, overwrite)
    chosen = comms.preset(preset).merged(config).merged(assignments(settings))
    live = sys.stdin.isatty() and sys.stdout.isatty() and not (as_json or plot)
    scenario = _scenario(chosen, graph, centres, relay or [], robots, seed, live)
    broker = comms.Broker(
        scenario.position, comms.Link(scenario.signal, seed), chosen.radio, scenario.dt
    )
    tester = LinkTester(broker, [*scenario.robots, BASE_STATION], rate, size)
    for key in keys:
        tester.press(key)

    if live:
        console.run_live(tester, scenario, seconds or math.inf)
    else:
        while broker.time < (seconds or _SECONDS) - 1e-9:
            scenario.step()
            tester.step()
    if plot is not None:
        from fieldgym.comms import plots

        plots.draw(plot, scenario, chosen.radio, size)
    if as_json:
        print(
            json.dumps(
                {"seconds": round(broker.time, 6), **chosen.to_dict(), "pairs": tester.rows()},
                indent=2,
            )
        )
    else:
        rich.print(console.table(tester))


def _scenario(
    chosen: "Preset",
    graph: Path | None,
    centres: Path | None,
    relays: list[int],
    robots: int,
    seed: int,
    live: bool,
) -> "Scenario":
    from fieldgym.comms import TileGraph
    from fieldgym.comms.scenario import Wanderers, read_centres

    if graph is None:
        if centres or relays:
            raise InputError("--centres and --relay go with --graph")
        from fieldgym.cli._search_scenario import Search

        return Search(chosen.radio, chosen.path_loss, robots, seed, repeat=live)
    tiles = TileGraph.load(graph, read_centres(centres) if centres else None)
    if not tiles.centres:
        raise InputError(
            f"{graph} holds no coordinates: add --centres FILE, a table with the columns id, x and y"
        )
    return Wanderers(tiles, chosen.path_loss, robots, relays, seed)
