"""From a torch module to an ONNX graph."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from hemalux_ml.training.heads.graphs import OPSET


def example(shape: Sequence[int]) -> Tensor:
    return torch.zeros(2, *shape, dtype=torch.uint8)


def to_onnx(
    module: nn.Module, shape: Sequence[int], *outputs: str, any_size: bool = False
) -> bytes:
    """`module` takes pixels of `shape`, height × width × 3, or if `any_size` of whatever size."""
    free = {0: "batch", 1: "height", 2: "width"} if any_size else {0: "batch"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about its own internals
        program = torch.onnx.export(
            module.to("cpu", memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
            (example(shape),),
            input_names=["frames"],
            output_names=outputs,
            dynamic_shapes=(free,),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for node in graph.node:  # ONNX Runtime keeps its fast layout through one, and not the other
        if node.op_type == "ReduceMean" and _is_global_average(node, graph):
            node.op_type = "GlobalAveragePool"
            del node.input[1:], node.attribute[:]
    # The exporter notes stack traces, whose paths name the researcher's home folder.
    parts: list[Any] = [model, graph, *graph.node, *graph.value_info, *graph.initializer]
    for part in [*parts, *graph.input, *graph.output]:
        part.ClearField("metadata_props")
    return bytes(model.SerializeToString())


def _is_global_average(node: onnx.NodeProto, graph: onnx.GraphProto) -> bool:
    axes = [
        onnx.numpy_helper.to_array(c).tolist()
        for c in graph.initializer
        if c.name in node.input[1:]
    ]
    dropped = any(option.name == "keepdims" and not option.i for option in node.attribute)
    ranks = [len(v.type.tensor_type.shape.dim) for v in graph.value_info if v.name == node.input[0]]
    return axes == [[2, 3]] and ranks == [4] and not dropped
