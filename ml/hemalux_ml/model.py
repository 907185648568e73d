"""From frames to a reading. This is where a prediction is given its status."""

from collections.abc import Sequence

import numpy as np

from hemalux_domain.errors import ModelError
from hemalux_domain.images import Pixels
from hemalux_domain.model_card import NAMING_PROBABILITY, Calibration, Target
from hemalux_domain.reading import Answer, Reading, Status
from hemalux_ml.model_file import ModelFile
from hemalux_ml.runtime import Floats, Network


class Model:
    def __init__(self, file: ModelFile) -> None:
        self.card = file.card
        self._network = Network(file.network)
        self._edges = np.cumsum([len(target.classes) for target in self.card.targets])

    def read(self, frames: Pixels, volts: float | None = None, *, simulated: bool) -> Reading:
        """One reading from all the frames of one finger."""
        scores, novelty = self._run(frames)
        return self._reading(scores, novelty, simulated)

    def read_each(self, frames: Pixels, simulated: Sequence[bool]) -> list[Reading]:
        """A reading for every frame, on its own."""
        rows = zip(*self._run(frames), simulated, strict=True)
        return [self._reading(scores[None], novelty[None], mark) for scores, novelty, mark in rows]

    def _run(self, frames: Pixels) -> list[Floats]:
        scores, novelty = self._network.run(frames, "scores", "novelty")
        if scores.shape != (len(frames), self._edges[-1]):
            raise ModelError("The model's network does not match its classes. Train it again.")
        return [scores, novelty]

    def _reading(self, scores: Floats, novelty: Floats, simulated: bool) -> Reading:
        simulated = simulated or self.card.simulated
        familiar = (novelty <= self.card.familiar_within) & np.isfinite(scores).all(axis=1)
        if familiar.mean() <= 0.5:
            return Reading((), simulated)
        # Averaging probabilities, not scores, is never surer than the surest single frame,
        # and single frames are what the naming rule was checked on.
        parts = np.split(scores[familiar], self._edges[:-1], axis=1)
        answers = tuple(
            _answer(target, calibrated(part, target.calibration).mean(axis=0))
            for target, part in zip(self.card.targets, parts, strict=True)
        )
        return Reading(answers, simulated)


def calibrated(scores: Floats, calibration: Calibration) -> Floats:
    logits = calibration.slope * scores + np.array(calibration.offsets)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _answer(target: Target, probabilities: Floats) -> Answer:
    ranked = np.argsort(-probabilities, kind="stable")
    if not target.evidence.found:
        status = Status.NO_EVIDENCE
    elif target.may_name and probabilities.max() >= NAMING_PROBABILITY:
        status = Status.NAMED
    else:
        status = Status.INCONCLUSIVE
    possible = probabilities >= np.array(target.rule_out_below)
    # "Still possible: B" would be a named group by another name.
    possible[ranked[: 1 if status is Status.NAMED else 2]] = True
    people = sum(target.people_by_class)
    return Answer(
        question=target.question,
        status=status,
        top=target.classes[ranked[0]],
        probabilities=dict(zip(target.classes, probabilities.tolist(), strict=True)),
        prevalence={
            name: count / people
            for name, count in zip(target.classes, target.people_by_class, strict=True)
        },
        possible=tuple(name for name, kept in zip(target.classes, possible, strict=True) if kept),
        record=target.record,
    )
