"""Training the network that spots upright wells in a strip, from cards whose wells are known."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from hemalux_domain.images import Pixels
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_ml.gel.strip import CELL_PX, Strip
from hemalux_ml.training.networks.devices import device, low_precision, seed_from
from hemalux_ml.training.networks.layers import convolution
from hemalux_ml.training.networks.onnx_export import to_onnx

_BATCH = 16
_STRIP_PX = (192, 144)
_ON_THE_TIP_PX, _NEAR_THE_TIP_PX = 6.5, 11.0
_SHARE_NOT_UPRIGHT = 0.25


@dataclass(frozen=True, eq=False)
class MarkedCard:
    """Places are x + iy."""

    pixels: Pixels
    surfaces: np.ndarray
    tips: np.ndarray


class Spotter(nn.Module):
    """Six maps: the logit that a tip is near; x and y from here to that tip, and from the tip to
    the gel's surface, in cells; and the log of how far off that last may be.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            convolution(3, 16, stride=2),
            convolution(16, 24, stride=2),
            convolution(24, 24),
            convolution(24, 48, stride=2),
        )
        reaches = ((1, 1), (2, 1), (4, 2), (2, 5), (1, 1))  # to the chamber, and the next well
        self.blocks = nn.ModuleList(convolution(48, 48, dilation=reach) for reach in reaches)
        self.head = nn.Conv2d(48, 6, 1)
        self.usual = nn.Buffer(torch.tensor([-4.0, 0, 0, 0, -4, -1]).view(1, 6, 1, 1))

    def forward(self, strips: Tensor) -> Tensor:
        logs = torch.log(strips.permute(0, 3, 1, 2).float() + 12)
        x = self.stem(3 * (logs - logs.mean((2, 3), keepdim=True)))
        for block in self.blocks:
            x = x + block(x)
        maps: Tensor = self.head(x).float() + self.usual
        return maps


def train_spotter(
    cards: Sequence[MarkedCard], steps: int, rng: np.random.Generator, progress: Progress = quietly
) -> bytes:
    seed_from(rng)
    spotter = Spotter().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(spotter.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.1)
    for _ in tracked(range(steps), "Training the well spotter", progress):
        examples = [_example(cards[index], rng) for index in rng.integers(len(cards), size=_BATCH)]
        strips, wanted = (
            torch.from_numpy(np.stack(e)).to(device()) for e in zip(*examples, strict=True)
        )
        with low_precision():
            maps = spotter(strips)
        optimiser.zero_grad()
        _loss(maps, wanted).backward()
        optimiser.step()
        schedule.step()
    return to_onnx(spotter, strips.shape[1:], "maps", any_size=True)


def _example(card: MarkedCard, rng: np.random.Generator) -> tuple[Pixels, np.ndarray]:
    """A strip that is only roughly on the row, and for each cell the way to the nearest well."""
    step = (card.tips[-1] - card.tips[0]) / (len(card.tips) - 1)
    centre = rng.choice(card.tips) + step * complex(rng.normal(0, 0.8), rng.uniform(-1.5, 0.3))
    upright = rng.random() >= _SHARE_NOT_UPRIGHT
    turn = rng.normal(0, 0.08) + (0 if upright else rng.choice([np.pi, np.pi, rng.uniform(1, 5)]))
    strip = Strip(centre, step * cmath.rect(np.exp(rng.normal(0, 0.11)), turn), *_STRIP_PX)

    pixels = strip.cut(_cut_close(card, abs(step), rng))
    tips, surfaces = strip.in_strip(card.tips), strip.in_strip(card.surfaces)
    if rng.random() < 0.5:
        pixels = pixels[:, ::-1]
        tips, surfaces = (strip.width_px - 1 - each.conj() for each in (tips, surfaces))

    to_tips = tips - strip.cells()[..., None]
    nearest = np.abs(to_tips).argmin(axis=-1)
    to_tip, rise = tips[nearest] - strip.cells(), (surfaces - tips)[nearest]
    distance = np.abs(to_tip) if upright else np.full(nearest.shape, np.inf)
    ways = np.stack([to_tip.real, to_tip.imag, rise.real, rise.imag]) / CELL_PX
    return pixels, np.concatenate([distance[None], ways], dtype=np.float32)


def _cut_close(card: MarkedCard, pitch_px: float, rng: np.random.Generator) -> Pixels:
    """Many photos end just beside the wells, in a smear or in a black or white corner."""
    top = int(max(0, card.surfaces.imag.min() - pitch_px * rng.uniform(0.5, 4)))
    left = int(max(0, card.tips.real.min() - pitch_px * rng.uniform(0.2, 2)))
    kept, margins = card.pixels[top:, left:], ((top, 0), (left, 0), (0, 0))
    if rng.random() < 0.5:
        return np.pad(kept, margins, "edge")
    return np.pad(kept, margins, constant_values=np.clip(rng.integers(-200, 456), 0, 255))


def _loss(maps: Tensor, wanted: Tensor) -> Tensor:
    on, near = wanted[:, 0] < _ON_THE_TIP_PX, wanted[:, 0] < _NEAR_THE_TIP_PX
    spotting = nn.functional.binary_cross_entropy_with_logits(
        maps[:, 0], on.float(), (on | ~near).float(), reduction="sum"
    )
    errors, log_doubt = (maps[:, 1:5] - wanted[:, 1:]).abs(), maps[:, 5]
    placing = 3 * errors[:, :3].sum(1) + errors[:, 3] * torch.exp(-log_doubt) / 2 + log_doubt / 2
    return (spotting + (placing * near).sum() / 3) / len(maps)
