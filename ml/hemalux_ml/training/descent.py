"""Gradient descent, on a GPU where there is one."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hemalux_domain.images import Pixels
from hemalux_domain.progress import Progress
from hemalux_ml.recipes import Body, Recipe
from hemalux_ml.training.experiment import UNKNOWN, Experiment, Indices
from hemalux_ml.training.fit import Epoch
from hemalux_ml.training.networks import Classifier, make_body

_BATCH = 32
_MOST_WATCHED = 512


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def new_classifier(
    experiment: Experiment, recipe: Recipe, weights: Path | None, rng: np.random.Generator
) -> Classifier:
    torch.manual_seed(rng.integers(2**31))
    torch.backends.cudnn.deterministic = True
    classes = experiment.truths[-1].columns.stop
    return Classifier(make_body(recipe, weights), classes, normalised=recipe.body is Body.STAGES)


def teach(
    module: Classifier,
    experiment: Experiment,
    people: Indices,
    epochs: int,
    learning_rate: float,
    anneal: bool,
    rng: np.random.Generator,
    progress: Progress,
    watched: Indices | None = None,
) -> tuple[Epoch, ...]:
    """In each epoch every person shows one of their frames, so all people weigh the same."""
    module.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    # Batches of nearly equal size: batch normalisation fails on a last batch of one.
    batches = math.ceil(len(people) / _BATCH)
    optimiser = torch.optim.Adam(module.parameters(), learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
    history, one_each = [], experiment.frames[experiment.scored_frames[people]]
    for epoch in range(epochs):
        module.train()
        totals = torch.zeros(2, device=device())
        for step, batch in enumerate(np.array_split(rng.permutation(people), batches)):
            progress("Training the network", (epoch + step / batches) / epochs)
            shown = experiment.starts[batch] + rng.integers(experiment.counts[batch])
            _, scores = module(torch.from_numpy(experiment.frames[shown]).to(device()))
            measures = _loss_and_accuracy(scores, experiment, batch)
            optimiser.zero_grad()
            measures[0].backward()
            optimiser.step()
            if anneal:
                schedule.step()
            totals += measures.detach() / batches
        if watched is not None:
            _settle_normalisation(module, one_each[:: math.ceil(len(people) / (4 * _BATCH))])
            some = watched[:_MOST_WATCHED]
            _, scores = run(module, experiment.frames[experiment.scored_frames[some]])
            held_out = _loss_and_accuracy(scores, experiment, some)
            history.append(Epoch(*totals.tolist(), *held_out.tolist()))
    _settle_normalisation(module, rng.permutation(one_each)[:_MOST_WATCHED])
    return tuple(history)


def run(module: Classifier, frames: Pixels) -> tuple[Tensor, Tensor]:
    """Features and scores, in evaluation mode."""
    module.eval()
    with torch.no_grad():
        parts = [module(batch.to(device())) for batch in torch.from_numpy(frames).split(2 * _BATCH)]
    return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])


def _settle_normalisation(module: Classifier, frames: Pixels) -> None:
    """After few steps the running statistics lag, and a net that learnt well evaluates badly."""
    batches = torch.tensor(frames, device=device()).tensor_split(
        math.ceil(len(frames) / (2 * _BATCH))
    )
    torch.optim.swa_utils.update_bn(batches, module)


def _loss_and_accuracy(scores: Tensor, experiment: Experiment, people: Indices) -> Tensor:
    """The loss is over every question, and the accuracy on the first."""
    losses, rights = [], []
    for truth in experiment.truths:
        own, wanted = scores[:, truth.columns], torch.from_numpy(truth.of[people]).to(scores.device)
        losses.append(
            nn.functional.cross_entropy(own, wanted, ignore_index=UNKNOWN, reduction="sum")
        )
        rights.append((own.argmax(1) == wanted).sum())
    return torch.stack([torch.stack(losses).sum(), rights[0]]) / len(people)
