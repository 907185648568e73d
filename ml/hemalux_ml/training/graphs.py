"""Heads as ONNX, so that a model's one graph gives `scores` and `novelty`."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from hemalux_ml.runtime import Floats
from hemalux_ml.training.kernel import SHARPNESS, Landmarks

OPSET = 18

_ALONG_ROWS = np.array([1], np.int64)


def with_head(network: bytes, landmarks: Landmarks, weights: Floats | None) -> bytes:
    """`network` gives `features`. Without kernel `weights`, it must give its own `scores` too."""
    graph = _Builder(onnx.load_from_string(network))
    add, points = graph.add, landmarks.points
    standard = add("Mul", add("Sub", "features", landmarks.centre), landmarks.scale)
    cross = add("Gemm", standard, -2 * points.T, np.square(points).sum(axis=1))
    distances = add("Add", cross, add("ReduceSumSquare", standard, _ALONG_ROWS))
    add("ReduceMin", distances, _ALONG_ROWS, output="novelty", keepdims=0)
    if weights is not None:
        kernel = add("Exp", add("Mul", distances, np.array(-SHARPNESS)))
        add("MatMul", kernel, weights, output="scores")
    return graph.finish()


def range_table(edges: Floats, table: Floats, usual_v: float, spread_v: float) -> bytes:
    """From `volts` to the row of `table` for the range that they fall in."""
    volts = helper.make_tensor_value_info("volts", TensorProto.FLOAT, ["batch", 1])
    empty = helper.make_graph([], "ranges", [volts], [])
    graph = _Builder(
        helper.make_model_gen_version(empty, opset_imports=[helper.make_opsetid("", OPSET)])
    )
    add = graph.add
    passed = add("Cast", add("Greater", "volts", edges), to=TensorProto.INT64)
    add("Gather", table, add("ReduceSum", passed, _ALONG_ROWS, keepdims=0), output="scores")
    standard = add("Div", add("Sub", "volts", np.array(usual_v)), np.array(spread_v))
    add("ReduceSumSquare", standard, _ALONG_ROWS, output="novelty", keepdims=0)
    return graph.finish()


class _Builder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model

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

    def finish(self) -> bytes:
        outputs = self._model.graph.output
        del outputs[:]
        for name, shape in (("scores", ["batch", "classes"]), ("novelty", ["batch"])):
            outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return self._model.SerializeToString()
