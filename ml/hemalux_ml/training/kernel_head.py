"""A kernel ridge head on a frozen network's features.

Its scores are linear in the labels, so it can be refitted for a thousand shuffles at almost no
cost. The kernel is taken against a bounded set of landmark frames, so the cost grows in step with
the number of people.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from hemalux_ml.runtime import Floats
from hemalux_ml.training.experiment import Experiment, Indices, Round

MAX_LANDMARKS = 800
SHARPNESS = 0.5
"""The RBF kernel is exp(-SHARPNESS × the mean squared difference of standardised features)."""

_PENALTY_FLOOR = 0.1
_PENALTY_PER_PERSON = 1 / 5000
_JITTER = 1e-4  # near-identical landmarks would otherwise get huge weights that cancel
_PEOPLE_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Training frames that any other frame is measured against."""

    centre: Floats
    scale: Floats
    points: Floats

    @classmethod
    def among(cls, features: Floats, most: int = MAX_LANDMARKS) -> "Landmarks":
        """From one row of features for each training person."""
        spread = features.std(axis=0)
        # A channel that never fires in training must not dominate when it flickers later.
        floor = 0.05 * np.median(spread) + 1e-4
        scale = 1 / ((spread + floor) * np.float32(np.sqrt(features.shape[1])))
        centre = features.mean(axis=0)
        picks = np.linspace(0, len(features) - 1, min(len(features), most)).astype(int)
        return cls(centre, scale, (features[picks] - centre) * scale)

    def distances(self, features: Floats) -> Floats:
        return self._squared_distances((features - self.centre) * self.scale)

    def kernel(self, features: Floats) -> Floats:
        return np.exp(-SHARPNESS * self.distances(features)).astype(float)

    def novelty(self, features: Floats) -> Floats:
        return self.distances(features).min(axis=1)

    def penalty(self, people: int) -> Floats:
        """Depends on the cohort's size alone: the folds and the shipped head share it."""
        among = np.exp(-SHARPNESS * self._squared_distances(self.points.astype(float)))
        weight = max(_PENALTY_FLOOR, _PENALTY_PER_PERSON * people)
        return weight * among + _JITTER * np.eye(len(among))

    def _squared_distances(self, rows: Floats) -> Floats:
        points = self.points.astype(rows.dtype, copy=False)
        squares: Floats = rows @ (-2 * points.T)
        squares += np.square(rows).sum(axis=1, keepdims=True)
        squares += np.square(points).sum(axis=1)
        return squares


@dataclass(frozen=True, eq=False)
class KernelHead:
    landmarks: Landmarks
    weights: Floats

    def scores(self, features: Floats) -> Floats:
        return self.landmarks.kernel(features) @ self.weights


def fit_head(experiment: Experiment, features: Floats) -> KernelHead:
    """On everyone. `features` has a row for each of the experiment's frames."""
    everyone = experiment.everyone
    landmarks = Landmarks.among(features[experiment.scored_frames])
    gram, means = _sums(experiment, features, landmarks, everyone)
    system = gram + landmarks.penalty(len(everyone))
    return KernelHead(landmarks, solve(system, means.T @ experiment.centred_truth(everyone)))


def cross_validate(experiment: Experiment, features: Floats) -> Iterator[Round]:
    """A round for each fold, with a cross-validation inside it for the calibration."""
    for fold in np.unique(experiment.folds):
        yield _round(experiment, features, fold)


def _round(experiment: Experiment, features: Floats, fold: int) -> Round:
    folds, one_each = experiment.folds, features[experiment.scored_frames]
    held, taught = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
    landmarks = Landmarks.among(one_each[taught])
    inner = {int(other): np.flatnonzero(folds == other) for other in np.unique(folds[taught])}
    grams, means = {}, np.zeros((len(folds), len(landmarks.points)))
    for other, people in inner.items():
        grams[other], means[people] = _sums(experiment, features, landmarks, people)
    system = sum(grams.values(), landmarks.penalty(len(folds)))

    def scores(of: Indices, system: Floats, by: Indices) -> Floats:
        weights = solve(system, means[by].T @ experiment.centred_truth(by))
        return KernelHead(landmarks, weights).scores(one_each[of])

    return Round(
        people=held,
        scores=scores(held, system, taught),
        novelty=landmarks.novelty(one_each[held]),
        calibration_people=np.concatenate(list(inner.values())),
        calibration_scores=np.vstack(
            [
                scores(people, system - grams[other], taught[folds[taught] != other])
                for other, people in inner.items()
            ]
        ),
    )


def _sums(
    experiment: Experiment, features: Floats, landmarks: Landmarks, people: Indices
) -> tuple[Floats, Floats]:
    """The normal equations' two sides. Every frame takes part, and every person weighs one."""
    gram = np.zeros((len(landmarks.points),) * 2)
    means = []
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        some = people[start : start + _PEOPLE_AT_ONCE]
        counts = experiment.counts[some]
        kernel = landmarks.kernel(features[experiment.frames_of(some)])
        means.append(np.add.reduceat(kernel, np.cumsum(counts) - counts) / counts[:, None])
        kernel /= np.sqrt(np.repeat(counts, counts))[:, None]
        gram += kernel.T @ kernel
    return gram, np.vstack(means)


def solve(system: Floats, right: Floats) -> Floats:
    return linalg.cho_solve(linalg.cho_factor(system, check_finite=False), right)
