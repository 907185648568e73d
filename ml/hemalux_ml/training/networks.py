"""The torch side: timm networks that take raw 32×32 frames, and their export to ONNX."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import timm
import torch
from timm.data.config import resolve_model_data_config
from torch import Tensor, nn

from hemalux_domain.errors import ModelError
from hemalux_domain.images import FRAME_SIDE
from hemalux_ml.recipes import Body, Recipe, unknown_recipe
from hemalux_ml.training.graphs import OPSET

_CENTRE_WIDTH = 0.35  # of half the frame


def make_body(recipe: Recipe, weights: Path | None) -> nn.Module:
    """From frames to a row of features."""
    network: Any = _create(recipe, weights)
    average = (nn.AdaptiveAvgPool2d(1), nn.Flatten())
    layers: tuple[nn.Module, ...] = (network,)
    if recipe.body is Body.STAGES:
        stages = network.blocks[: len(recipe.stage_widths)]
        layers = (network.conv_stem, network.bn1, _StageSummaries(stages, recipe.side // 2))
    elif recipe.body is Body.PAPER:
        network.conv_stem.stride = (1, 1)
        layers = (network.conv_stem, network.bn1, network.blocks, *average)
    elif recipe.body is Body.CONVOLUTIONS:
        layers = (network.features, *average)
    return nn.Sequential(_Preparation(network, recipe.pretrained, recipe.side), *layers)


class Classifier(nn.Module):
    """A body with a linear head of its own, for training end to end."""

    def __init__(self, body: nn.Module, classes: int, *, normalised: bool) -> None:
        super().__init__()
        self.body = body
        with torch.no_grad():
            width = body.eval()(_example()).shape[1]
        normalise = nn.BatchNorm1d(width) if normalised else nn.Identity()
        self.head = nn.Sequential(normalise, nn.Linear(width, classes))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(frames)
        return features, self.head(features)


class WithColours(nn.Module):
    """A classifier whose features end with the frame's own colours, 4×4.

    A network that was trained from scratch keeps only what tells its classes apart, so by its
    features alone a gel card can look like one more finger.
    """

    WIDTH = 48

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features, scores = self.classifier(frames)
        colours = nn.functional.avg_pool2d(frames.permute(0, 3, 1, 2) / 255, FRAME_SIDE // 4)
        return torch.cat([features, colours.flatten(1)], 1), scores


class _Preparation(nn.Module):
    """From scratch, pixels go from 0 to 1. Pretrained weights get what they were trained with."""

    def __init__(self, network: Any, pretrained: bool, side: int) -> None:
        super().__init__()
        config = resolve_model_data_config(network)
        mean, spread = (config["mean"], config["std"]) if pretrained else (0.0, 1.0)
        self.mean = nn.Buffer(255 * torch.tensor(mean).view(1, -1, 1, 1))
        self.gain = nn.Buffer(1 / (255 * torch.tensor(spread).view(1, -1, 1, 1)))
        fixed = network.pretrained_cfg.get("fixed_input_size")
        self.side = config["input_size"][-1] if fixed else side

    def forward(self, frames: Tensor) -> Tensor:
        x = (frames.permute(0, 3, 1, 2).float() - self.mean) * self.gain
        if self.side == FRAME_SIDE:
            return x
        return nn.functional.interpolate(x, size=(self.side, self.side), mode="bilinear")


class _StageSummaries(nn.Module):
    """The mean and the spread of every channel, over the whole frame and again around its centre.

    The centre is where the beam is. Early stages keep the texture and colour that later ones drop.
    """

    def __init__(self, stages: nn.Sequential, side: int) -> None:
        super().__init__()
        self.stages = stages
        for index in range(len(stages)):
            halvings = (0, 1, 2, 3, 3, 4, 4)[index]  # of EfficientNet's seven stages
            self.register_buffer(f"windows{index}", _windows(side >> halvings))

    def forward(self, x: Tensor) -> Tensor:
        means, squares = [], []
        for index, stage in enumerate(self.stages):
            x = stage(x)
            flat, windows = x.flatten(2), self.get_buffer(f"windows{index}")
            means.append(flat @ windows)
            squares.append((flat * flat) @ windows)
        mean, square = torch.cat(means, 1).flatten(1), torch.cat(squares, 1).flatten(1)
        return torch.cat([mean, ((square - mean * mean).relu() + 1e-3).sqrt()], 1)


def to_onnx(module: nn.Module, *outputs: str) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about its own internals
        program = torch.onnx.export(
            module.to("cpu", memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
            (_example(),),
            input_names=["frames"],
            output_names=outputs,
            dynamic_shapes=({0: "batch"},),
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


def _example() -> Tensor:
    return torch.zeros(2, FRAME_SIDE, FRAME_SIDE, 3, dtype=torch.uint8)


def _windows(side: int) -> Tensor:
    """Two columns of weights over a map's cells: even, and falling off from the centre."""
    axis = (torch.arange(side) + 0.5) / side * 2 - 1
    bell = torch.exp(-(axis[:, None] ** 2 + axis**2) / (2 * _CENTRE_WIDTH**2)).flatten()
    windows = torch.stack([torch.ones_like(bell), bell], 1)
    return windows / windows.sum(0)


def _create(recipe: Recipe, weights: Path | None) -> nn.Module:
    if not timm.is_model(recipe.network):
        raise unknown_recipe(recipe.network)
    source = {"file": str(weights)} if weights else None
    try:
        return timm.create_model(
            recipe.network, recipe.pretrained, pretrained_cfg_overlay=source, num_classes=0
        )
    except Exception as error:  # the hub, the network and safetensors each have their own
        if weights:
            raise ModelError(
                f"{weights} is not the weights of timm/{recipe.network}. Download them again."
            ) from error
        raise ModelError(
            f"The pretrained weights of {recipe.network} could not be downloaded. Connect to the "
            f"internet once; or fetch model.safetensors from huggingface.co/timm/{recipe.network} "
            "elsewhere and give its folder with --weights; or use the recipe 'compact'."
        ) from error
