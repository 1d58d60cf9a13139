"""A trained policy as an ONNX graph."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

import fieldgym
from fieldgym.agents.network import Network
from fieldgym.io.atomic import atomic_path
from fieldgym.io.text import PathLike

FORMAT = 1
_OPSET, _IR_VERSION = 13, 7  # old enough for the runtimes on robots
_OPERATORS = {"tanh": "Tanh", "relu": "Relu"}


def write_onnx(network: Network, path: PathLike) -> None:
    """From `observation` (rows, size), as the environment gives it, to `action` (rows, size) in [-1, 1]."""
    steps: list[tuple[Any, ...]] = [
        ("Sub", network.mean),
        ("Div", network.std),
        ("Clip", -network.clip, network.clip),
    ]
    for weight, bias, activation in zip(
        network.weights, network.biases, network.activations, strict=True
    ):
        steps.append(("Gemm", weight, bias))
        if activation != "linear":
            steps.append((_OPERATORS[activation],))
    steps.append(("Clip", -1.0, 1.0))

    wires = ["observation", *(f"x{number}" for number in range(1, len(steps))), "action"]
    nodes, constants = [], []
    for number, (operator, *values) in enumerate(steps):
        own = [
            numpy_helper.from_array(np.asarray(each, np.float32), f"c{number}_{n}")
            for n, each in enumerate(values)
        ]
        nodes.append(
            helper.make_node(
                operator, [wires[number], *(each.name for each in own)], [wires[number + 1]]
            )
        )
        constants += own
    inputs, outputs = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", size])]
        for name, size in (("observation", len(network.mean)), ("action", len(network.biases[-1])))
    )
    model = helper.make_model(
        helper.make_graph(nodes, "policy", inputs, outputs, constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fieldgym",
        producer_version=fieldgym.__version__,
    )
    helper.set_model_props(model, {"fieldgym": json.dumps({"format": FORMAT, **network.about})})
    onnx.checker.check_model(model, full_check=True)
    with atomic_path(path) as partial:
        partial.write_bytes(model.SerializeToString())
