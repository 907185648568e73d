"""Gradient descent."""

import math
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hemalux_domain.images import Pixels
from hemalux_domain.progress import Progress
from hemalux_ml.recipes.gel import PAPER_EPOCHS
from hemalux_ml.recipes.recipe import Backbone, Descent, Schedule
from hemalux_ml.training.experiment import UNKNOWN, Indices
from hemalux_ml.training.fit import Epoch
from hemalux_ml.training.lesson import Lesson
from hemalux_ml.training.networks.classifier import Classifier
from hemalux_ml.training.networks.devices import device, low_precision, seed_from

_AT_ONCE = 64
_MOST_WATCHED = 512


def new_classifier(
    lesson: Lesson, backbone: Backbone, weights: Path | None, rng: np.random.Generator
) -> Classifier:
    seed_from(rng)
    return Classifier(backbone, weights, lesson.frames.shape[1:], lesson.truths[-1].columns.stop)


def teach(
    module: Classifier,
    lesson: Lesson,
    plan: Descent,
    rng: np.random.Generator,
    progress: Progress,
    watched: Lesson | None = None,
) -> tuple[Epoch, ...]:
    """In each epoch every pupil shows one of their frames, so all people weigh the same."""
    module.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    # Batches of nearly equal size: batch normalisation fails on a last batch of one.
    batches = math.ceil(len(lesson) / plan.batch)
    optimiser = torch.optim.Adam(module.parameters(), weight_decay=plan.weight_decay, fused=True)
    history, one_each = [], lesson.one_each
    for epoch in range(plan.epochs):
        module.train()
        totals = torch.zeros(2, device=device())
        for step, batch in enumerate(np.array_split(rng.permutation(len(lesson)), batches)):
            optimiser.param_groups[0]["lr"] = learning_rate(plan, epoch + step / batches)
            optimiser.zero_grad()
            for part in np.array_split(batch, math.ceil(len(batch) / plan.at_once)):
                progress("Training the network", (epoch + step / batches) / plan.epochs)
                shown = lesson.starts[part] + rng.integers(lesson.counts[part])
                with low_precision() if plan.low_precision else nullcontext():
                    _, scores = module(torch.from_numpy(lesson.frames[shown]).to(device()))
                share = len(part) / len(batch)
                measures = share * _loss_and_accuracy(scores.float(), lesson, part, plan)
                measures[0].backward()
                totals += measures.detach() / batches
            optimiser.step()
        if watched is not None:
            _settle_normalisation(module, one_each[:: math.ceil(len(lesson) / (2 * _AT_ONCE))])
            some = np.arange(len(watched))[:_MOST_WATCHED]
            _, scores = run(module, watched.frames[watched.typical[some]])
            held_out = _loss_and_accuracy(scores, watched, some, plan)
            history.append(Epoch(*totals.tolist(), *held_out.tolist()))
    _settle_normalisation(module, one_each[rng.permutation(len(lesson))[:_MOST_WATCHED]])
    return tuple(history)


def learning_rate(plan: Descent, epochs_done: float) -> float:
    """A run shorter than the gel paper's goes through its steps sooner, and ends as low."""
    papers_epoch = epochs_done * max(1, PAPER_EPOCHS / plan.epochs)
    factors = {
        Schedule.CONSTANT: 1.0,
        Schedule.COSINE: (1 + math.cos(math.pi * epochs_done / plan.epochs)) / 2,
        Schedule.HALVE_EVERY_10: 0.5 ** (papers_epoch // 10),
        Schedule.TENTH_EVERY_50: 0.1 ** (papers_epoch // 50),
    }
    return plan.learning_rate * factors[plan.schedule]


def gce_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """The gel paper's loss, for each row: cross-entropy with minus the true logit as one more."""
    own = logits.gather(1, wanted.clamp(min=0)[:, None])
    return _cross_entropy(torch.cat([logits, -own], 1), wanted)


def run(module: Classifier, frames: Pixels) -> tuple[Tensor, Tensor]:
    """Features and scores, in evaluation mode."""
    module.eval()
    with torch.no_grad():
        parts = [module(batch.to(device())) for batch in torch.from_numpy(frames).split(_AT_ONCE)]
    return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])


def _settle_normalisation(module: Classifier, frames: Pixels) -> None:
    """After few steps the running statistics lag, and a net that learnt well evaluates badly."""
    batches = torch.tensor(frames, device=device()).tensor_split(math.ceil(len(frames) / _AT_ONCE))
    torch.optim.swa_utils.update_bn(batches, module)


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, wanted, ignore_index=UNKNOWN, reduction="none")


def _loss_and_accuracy(scores: Tensor, lesson: Lesson, pupils: Indices, plan: Descent) -> Tensor:
    """The loss is over every question, and the accuracy on the first."""
    answers = torch.from_numpy(lesson.answers[pupils]).to(scores.device)
    loss_of = gce_loss if plan.gce_loss else _cross_entropy
    columns = [truth.columns for truth in lesson.truths]
    losses = [
        loss_of(scores[:, own], wanted) for own, wanted in zip(columns, answers.T, strict=True)
    ]
    stranger = answers[:, 0] == UNKNOWN
    if scores.shape[1] > columns[-1].stop:  # the network also says whether it is a stranger
        strangeness = nn.functional.binary_cross_entropy_with_logits
        losses.append(strangeness(scores[:, -1], stranger.float(), reduction="none"))
    right = (scores[:, columns[0]].argmax(1) == answers[:, 0]).sum()
    return torch.stack([torch.stack(losses).sum(0).mean(), right / (~stranger).sum().clamp(min=1)])
