"""A trained policy as an ONNX graph."""

import json
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

import fieldgym
from fieldgym.agents.network import Network
from fieldgym.io.atomic import write_bytes
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats

FORMAT = 1

# Old enough for the runtimes on robots.
_OPSET = 13
_IR_VERSION = 7
_OPERATORS = {"tanh": "Tanh", "relu": "Relu"}


class _Operation(NamedTuple):
    """An ONNX operator, which takes the result of the one before and these constants."""

    operator: str
    constants: tuple[Floats | float, ...] = ()


def write_onnx(network: Network, path: PathLike) -> None:
    """Write a graph from `observation`, as the environment gives it, to `action` in [-1, 1].

    Both are (rows, size), in single precision.
    """
    model = helper.make_model(
        _graph(network),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fieldgym",
        producer_version=fieldgym.__version__,
    )
    helper.set_model_props(model, {"fieldgym": json.dumps({"format": FORMAT, **network.about})})
    onnx.checker.check_model(model, full_check=True)
    write_bytes(path, model.SerializeToString())


def _operations(network: Network) -> list[_Operation]:
    operations = [
        _Operation("Sub", (network.mean,)),
        _Operation("Div", (network.std,)),
        _Operation("Clip", (-network.clip, network.clip)),
    ]
    layers = zip(network.weights, network.biases, network.activations, strict=True)
    for weight, bias, activation in layers:
        operations.append(_Operation("Gemm", (weight, bias)))
        if activation != "linear":
            operations.append(_Operation(_OPERATORS[activation]))
    return [*operations, _Operation("Clip", (-1.0, 1.0))]


def _graph(network: Network) -> onnx.GraphProto:
    operations = _operations(network)
    inner_wires = [f"x{number}" for number in range(1, len(operations))]
    wires = ["observation", *inner_wires, "action"]
    nodes = []
    tensors = []
    for number, operation in enumerate(operations):
        inputs = [wires[number]]
        for position, constant in enumerate(operation.constants):
            name = f"c{number}_{position}"
            tensors.append(numpy_helper.from_array(np.asarray(constant, np.float32), name))
            inputs.append(name)
        nodes.append(helper.make_node(operation.operator, inputs, [wires[number + 1]]))
    observation = _port("observation", len(network.mean))
    action = _port("action", len(network.biases[-1]))
    return helper.make_graph(nodes, "policy", [observation], [action], tensors)


def _port(name: str, size: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", size])
