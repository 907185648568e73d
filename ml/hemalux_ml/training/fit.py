"""What any recipe hands back to be judged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hemalux_domain.images import Pixels
from hemalux_ml.runtime import Floats
from hemalux_ml.training.experiment import Indices

Smoother = Callable[[Floats, Floats], list[Floats]]
"""A head whose scores are linear in the labels, and so can be refitted at almost no cost.

It takes the features of the taught and of the held-out people. It gives matrices whose product
with the taught people's labels is the held-out scores.
"""


@dataclass(frozen=True, eq=False)
class Round:
    """Scores for some people, from a model that never saw them."""

    people: Indices
    scores: Floats
    novelty: Floats
    calibration_people: Indices
    calibration_scores: Floats
    """Held-out scores of other people. `people` played no part in making these either."""


@dataclass(frozen=True)
class Epoch:
    loss: float
    accuracy: float
    held_out_loss: float
    held_out_accuracy: float
    """Only watched. Nothing is stopped or chosen by it."""


@dataclass(frozen=True, eq=False)
class Generated:
    """A GAN's images, which are taught with and never scored, and what came of teaching them."""

    images: Pixels
    answers: Indices
    rounds_without: tuple[Round, ...]
    """The same test of the same recipe, taught without them. Nothing is chosen by it."""


@dataclass(frozen=True, eq=False)
class Fit:
    network: bytes
    """ONNX, from the model's input to `scores` and `novelty`."""
    rounds: tuple[Round, ...]
    final_scores: Floats
    """Held-out scores with the shipped head's own settings, for its calibration."""
    refit: tuple[Smoother, Floats] | None = None
    """A head and everyone's features. Without them, the rounds are one frozen test."""
    epochs: tuple[Epoch, ...] = ()
    choices: tuple[str, ...] = ()
    """What was tried inside the training folds, and how it came out."""
    generated: Generated | None = None
    familiar_within: float | None = None
    """Where the network's novelty has a scale of its own."""

    @property
    def tested(self) -> Indices:
        return np.concatenate([each.people for each in self.rounds])


def smooth(matrices: list[Floats], labels: Floats) -> Floats:
    return np.linalg.multi_dot([*matrices, labels])
