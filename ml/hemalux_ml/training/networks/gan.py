"""A small class-conditional GAN, which a single core fits in well under a minute.

So few steps leave a plain GAN's images formless, or all alike. Here the generator must also redraw
each real frame from that frame's principal components, which gives it every kind of frame early.
New images come from random codes, spread as the codes of the wanted class are.
A class of only a few frames comes back as near-copies of them, so keep images as private as frames.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, l1_loss, softplus

from hemalux_domain.images import Pixels
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_ml.training.experiment import Indices
from hemalux_ml.training.networks.devices import device, seed_from

STEPS = 900

_BATCH = 16
_CODE = 24
_THUMBNAIL = (16, 8)
_WIDTHS = (16, 32, 48)  # at a half, a quarter and an eighth of the frame's size
_HIDDEN = 128
_LEAK = 0.2
_LEARNING_RATE = 2e-3
_BETAS = (0.5, 0.99)
_REDRAWING_WEIGHT = 40
_BORROWED_FRAMES = 2  # of everyone's spread, since a class of one frame has none of its own
_DRAWN_AT_ONCE = 256


def generate(
    frames: Pixels,
    classes: Indices,
    wanted: Indices,
    rng: np.random.Generator,
    progress: Progress = quietly,
    steps: int = STEPS,
) -> Pixels:
    """Fits on the frames, whose sides are multiples of 8, and draws one image a wanted class."""
    known, numbers = np.unique(classes, return_inverse=True)
    if not np.isin(wanted, known).all():
        raise ValueError("The GAN can only draw a class that it has frames of.")
    if not len(wanted):
        return frames[:0]
    seed_from(rng)
    codes = _Codes(frames, numbers)
    generator = _fit(frames, numbers, codes, rng, progress, steps)
    asked = np.searchsorted(known, wanted)
    parts = np.split(asked, range(_DRAWN_AT_ONCE, len(asked), _DRAWN_AT_ONCE))
    with torch.no_grad():
        drawn = [_pixels(generator(codes.draw(part, rng), _on_device(part))) for part in parts]
    return np.concatenate(drawn)


class _Codes:
    """Each frame's principal components, and a normal distribution of them for each class."""

    def __init__(self, frames: Pixels, classes: Indices) -> None:
        parts = np.split(frames, range(_DRAWN_AT_ONCE, len(frames), _DRAWN_AT_ONCE))
        small = torch.cat([adaptive_avg_pool2d(_images(part).cpu(), _THUMBNAIL) for part in parts])
        rows = small.flatten(1).double().numpy()
        rows -= rows.mean(axis=0)
        codes = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -_CODE:]
        self.real = codes / max(codes.std(), 1e-6)
        members = [self.real[classes == number] for number in range(classes.max() + 1)]
        self.means = np.array([own.mean(axis=0) for own in members])
        offsets = [own - mean for own, mean in zip(members, self.means, strict=True)]
        borrowed = _BORROWED_FRAMES * np.cov(self.real.T, bias=True) + 1e-6 * np.eye(_CODE)
        self.spreads = np.linalg.cholesky(
            [(own.T @ own + borrowed) / (len(own) + _BORROWED_FRAMES) for own in offsets]
        )

    def draw(self, classes: Indices, rng: np.random.Generator) -> Tensor:
        noise = rng.standard_normal((len(classes), _CODE, 1))
        return _on_device(np.float32(self.means[classes] + (self.spreads[classes] @ noise)[..., 0]))


def _leaky() -> nn.Module:
    return nn.LeakyReLU(_LEAK, inplace=True)


def _doubling(before: int, after: int) -> nn.Module:
    """It starts as a bilinear enlargement: from random weights, a chequered pattern lingers."""
    layer = nn.ConvTranspose2d(before, after, 4, 2, 1)
    tent = torch.tensor([0.25, 0.75, 0.75, 0.25])
    with torch.no_grad():
        layer.weight.copy_(torch.randn(before, after, 1, 1) / before**0.5 * tent.outer(tent))
    return layer


