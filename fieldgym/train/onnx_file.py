"""A trained policy as an ONNX graph."""

import json
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

import fieldgym
from fieldgym.agents.convnet import ConvNet, cell_places, padding
from fieldgym.agents.history import Recall
from fieldgym.agents.network import Network
from fieldgym.agents.recurrent import RecurrentNet
from fieldgym.io.atomic import write_bytes
from fieldgym.io.text import PathLike

FORMAT = 1

# Old enough for the runtimes on robots.
_OPSET = 13
_IR_VERSION = 7
_OPERATORS = {"tanh": "Tanh", "relu": "Relu"}


class _Graph:
    """A graph that is being built. A wire is known by its name, and has the rows as first axis."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, *shape: int, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))
        return name

    def output(self, name: str, wire: str, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [wire], [name]))
        port = helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *shape])
        self._outputs.append(port)

    def floats(self, values: ArrayLike) -> str:
        return self._constant(np.asarray(values, np.float32))

    def integers(self, values: ArrayLike) -> str:
        return self._constant(np.asarray(values, np.int64))

    def apply(self, operator: str, *wires: str, **attributes: Any) -> str:
        result = f"x{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, wires, [result], **attributes))
        return result

    def clip(self, wire: str, low: float, high: float) -> str:
        return self.apply("Clip", wire, self.floats(low), self.floats(high))

    def finished(self) -> onnx.GraphProto:
        nodes = self._nodes
        return helper.make_graph(nodes, "policy", self._inputs, self._outputs, self._constants)

    def _constant(self, values: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name


def write_onnx(network: Network, path: PathLike) -> None:
    """Write a graph from `observation`, as the environment gives it, to `action` in [-1, 1].

    Both are (rows, size), in single precision. docs/formats.md has the further inputs and outputs
    of a policy with a history, an LSTM or pictures.
    """
    model = helper.make_model(
        _policy_graph(network),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fieldgym",
        producer_version=fieldgym.__version__,
    )
    helper.set_model_props(model, {"fieldgym": json.dumps({"format": FORMAT, **network.about})})
    onnx.checker.check_model(model, full_check=True)
    write_bytes(path, model.SerializeToString())


def _policy_graph(network: Network) -> onnx.GraphProto:
    graph = _Graph()
    recall = network.recall
    values = graph.input("observation", network.observation_size)
    if network.convnet:
        values = graph.apply("Concat", values, _seen(graph, network.convnet), axis=1)
    newest = values
    next_memory = None
    if recall.ages:
        values, next_memory = _with_history(graph, values, recall)
    next_state = None
    if network.recurrent:
        estimate, next_state = _inferred(graph, newest, network.recurrent)
        values = graph.apply("Concat", values, estimate, axis=1)

    values = graph.apply("Sub", values, graph.floats(network.mean))
    values = graph.apply("Div", values, graph.floats(network.std))
    values = graph.clip(values, -network.clip, network.clip)
    layers = zip(network.weights, network.biases, network.activations, strict=True)
    for weight, bias, activation in layers:
        values = graph.apply("Gemm", values, graph.floats(weight), graph.floats(bias))
        if activation != "linear":
            values = graph.apply(_OPERATORS[activation], values)

    graph.output("action", graph.clip(values, -1.0, 1.0), len(network.biases[-1]))
    if next_memory:
        graph.output("next_memory", next_memory, max(recall.ages), len(recall.columns))
    if network.recurrent and next_state:
        graph.output("next_state", next_state, *network.recurrent.state_shape)
    return graph.finished()


def _seen(graph: _Graph, convnet: ConvNet) -> str:
    """What the CNN makes of its pictures, each of which becomes an input."""
    planes = []
    for name, shape in convnet.shapes.items():
        picture = graph.input(name, *shape)
        planes.append(graph.apply("Reshape", picture, graph.integers([0, 0, 0, -1])))
    values = graph.apply("Concat", *planes, axis=3)
    values = graph.apply("Sub", values, graph.floats(convnet.mean))
    values = graph.apply("Div", values, graph.floats(convnet.std))
    values = graph.apply("Transpose", values, perm=[0, 3, 1, 2])
    for number, (kernel, bias, stride) in enumerate(convnet.convolutions()):
        values = graph.apply(
            "Conv",
            graph.apply("Relu", values) if number else values,
            graph.floats(kernel.transpose(3, 2, 0, 1)),
            graph.floats(bias),
            strides=[stride] * 2,
            pads=[padding(len(kernel), stride)] * 4,
        )

    maps = graph.apply("Reshape", values, graph.integers([0, 0, -1]))
    attention = graph.apply("Softmax", maps, axis=2)
    keypoints = graph.apply("MatMul", attention, graph.floats(cell_places(*convnet.map_shape)))
    values = graph.apply("Flatten", keypoints)
    for number, (weight, bias) in enumerate(zip(convnet.weights, convnet.biases, strict=True)):
        values = graph.apply("Relu", values) if number else values
        values = graph.apply("Gemm", values, graph.floats(weight), graph.floats(bias))
    return values


def _with_history(graph: _Graph, observation: str, recall: Recall) -> tuple[str, str]:
    """The observation with its past, and the next step's memory, whose slot k has age k + 1."""
    depth = max(recall.ages)
    memory = graph.input("memory", depth, len(recall.columns))
    is_first = graph.input("is_first", kind=TensorProto.BOOL)

    newest = graph.apply("Gather", observation, graph.integers([recall.columns]), axis=1)
    is_first = graph.apply("Unsqueeze", is_first, graph.integers([1, 2]))
    earlier = graph.apply("Where", is_first, newest, memory)
    by_age = graph.apply("Concat", newest, earlier, axis=1)
    past = graph.apply("Gather", by_age, graph.integers(recall.ages), axis=1)
    extended = graph.apply("Concat", observation, graph.apply("Flatten", past), axis=1)
    return extended, graph.apply("Gather", by_age, graph.integers(np.arange(depth)), axis=1)


def _inferred(graph: _Graph, newest: str, net: RecurrentNet) -> tuple[str, str]:
    """The LSTM's estimate, and its state for the next step."""

    def layer(number: int, wire: str, columns: slice = slice(None)) -> str:
        weight = graph.floats(net.weights[number][:, columns])
        return graph.apply("Gemm", wire, weight, graph.floats(net.biases[number][columns]))

    _, width = net.state_shape
    state = graph.input("state", *net.state_shape)
    output, cell = (graph.apply("Gather", state, graph.integers(part), axis=1) for part in (0, 1))
    values = graph.apply("Gather", newest, graph.integers(net.columns), axis=1)
    values = graph.apply("Sub", values, graph.floats(net.centre))
    values = graph.apply("Asinh", graph.apply("Div", values, graph.floats(net.scale)))
    values = graph.apply("Concat", graph.apply("Relu", layer(0, values)), output, axis=1)
    admit, keep, candidate, emit = (
        graph.apply(squash, layer(1, values, slice(gate * width, (gate + 1) * width)))
        for gate, squash in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
    )
    cell = graph.apply("Add", graph.apply("Mul", keep, cell), graph.apply("Mul", admit, candidate))
    output = graph.apply("Mul", emit, graph.apply("Tanh", cell))

    side_by_side = graph.apply("Concat", output, cell, axis=1)
    next_state = graph.apply("Reshape", side_by_side, graph.integers([0, *net.state_shape]))
    return layer(3, graph.apply("Relu", layer(2, output))), next_state
