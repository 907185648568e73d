"""The torch side: networks that take raw frames."""

from pathlib import Path
from typing import Any

import timm
import torch
from timm.data.config import resolve_model_data_config
from torch import Tensor, nn

from hemalux_domain.errors import ModelError
from hemalux_ml.recipes import unknown_recipe
from hemalux_ml.recipes.recipe import Backbone, Body
from hemalux_ml.training.networks.gel import ColumnNetwork, alexnet
from hemalux_ml.training.networks.onnx_export import example

_CENTRE_WIDTH = 0.35  # of half the frame


def make_body(backbone: Backbone, weights: Path | None, shape: tuple[int, ...]) -> nn.Module:
    """From frames of this shape to a row of features."""
    body, side = backbone.body, backbone.side
    if body is Body.COLUMN:
        return ColumnNetwork(shape[0])
    if body is Body.PIXELS:
        return nn.Sequential(_Preparation(shape, side), nn.Flatten())
    if body in (Body.ALEXNET, Body.ALEXNET_SE):
        network: Any = alexnet(attention=body is Body.ALEXNET_SE)
        return nn.Sequential(_Preparation(shape, side, mean=0.5, spread=0.5), network)

    network = _create(backbone, weights)
    average = (nn.AdaptiveAvgPool2d(1), nn.Flatten())
    layers: tuple[nn.Module, ...] = (network,)
    if body is Body.STAGES:
        assert side
        stages = network.blocks[: len(backbone.stage_widths)]
        layers = (network.conv_stem, network.bn1, _StageSummaries(stages, side // 2))
    elif body is Body.PAPER:
        network.conv_stem.stride = (1, 1)
        layers = (network.conv_stem, network.bn1, network.blocks, *average)
    elif body is Body.CONVOLUTIONS:
        layers = (network.features, *average)
    config = resolve_model_data_config(network)
    side = config["input_size"][-1] if network.pretrained_cfg.get("fixed_input_size") else side
    levels = (config["mean"], config["std"]) if backbone.pretrained else ()
    return nn.Sequential(_Preparation(shape, side, *levels), *layers)


class Classifier(nn.Module):
    """A body with a linear head of its own, for training end to end.

    A column network has one score more, which says that the frame is not a column at all.
    """

    def __init__(
        self, backbone: Backbone, weights: Path | None, shape: tuple[int, ...], classes: int
    ) -> None:
        super().__init__()
        self.body = make_body(backbone, weights, shape)
        self.knows_strangers = backbone.body is Body.COLUMN
        with torch.no_grad():
            width = self.body.eval()(example(shape)).shape[1]
        normalise = nn.BatchNorm1d(width) if backbone.body is Body.STAGES else nn.Identity()
        self.head = nn.Sequential(normalise, nn.Linear(width, classes + self.knows_strangers))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(frames)
        return features, self.head(features)


class ForShipping(nn.Module):
    """A classifier with the means to tell that a frame is unfamiliar.

    A network that was trained from scratch keeps only what tells its classes apart, so by its
    features alone a gel card can look like one more finger. Unless it was taught strangers, its
    features end with the frame's own colours, 4×4.
    """

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier
        self.outputs = ["features", "scores", *["novelty"] * classifier.knows_strangers]

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        features, scores = self.classifier(frames)
        if self.classifier.knows_strangers:
            return features, scores[:, :-1], scores[:, -1].sigmoid()
        cell = (frames.shape[1] // 4, frames.shape[2] // 4)
        colours = nn.functional.avg_pool2d(frames.permute(0, 3, 1, 2) / 255, cell)
        return torch.cat([features, colours.flatten(1)], 1), scores


class _Preparation(nn.Module):
    """`mean` and `spread` are of pixels that go from 0 to 1."""

    def __init__(
        self, shape: tuple[int, ...], side: int | None, mean: Any = 0.0, spread: Any = 1.0
    ) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean).view(1, -1, 1, 1))
        self.gain = nn.Buffer(1 / (255 * torch.tensor(spread).view(1, -1, 1, 1)))
        self.size = (side, side) if side and (side, side) != shape[:2] else None

    def forward(self, frames: Tensor) -> Tensor:
        x = (frames.permute(0, 3, 1, 2).float() - self.mean) * self.gain
        return nn.functional.interpolate(x, self.size, mode="bilinear") if self.size else x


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


def _windows(side: int) -> Tensor:
    """Two columns of weights over a map's cells: even, and falling off from the centre."""
    axis = (torch.arange(side) + 0.5) / side * 2 - 1
    bell = torch.exp(-(axis[:, None] ** 2 + axis**2) / (2 * _CENTRE_WIDTH**2)).flatten()
    windows = torch.stack([torch.ones_like(bell), bell], 1)
    return windows / windows.sum(0)


def _create(backbone: Backbone, weights: Path | None) -> nn.Module:
    if not timm.is_model(backbone.network):
        raise unknown_recipe(backbone.network)
    source = {"file": str(weights)} if weights else None
    try:
        return timm.create_model(
            backbone.network, backbone.pretrained, pretrained_cfg_overlay=source, num_classes=0
        )
    except Exception as error:  # the hub, the network and safetensors each have their own
        if weights:
            raise ModelError(
                f"{weights} is not the weights of timm/{backbone.network}. Download them again."
            ) from error
        raise ModelError(
            f"The pretrained weights of {backbone.network} could not be downloaded. Connect to "
            "the internet once; or fetch model.safetensors from "
            f"huggingface.co/timm/{backbone.network} elsewhere and give its folder "
            "with --weights; or use the recipe 'compact'."
        ) from error
