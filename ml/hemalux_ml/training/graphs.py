"""Adding the head to an exported network, so that one ONNX graph gives `scores` and `novelty`."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from hemalux_ml.runtime import Floats
from hemalux_ml.training.kernel_head import SHARPNESS, Landmarks


def with_head(network: bytes, landmarks: Landmarks, weights: Floats | None) -> bytes:
    """`network` gives `features`. Without kernel `weights`, it must give its own `scores` too."""
    model = onnx.load_from_string(network)
    graph = model.graph

    def add(operator: str, *inputs: str | np.ndarray, to: str = "", **options: int) -> str:
        names = []
        for given in inputs:
            name = given if isinstance(given, str) else f"head_constant_{len(graph.initializer)}"
            if not isinstance(given, str):
                values = given.astype(np.float32) if given.dtype.kind == "f" else given
                graph.initializer.append(numpy_helper.from_array(values, name))
            names.append(name)
        output = to or f"head_{len(graph.node)}"
        graph.node.append(helper.make_node(operator, names, [output], **options))  # type: ignore[arg-type]
        return output

    points, along_rows = landmarks.points, np.array([1], np.int64)
    standard = add("Mul", add("Sub", "features", landmarks.centre), landmarks.scale)
    cross = add("Gemm", standard, -2 * points.T, np.square(points).sum(axis=1))
    distances = add("Add", cross, add("ReduceSumSquare", standard, along_rows))
    add("ReduceMin", distances, along_rows, to="novelty", keepdims=0)
    if weights is not None:
        add("MatMul", add("Exp", add("Mul", distances, np.array(-SHARPNESS))), weights, to="scores")

    del graph.output[:]
    for name, shape in (("scores", ["batch", "classes"]), ("novelty", ["batch"])):
        graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    return bytes(model.SerializeToString())
