"""The torch side: timm networks that take raw 32×32 frames, and their export to ONNX."""

import logging
import warnings
from pathlib import Path
from typing import Any

import timm
import torch
from timm.data.config import resolve_model_data_config
from torch import Tensor, nn

from hemalux_domain.errors import ModelError
from hemalux_domain.images import FRAME_SIDE
from hemalux_ml.recipes import Recipe

_CENTRE_WIDTH = 0.35  # of half the frame


class Measurer(nn.Module):
    """The first stages of an EfficientNet, each summarised channel by channel.

    The summary is the mean and the spread, over the whole frame and again around its centre,
    where the beam is. Early stages carry the texture and colour that ImageNet's last ones discard.
    """

    def __init__(self, recipe: Recipe, weights: Path | None) -> None:
        super().__init__()
        network = _create(recipe, weights)
        self.normalise = _Normalise(network)
        self.side = recipe.side
        self.stem = nn.Sequential(network.get_submodule("conv_stem"), network.get_submodule("bn1"))
        self.stages = nn.ModuleList(
            list(network.get_submodule("blocks").children())[: recipe.stages]
        )

    def forward(self, frames: Tensor) -> Tensor:
        x = self.normalise(frames)
        if self.side != FRAME_SIDE:
            x = nn.functional.interpolate(x, size=(self.side, self.side), mode="bilinear")
        x = self.stem(x)
        means, squares = [], []
        for stage in self.stages:
            x = stage(x)
            flat, windows = x.flatten(2), _windows(x.shape[-1], x.device)
            means.append(flat @ windows)
            squares.append((flat * flat) @ windows)
        mean, square = torch.cat(means, 1).flatten(1), torch.cat(squares, 1).flatten(1)
        spread = ((square - mean * mean).relu() + 1e-3).sqrt()
        return torch.cat([mean, spread], 1)


class Classifier(nn.Module):
    """A network with a linear head of its own, for training end to end."""

    def __init__(self, body: nn.Module, classes: int) -> None:
        super().__init__()
        self.body = body
        with torch.no_grad():
            width = body.eval()(_example()).shape[1]
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, classes))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(frames)
        return features, self.head(features)


class _Normalise(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        config = resolve_model_data_config(network)
        self.mean = nn.Buffer(255 * torch.tensor(config["mean"]).view(1, 3, 1, 1))
        self.gain = nn.Buffer(1 / (255 * torch.tensor(config["std"]).view(1, 3, 1, 1)))

    def forward(self, frames: Tensor) -> Tensor:
        return (frames.permute(0, 3, 1, 2).float() - self.mean) * self.gain


def to_onnx(module: nn.Module, *outputs: str) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about its own internals
        program = torch.onnx.export(
            module.cpu().eval(),
            (_example(),),
            input_names=["frames"],
            output_names=outputs,
            dynamic_shapes=({0: "batch"},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter notes stack traces, whose paths name the researcher's home folder.
    parts: list[Any] = [model, graph, *graph.node, *graph.value_info, *graph.initializer]
    for part in [*parts, *graph.input, *graph.output]:
        part.ClearField("metadata_props")
    return bytes(model.SerializeToString())


def _example() -> Tensor:
    return torch.zeros(2, FRAME_SIDE, FRAME_SIDE, 3, dtype=torch.uint8)


def _windows(side: int, device: torch.device) -> Tensor:
    """Two columns of weights over a map's cells: even, and falling off from the centre."""
    axis = (torch.arange(side, device=device) + 0.5) / side * 2 - 1
    bell = torch.exp(-(axis[:, None] ** 2 + axis**2) / (2 * _CENTRE_WIDTH**2)).flatten()
    windows = torch.stack([torch.ones_like(bell), bell], 1)
    return windows / windows.sum(0)


def _create(recipe: Recipe, weights: Path | None) -> nn.Module:
    source = {"file": str(weights)} if weights else None
    try:
        return timm.create_model(recipe.network, recipe.pretrained, pretrained_cfg_overlay=source)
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
