"""Has a model beaten guessing? Labels are shuffled between comparable people to find out.

Shuffling only within a day, a station, a rig and a sex means that a model gets no credit for
telling those apart. Age is regressed out of the features and of the labels, for the same reason.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hemalux_domain.model_card import Evidence
from hemalux_ml.runtime import Floats
from hemalux_ml.training.cores import side_by_side
from hemalux_ml.training.experiment import UNKNOWN, Experiment, Indices, Truth
from hemalux_ml.training.fit import Smoother, smooth

SHUFFLES = 999
SIGNIFICANCE = 0.001

Scorer = Callable[[Floats, Truth], Floats]
"""Held-out scores, given centred labels. Both are people × shuffles × classes."""

_BATCHES = 8


@dataclass(frozen=True, eq=False)
class Shuffling:
    """How well held-out scores agreed with the true labels, and with each shuffle of them."""

    evidence: Evidence
    observed: float
    by_chance: Floats


def refitting(smoother: Smoother, features: Floats, folds: Indices, ages: Floats) -> Scorer:
    """Refits the head in every fold for every shuffle, from a row of features a person.

    Shuffling against fixed out-of-fold predictions would pass several times too often.
    """
    features = _age_remover(ages)(features).astype(np.float32)
    splits = [folds == fold for fold in np.unique(folds) if (folds != fold).any()]
    heads = side_by_side(lambda held: (held, smoother(features[~held], features[held])), splits)

    def score(labels: Floats, truth: Truth) -> Floats:
        flat = labels.reshape(len(labels), -1)
        scores = np.zeros_like(flat)
        for held, head in heads:
            scores[held] = smooth(head, flat[~held])
        return scores.reshape(labels.shape)

    return score


def frozen(scores: Floats) -> Scorer:
    """For a network that is too slow to refit, and whose test people were set aside beforehand."""
    return lambda labels, truth: scores[:, None, truth.columns]


def find_evidence(
    experiment: Experiment, truth: Truth, people: Indices, score: Scorer, rng: np.random.Generator
) -> Shuffling:
    classes = truth.of[people]
    blocks = np.where(classes == UNKNOWN, UNKNOWN, experiment.blocks[people])
    kinds = np.unique(np.column_stack([blocks, classes]), axis=0)[:, 0]
    comparable = int(np.isin(blocks, kinds[1:][kinds[1:] == kinds[:-1]]).sum())
    if not comparable:
        return Shuffling(Evidence(False, 1.0, shuffles=0, comparable_people=0), 0.0, np.zeros(0))

    labels, without_age = truth.centred(people), _age_remover(experiment.ages[people])
    in_blocks = np.argsort(blocks, kind="stable")

    def statistics(orders: Indices) -> Floats:
        given = labels[orders]
        given = without_age(given.reshape(len(people), -1)).reshape(given.shape)
        return (given * score(given, truth)).sum(axis=(0, 2))

    def shuffled(count: int) -> Indices:
        orders = np.empty((len(people), count), int)
        orders[in_blocks] = np.argsort(blocks + rng.random((count, len(people))), axis=1).T
        return orders

    observed = float(statistics(np.arange(len(people))[:, None])[0])
    batches = np.array_split(shuffled(SHUFFLES), _BATCHES, axis=1)
    by_chance = np.concatenate(side_by_side(statistics, batches))
    as_good = int((by_chance >= observed - 1e-7 * (1 + abs(observed))).sum())  # ties count against
    p_value = (1 + as_good) / (1 + SHUFFLES)
    evidence = Evidence(p_value <= SIGNIFICANCE, p_value, SHUFFLES, comparable)
    return Shuffling(evidence, observed, by_chance)


def _age_remover(ages: Floats) -> Callable[[Floats], Floats]:
    """Takes from each column whatever a cubic in age explains, and its mean."""
    missing = np.isnan(ages)
    decades = np.where(missing, 0, (ages - 40) / 10)
    basis = np.column_stack([np.vander(decades, 4), missing])
    inverse = np.linalg.pinv(basis, rcond=1e-10)
    return lambda columns: columns - basis @ (inverse @ columns)
