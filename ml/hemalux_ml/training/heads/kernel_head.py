"""The default head: kernel ridge on every frame, with its settings chosen inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hemalux_domain.progress import Progress, quietly
from hemalux_ml.runtime import Floats
from hemalux_ml.training.cores import side_by_side
from hemalux_ml.training.experiment import Experiment, Indices
from hemalux_ml.training.fit import Round
from hemalux_ml.training.heads.kernel import MAX_LANDMARKS, Landmarks

PENALTIES = (0.08, 2.5, 25.0)
"""The first is a floor. With less, the shipped head is surer than its folds were."""

_PEOPLE_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Features:
    frames: Floats
    """A row for each of the experiment's frames."""
    augmented: Floats | None = None
    """People × altered copies × features. They are taught with, and never scored."""
    emphasis: Floats | None = None


@dataclass(frozen=True)
class Setting:
    penalty: float
    augmented: bool


@dataclass(frozen=True, eq=False)
class Head:
    landmarks: Landmarks
    weights: Floats
    setting: Setting
    rounds: tuple[Round, ...]
    """Each with the setting that its own training people chose."""
    final_scores: Floats


def fit_head(
    experiment: Experiment,
    features: Features,
    held_out: Sequence[Indices],
    progress: Progress = quietly,
) -> Head:
    """Tests on each set of `held_out` people in turn, then fits on everyone."""
    variants = (False,) if features.augmented is None else (False, True)
    settings = [Setting(penalty, augmented) for augmented in variants for penalty in PENALTIES]

    def test(held: Indices) -> tuple[Round, list[float], list[Floats]]:
        parts = experiment.inner_folds(experiment.without(held))
        sums, taught = _Sums(experiment, features, parts), np.concatenate(parts)
        inner = [np.vstack(sums.inner_scores(setting)) for setting in settings]
        merits = [_merit(experiment, taught, scores) for scores in inner]
        best = int(np.argmax(merits))
        one_each = features.frames[experiment.scored_frames[held]]
        kernel, novelty = sums.landmarks.kernel(one_each), sums.landmarks.novelty(one_each)
        outer: list[Floats] = [kernel @ sums.weights(setting) for setting in settings]
        return Round(held, outer[best], novelty, taught, inner[best]), merits, outer

    tests = side_by_side(test, held_out, "Testing on unseen people", progress)
    best = int(np.sum([merits for _, merits, _ in tests], axis=0).argmax())
    sums = _Sums(experiment, features, [experiment.everyone])
    return Head(
        landmarks=sums.landmarks,
        weights=sums.weights(settings[best]),
        setting=settings[best],
        rounds=tuple(each for each, _, _ in tests),
        final_scores=np.vstack([outer[best] for _, _, outer in tests]),
    )


def _merit(experiment: Experiment, people: Indices, scores: Floats) -> float:
    """The share of each question's variance that is explained, so rare classes count as much.

    It ignores the scores' scale, which calibration sets later.
    """
    merit = 0.0
    for truth in experiment.truths:
        own, labels = scores[:, truth.columns].ravel(), truth.centred(people).ravel()
        merit += max(0.0, float(own @ labels)) ** 2 / float(1e-12 + (own @ own) * (labels @ labels))
    return merit


class _Sums:
    """The normal equations of some people, part by part, so that a part is left out by subtracting.

    Every frame takes part, and every person weighs one.
    """

    def __init__(self, experiment: Experiment, features: Features, parts: list[Indices]) -> None:
        self._experiment, self._parts = experiment, parts
        one_each = [features.frames[experiment.scored_frames[part]] for part in parts]
        few = np.concatenate(parts)[:MAX_LANDMARKS]
        others = np.setdiff1d(experiment.frames_of(few), experiment.scored_frames)
        spares = features.frames[others] if len(few) < MAX_LANDMARKS else None
        self.landmarks = Landmarks.among(np.vstack(one_each), features.emphasis, spares=spares)
        self._kernels = [self.landmarks.kernel(rows) for rows in one_each]
        plain = [self._of_frames(features.frames, part) for part in parts]
        self._sums = {False: plain}
        if features.augmented is not None:
            altered = [self._of_copies(features.augmented[part]) for part in parts]
            self._sums[True] = [
                ((gram + other_gram) / 2, (means + other_means) / 2)
                for (gram, means), (other_gram, other_means) in zip(plain, altered, strict=True)
            ]
        self._totals = {key: sum(gram for gram, _ in sums) for key, sums in self._sums.items()}

    def weights(self, setting: Setting, leaving_out: int | None = None) -> Floats:
        sums, gram = self._sums[setting.augmented], np.asarray(self._totals[setting.augmented])
        kept = [index for index in range(len(sums)) if index != leaving_out]
        if not kept:
            return np.zeros((len(gram), self._experiment.truths[-1].columns.stop))
        if leaving_out is not None:
            gram = gram - sums[leaving_out][0]
        labels = self._experiment.centred_truth(np.concatenate([self._parts[i] for i in kept]))
        right = np.vstack([sums[index][1] for index in kept]).T @ labels
        return self.landmarks.solve(gram, setting.penalty, right)

    def inner_scores(self, setting: Setting) -> list[Floats]:
        return [kernel @ self.weights(setting, part) for part, kernel in enumerate(self._kernels)]

    def _of_frames(self, features: Floats, people: Indices) -> tuple[Floats, Floats]:
        gram, means = np.zeros((len(self.landmarks.points),) * 2), []
        for start in range(0, len(people), _PEOPLE_AT_ONCE):
            some = people[start : start + _PEOPLE_AT_ONCE]
            counts = self._experiment.counts[some]
            kernel = self.landmarks.kernel(features[self._experiment.frames_of(some)])
            means.append(np.add.reduceat(kernel, np.cumsum(counts) - counts) / counts[:, None])
            kernel /= np.sqrt(np.repeat(counts, counts))[:, None]
            gram += kernel.T @ kernel
        return gram, np.vstack(means)

    def _of_copies(self, features: Floats) -> tuple[Floats, Floats]:
        people, copies, width = features.shape
        kernel = self.landmarks.kernel(features.reshape(-1, width))
        return kernel.T @ kernel / copies, kernel.reshape(people, copies, -1).mean(axis=1)
