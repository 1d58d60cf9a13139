import math
from pathlib import Path

import pytest

from fieldgym import InputError
from fieldgym.comms import TileGraph, Visibility
from fieldgym.validate.comms.radio import TUNNEL_02

SAMPLES = Path(__file__).parents[3] / "shared/samples/comms"
TEXT = """/* A fork */
graph {
  0 [label="0::base_station::BaseStation"];
  2 [label="2::straight::a;b // c"];  /* a comment after a statement */
  5 [label="5::junction::b"];
  9;
  0 -- 2;
  2 -- 5 [label=2.5];
}
"""


def load(tmp_path, text, encoding="utf-8", **keywords):
    (tmp_path / "world.dot").write_bytes(text.encode(encoding))
    return TileGraph.load(tmp_path / "world.dot", **keywords)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT, "utf-8"),
        (TEXT.replace("\n", "\r\n"), "utf-16"),
        (TEXT.replace("\n", " "), "utf-8-sig"),
        (
            TEXT.replace(";\n", "\n").replace(
                "graph {", "strict GRAPH mine\n{ node [shape=box] // style"
            ),
            "cp1252",
        ),
        (
            TEXT.replace("label=2.5", 'color=red,\n label="2.5"').replace(
                "0 -- 2", '"0" -- "2" -- 0'
            ),
            "utf-8",
        ),
    ],
)
def test_a_graph_is_read_however_it_was_saved(tmp_path, text, encoding):
    graph = load(tmp_path, text, encoding)
    assert graph.costs_from(0) == {0: 0, 2: 1, 5: 3.5, 9: math.inf}
    assert graph.tiles[2] == "2::straight::a;b // c"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("graph {", "digraph {", "line 2: the graph must be undirected"),
        ("graph {", "", "expected `graph {`"),
        ("0 -- 2", "0 -> 2", "line 7: edges are undirected"),
        ("0 -- 2", "0 -- 3", "line 7: the edge uses tile 3"),
        ("0 -- 2", "0 -- ", "line 7: expected a tile's number"),
        ("9;", "5;", "line 6: tile 5 is declared twice"),
        ("2.5", "-1", "line 8: .* cannot be negative"),
        ("2.5", "nan", "line 8: .* finite number"),
        ("2.5", "2,5", "line 8: .*point in decimals"),
        ("2.5]", "2.5", "line 8: expected `]`"),
        ("}", "", "ends before"),
        ("}", "} 4", "follows the graph's closing"),
        ("9;", '9 [pos="1"];', "line 6: the position of tile 9"),
        (TEXT, "graph {}", "from 1 to 2000 tiles"),
        (TEXT, "graph {" + ";".join(map(str, range(2001))) + "}", "at most 2000 tiles"),
    ],
    ids=lambda value: value[:12],
)
def test_a_malformed_graph_gets_its_line_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"world.dot.*{message}"):
        load(tmp_path, TEXT.replace(old, new))


def test_centres_come_from_the_file_or_the_caller_and_none_may_be_missing(tmp_path):
    graph = load(tmp_path, TEXT.replace("9;", '9 [pos="1,2!"];'), centres={0: (0, 0, 3)})
    assert graph.centres == {9: (1, 2, 0), 0: (0, 0, 3)}
    with pytest.raises(InputError, match="no centre is known for tile 2, 5"):
        Visibility(graph)
    with pytest.raises(InputError, match="unknown tile 7"):
        load(tmp_path, TEXT, centres={7: (0, 0)})


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs SubT's own graphs")
def test_subts_own_graphs_load():
    assert TileGraph.load(SAMPLES / "simple_tunnel_02.dot").costs_from(0) == TUNNEL_02.costs_from(0)
    third = TileGraph.load(SAMPLES / "simple_tunnel_03.dot")
    assert (len(third.tiles), len(third.edges), third.costs_from(0)[22]) == (23, 24, 25)