class _Generator(nn.Module):
    def __init__(self, classes: int, height: int, width: int) -> None:
        super().__init__()
        fine, middle, coarse = _WIDTHS
        self.of_class = nn.Embedding(classes, _CODE)
        self.sketch = nn.Sequential(
            nn.Linear(2 * _CODE, _HIDDEN),
            _leaky(),
            nn.Linear(_HIDDEN, _HIDDEN),
            _leaky(),
            nn.Linear(_HIDDEN, coarse * (height // 8) * (width // 8)),
            _leaky(),
            nn.Unflatten(1, (height // 8, width // 8, coarse)),
        )
        self.enlarge = nn.Sequential(
            _doubling(coarse, middle),
            _leaky(),
            _doubling(middle, fine),
            _leaky(),
            _doubling(fine, 3),
        )

    def forward(self, codes: Tensor, classes: Tensor) -> Tensor:
        sketch = self.sketch(torch.cat([codes, self.of_class(classes)], 1))
        return self.enlarge(sketch.permute(0, 3, 1, 2))


class _Discriminator(nn.Module):
    """Scores how real an image looks, and how like its class."""

    def __init__(self, classes: int, height: int, width: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in zip((3, *_WIDTHS), _WIDTHS, strict=False):
            layers += [nn.Conv2d(before, after, 4, 2, 1), _leaky()]
        cells = _WIDTHS[-1] * (height // 8) * (width // 8)
        self.body = nn.Sequential(*layers, nn.Flatten(), nn.Linear(cells, _HIDDEN // 2), _leaky())
        self.scores = nn.Linear(_HIDDEN // 2, 1 + classes)

    def forward(self, images: Tensor, classes: Tensor) -> Tensor:
        scores = self.scores(self.body(images))
        return scores[:, 0] + scores.gather(1, 1 + classes[:, None])[:, 0]


def _fit(
    frames: Pixels,
    classes: Indices,
    codes: _Codes,
    rng: np.random.Generator,
    progress: Progress,
    steps: int,
) -> nn.Module:
    shape = (len(codes.means), *frames.shape[1:3])
    generator, discriminator = _Generator(*shape).to(device()), _Discriminator(*shape).to(device())
    drawing, judging = (
        torch.optim.Adam(net.parameters(), _LEARNING_RATE, _BETAS, fused=True)
        for net in (generator, discriminator)
    )
    schedules = [
        torch.optim.lr_scheduler.CosineAnnealingLR(each, steps) for each in (drawing, judging)
    ]
    # Every class is shown equally often: the rare ones are what a GAN is wanted for.
    chances = 1 / np.bincount(classes)[classes] / len(codes.means)
    for _ in tracked(range(steps), "Training the GAN", progress):
        batch = rng.choice(len(frames), _BATCH, p=chances)
        real, labels = _images(frames[batch]), _on_device(classes[batch])
        both = torch.cat(
            [_on_device(np.float32(codes.real[batch])), codes.draw(classes[batch], rng)]
        )
        redrawn, new = generator(both, labels.repeat(2)).chunk(2)
        as_real, as_new = discriminator(real, labels), discriminator(new, labels)
        unconvincing = softplus(-as_new).mean() + _REDRAWING_WEIGHT * l1_loss(redrawn, real)
        mistaken = softplus(-as_real).mean() + softplus(as_new).mean()
        unconvincing.backward(inputs=list(generator.parameters()), retain_graph=True)
        mistaken.backward(inputs=list(discriminator.parameters()))
        for optimiser, schedule in zip((drawing, judging), schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return generator


def _on_device(values: ArrayLike) -> Tensor:
    return torch.tensor(values, device=device())


def _images(frames: Pixels) -> Tensor:
    """From -1 to 1. Channels stay last in memory, where a CPU's convolutions are fastest."""
    return _on_device(frames).permute(0, 3, 1, 2) / 127.5 - 1


def _pixels(images: Tensor) -> Pixels:
    return (images.permute(0, 2, 3, 1) * 127.5 + 127.5).round().clamp(0, 255).byte().cpu().numpy()
