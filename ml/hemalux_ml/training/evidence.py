"""Has a model beaten guessing? Labels are shuffled between comparable people to find out.

Shuffling only within a day, a station and a sex means that a model gets no credit for telling
those apart. Age is regressed out of the features and of the labels, for the same reason.
"""

from collections.abc import Callable

import numpy as np

from hemalux_domain.model_card import Evidence
from hemalux_ml.runtime import Floats
from hemalux_ml.training.experiment import UNKNOWN, Experiment, Indices, Truth
from hemalux_ml.training.kernel_head import Landmarks, solve

SHUFFLES = 999
SIGNIFICANCE = 0.001

Scorer = Callable[[Floats, Truth], Floats]
"""Held-out scores, given centred labels. Both are people × shuffles × classes."""

_NUMBERS_AT_ONCE = 8_000_000


def refitting(features: Floats, folds: Indices, ages: Floats) -> Scorer:
    """Refits the kernel head in every fold for every shuffle, from a row of features a person.

    Shuffling against fixed out-of-fold predictions would pass several times too often.
    """
    features = _age_remover(ages)(features).astype(np.float32)
    maps = []
    for fold in np.unique(folds):
        held = folds == fold
        landmarks = Landmarks.among(features[~held])
        taught = landmarks.kernel(features[~held])
        system = taught.T @ taught + landmarks.penalty(len(folds))
        reach = solve(system, landmarks.kernel(features[held]).T).T
        maps.append((held, reach, taught.T))

    def score(labels: Floats, truth: Truth) -> Floats:
        flat = labels.reshape(len(labels), -1)
        scores = np.empty_like(flat)
        for held, reach, taught in maps:
            scores[held] = np.linalg.multi_dot([reach, taught, flat[~held]])
        return scores.reshape(labels.shape)

    return score


def frozen(scores: Floats) -> Scorer:
    """For a network that is too slow to refit, and whose test people were set aside beforehand."""
    return lambda labels, truth: scores[:, None, truth.columns]


def find_evidence(
    experiment: Experiment, truth: Truth, people: Indices, score: Scorer, rng: np.random.Generator
) -> Evidence:
    classes = truth.of[people]
    blocks = np.where(classes == UNKNOWN, UNKNOWN, experiment.blocks[people])
    kinds = np.unique(np.column_stack([blocks, classes]), axis=0)[:, 0]
    comparable = int(np.isin(blocks, kinds[1:][kinds[1:] == kinds[:-1]]).sum())
    if not comparable:
        return Evidence(found=False, p_value=1.0, shuffles=0, comparable_people=0)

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

    observed = statistics(np.arange(len(people))[:, None])[0]
    step = max(1, _NUMBERS_AT_ONCE // labels.size)
    by_chance = np.concatenate(
        [statistics(shuffled(min(step, SHUFFLES - done))) for done in range(0, SHUFFLES, step)]
    )
    as_good = int((by_chance >= observed - 1e-7 * (1 + abs(observed))).sum())  # ties count against
    p_value = (1 + as_good) / (1 + SHUFFLES)
    return Evidence(p_value <= SIGNIFICANCE, p_value, SHUFFLES, comparable)


def _age_remover(ages: Floats) -> Callable[[Floats], Floats]:
    """Takes from each column whatever a cubic in age explains, and its mean."""
    missing = np.isnan(ages)
    decades = np.where(missing, 0, (ages - 40) / 10)
    basis = np.column_stack([np.vander(decades, 4), missing])
    inverse = np.linalg.pinv(basis, rcond=1e-10)
    return lambda columns: columns - basis @ (inverse @ columns)
