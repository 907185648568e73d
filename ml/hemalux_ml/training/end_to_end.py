"""A network trained by gradient descent, then tested once, frozen, on people set aside before."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hemalux_domain.errors import InputError
from hemalux_domain.progress import Progress
from hemalux_ml.recipes import Recipe
from hemalux_ml.runtime import Network
from hemalux_ml.training.evidence import frozen
from hemalux_ml.training.experiment import UNKNOWN, Experiment, Indices, Round
from hemalux_ml.training.fit import Fit
from hemalux_ml.training.graphs import with_head
from hemalux_ml.training.kernel_head import Landmarks
from hemalux_ml.training.networks import Classifier, Measurer, to_onnx

_SHARE_SET_ASIDE = 0.3
_LANDMARKS = 300  # they only judge novelty here
_BATCH = 32
_LEARNING_RATE = 3e-3


def fit_end_to_end(
    experiment: Experiment,
    recipe: Recipe,
    weights: Path | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    aside = experiment.folds < math.ceil(_SHARE_SET_ASIDE * (experiment.folds.max() + 1))
    tested, taught = np.flatnonzero(aside), np.flatnonzero(~aside)
    if len(taught) < 2:
        raise InputError(f"The recipe '{recipe.name}' needs more people. Collect at least ten.")

    torch.manual_seed(rng.integers(2**31))
    module = Classifier(Measurer(recipe, weights), experiment.truths[-1].columns.stop)
    _teach(module, experiment, taught, recipe.epochs, rng, progress)
    progress("Exporting the network", 0.0)
    exported = to_onnx(module, "features", "scores")
    one_each = experiment.frames[experiment.scored_frames]
    (features,) = Network(exported).run(one_each[taught], "features")
    network = with_head(exported, Landmarks.among(features, _LANDMARKS), None)

    scores, novelty = Network(network).run(one_each[tested], "scores", "novelty")
    parts = rng.permutation(len(tested)) % 5
    rounds = tuple(
        Round(tested[own], scores[own], novelty[own], tested[~own], scores[~own])
        for own in (parts == part for part in np.unique(parts))
    )
    return Fit(network, rounds, tested, frozen(scores))


def _teach(
    module: Classifier,
    experiment: Experiment,
    people: Indices,
    epochs: int,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    """In each epoch every person shows one of their frames, so all people weigh the same."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    module.to(device).train()
    # Batches of nearly equal size: batch normalisation fails on a last batch of one.
    batches = math.ceil(len(people) / _BATCH)
    optimiser = torch.optim.AdamW(module.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
    for epoch in range(epochs):
        for step, batch in enumerate(np.array_split(rng.permutation(people), batches)):
            progress("Training the network", (epoch + step / batches) / epochs)
            shown = experiment.starts[batch] + rng.integers(experiment.counts[batch])
            _, scores = module(torch.from_numpy(experiment.frames[shown]).to(device))
            optimiser.zero_grad()
            _loss(scores, experiment, batch).backward()
            optimiser.step()
            schedule.step()


def _loss(scores: Tensor, experiment: Experiment, people: Indices) -> Tensor:
    losses = [
        nn.functional.cross_entropy(
            scores[:, truth.columns],
            torch.from_numpy(truth.of[people]).to(scores.device),
            ignore_index=UNKNOWN,
            reduction="sum",
        )
        for truth in experiment.truths
    ]
    return torch.stack(losses).sum() / len(people)
