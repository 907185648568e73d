"""Heads as ONNX, so that a model's one graph gives `scores` and `novelty`."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from hemalux_ml.runtime import Floats
from hemalux_ml.training.heads.kernel import SHARPNESS, Landmarks
from hemalux_ml.training.heads.readouts import Readout

OPSET = 18

_ALONG_ROWS = np.array([1], np.int64)
_MODEL_OUTPUTS = {"scores": ["batch", "classes"], "novelty": ["batch"]}


def add_landmarks(graph: "Builder", landmarks: Landmarks, weights: Floats | None = None) -> None:
    """From `features` to `novelty`, and with a kernel head's `weights` to `scores` too."""
    add, points = graph.add, landmarks.points
    standard = add("Mul", add("Sub", "features", landmarks.centre), landmarks.scale)
    cross = add("Gemm", standard, -2 * points.T, np.square(points).sum(axis=1))
    distances = add("Add", cross, add("ReduceSumSquare", standard, _ALONG_ROWS))
    add("ReduceMin", distances, _ALONG_ROWS, output="novelty", keepdims=0)
    if weights is not None:
        kernel = add("Exp", add("Mul", distances, np.array(-SHARPNESS)))
        add("MatMul", kernel, weights, output="scores")


def add_readout(graph: "Builder", readout: Readout) -> None:
    """From `features` to `scores`, in place of any that the network has of its own."""
    add = graph.add
    graph.discard("scores")
    given = add("Mul", add("Sub", "features", readout.centre), readout.scale)
    if readout.hidden:
        given = add("Sigmoid", add("Gemm", given, readout.hidden.weights, readout.hidden.bias))
    add("Gemm", given, readout.output.weights, readout.output.bias, output="scores")


def up_to_features(network: bytes) -> bytes:
    graph = Builder.on(network)
    graph.discard("scores")
    graph.discard("novelty")
    return graph.finish({"features": ["batch", "width"]})


def with_feature_maps(network: bytes, count: int) -> tuple[bytes, list[str]]:
    """The network with up to `count` of its convolutions as outputs, from shallow to deep."""
    graph = Builder.on(network)
    made = graph.outputs_of("Conv")
    names = list(dict.fromkeys(made[len(made) * n // (count + 1)] for n in range(count) if made))
    return graph.finish({name: ["batch", None, None, None] for name in names}), names


def range_table(edges: Floats, table: Floats, usual_v: float, spread_v: float) -> bytes:
    """From `volts` to the row of `table` for the range that they fall in."""
    volts = helper.make_tensor_value_info("volts", TensorProto.FLOAT, ["batch", 1])
    empty = helper.make_graph([], "ranges", [volts], [])
    graph = Builder(
        helper.make_model_gen_version(empty, opset_imports=[helper.make_opsetid("", OPSET)])
    )
    add = graph.add
    passed = add("Cast", add("Greater", "volts", edges), to=TensorProto.INT64)
    add("Gather", table, add("ReduceSum", passed, _ALONG_ROWS, keepdims=0), output="scores")
    standard = add("Div", add("Sub", "volts", np.array(usual_v)), np.array(spread_v))
    add("ReduceSumSquare", standard, _ALONG_ROWS, output="novelty", keepdims=0)
    return graph.finish()


class Builder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model

    @classmethod
    def on(cls, network: bytes) -> "Builder":
        return cls(onnx.load_from_string(network))

    def add(
        self, operator: str, *inputs: str | np.ndarray, output: str = "", **options: int
    ) -> str:
        graph, names = self._model.graph, []
        for given in inputs:
            name = given if isinstance(given, str) else f"head_constant_{len(graph.initializer)}"
            if not isinstance(given, str):
                values = given.astype(np.float32) if given.dtype.kind == "f" else given
                graph.initializer.append(numpy_helper.from_array(values, name))
            names.append(name)
        node = helper.make_node(operator, names, [output or f"head_{len(graph.node)}"])
        node.attribute.extend(helper.make_attribute(*option) for option in options.items())
        graph.node.append(node)
        return node.output[0]

    def outputs_of(self, operator: str) -> list[str]:
        return [node.output[0] for node in self._model.graph.node if node.op_type == operator]

    def discard(self, name: str) -> None:
        """Free an output's name."""
        for node in self._model.graph.node:
            node.output[:] = [f"unused_{name}" if own == name else own for own in node.output]

    def finish(self, shapes: Mapping[str, Sequence[str | None]] = _MODEL_OUTPUTS) -> bytes:
        outputs = self._model.graph.output
        del outputs[:]
        for name, shape in shapes.items():
            outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return self._model.SerializeToString()
