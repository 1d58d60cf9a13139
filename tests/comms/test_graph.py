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
        ("graph {", "digraph {", "the graph must be undirected"),
        ("graph {", "", "line 3: not valid DOT"),
        ("0 -- 2", "0 -> 2", "line 7: the graph must be undirected"),
        ("0 -- 2", "0 -- 3", "an edge uses tile 3"),
        ("0 -- 2", "0 -- ", "line 7: not valid DOT at '0 -- ;'"),
        ("0 -- 2", "0 -- bend", "expected a tile's number.*got 'bend'"),
        ("9;", "5 [label=other];", "tile 5 is declared twice"),
        ("2.5", "-1", "edge 2 -- 5 cannot be negative"),
        ("2.5", "nan", "edge 2 -- 5 must be a finite number"),
        ("2.5", "2,5", "point in decimals"),
        ("2.5]", "2.5", "line 8: not valid DOT"),
        ("}", "", "not valid DOT at the end of the file"),
        ("}", "} 4", "line 9: not valid DOT"),
        ("}", "} graph { 1 }", "holds 2 graphs"),
        ("9;", '9 [pos="1"];', "the position of tile 9"),
        ("9;", "{" * 20 + "9" + "}" * 20, "limit of 100,000 words"),
        (TEXT, "graph {}", "from 1 to 2000 tiles"),
        (TEXT, "graph {" + ";".join(map(str, range(100_001))) + "}", "limit of 100,000 words"),
    ],
    ids=lambda value: value[:12],
)
def test_a_malformed_graph_gets_its_place_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"world.dot.*{message}"):
        load(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("statements", "edges"),
    [
        ("0 -- 3; edge [label=3]; 0 -- 1; 1 -- 2 [label=6]", {(0, 3): 1, (0, 1): 3, (1, 2): 6}),
        ("rankdir=LR 0 -- 1 [label=2] node [shape=box] 1 -- 2 [label=6]", {(0, 1): 2, (1, 2): 6}),
        ("edge [label=3]; edge [color=red]; 0 -- 1 -- 2", {(0, 1): 3, (1, 2): 3}),
        ("subgraph a { edge [label=3]; 0 -- 1 } 1 -- 2", {(0, 1): 3, (1, 2): 1}),
        ("edge [label=3]; { 0 -- 1 } edge [label=6]; 1 -- 2", {(0, 1): 3, (1, 2): 6}),
        ("subgraph a { edge [label=3] } subgraph a { 0 -- 1 }", {(0, 1): 3}),
        ("0 -- {1 2} -- 3 [label=2]", {(0, 1): 2, (0, 2): 2, (1, 3): 2, (2, 3): 2}),
        ('{ rank=same; 0; 1 } 0:e -- "1":w [color=red][label="2" + ".5"]', {(0, 1): 2.5}),
        ("0 -- 1 [label=2]; 0 -- 1 [label=5]", {(0, 1): 2}),
    ],
)
def test_statements_mean_what_they_do_to_graphviz(tmp_path, statements, edges):
    assert load(tmp_path, f"graph {{ 0; 1; 2; 3; {statements} }}").edges == edges


def test_a_strict_graph_has_one_edge_for_a_pair_and_the_last_label_holds(tmp_path):
    graph = load(tmp_path, "strict graph { 0 -- 1 [label=2]; 1 -- 0 [label=5] }")
    assert graph.edges == {(0, 1): 5}


def test_a_vertex_takes_the_defaults_that_hold_where_it_is_first_named(tmp_path):
    graph = load(tmp_path, 'graph { 0; node [label=bend]; 1; 0 [pos="1,2"]; 2 [label=end] }')
    assert graph.tiles == {0: "", 1: "bend", 2: "end"}
    assert graph.centres == {0: (1, 2, 0)}


def test_a_weight_that_is_not_a_label_is_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="did not use the edges' `weight`"):
        assert load(tmp_path, "graph { 0 -- 1 [weight=3] }").edges == {(0, 1): 1}


def test_too_many_tiles_are_refused():
    with pytest.raises(InputError, match="from 1 to 2000 tiles, got 2001"):
        TileGraph(dict.fromkeys(range(2001), ""), {})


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


def test_comments_may_fill_a_file_to_its_limit(tmp_path):
    comment = "/* " + "word " * 400_000 + "*/"
    assert load(tmp_path, comment + TEXT).edges == load(tmp_path, TEXT).edges
