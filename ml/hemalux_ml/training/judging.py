"""From held-out scores to all that a model's card says about one question."""

from collections.abc import Sequence

import numpy as np

from hemalux_domain.model_card import Evidence, Target
from hemalux_domain.reading import Record
from hemalux_ml.model import calibrated
from hemalux_ml.runtime import Floats
from hemalux_ml.training.calibration import fit_calibration, rule_out_below
from hemalux_ml.training.experiment import UNKNOWN, Round, Truth
from hemalux_ml.training.naming import judge_naming


def judge(truth: Truth, rounds: Sequence[Round], evidence: Evidence) -> Target:
    people = np.concatenate([each.people for each in rounds])
    scores = np.vstack([each.scores for each in rounds])[:, truth.columns]
    known = truth.of[people] != UNKNOWN
    probabilities = held_out_probabilities(truth, rounds)[known]
    actual = truth.of[people[known]]

    size = len(truth.classes)
    confusion = np.zeros((size, size), int)
    np.add.at(confusion, (actual, probabilities.argmax(axis=1)), 1)
    scored = confusion.sum(axis=1)
    return Target(
        question=truth.question,
        classes=truth.classes,
        people_by_class=tuple(np.bincount(truth.of[truth.of != UNKNOWN]).tolist()),
        calibration=fit_calibration(scores, truth.one_hot(people)),
        rule_out_below=rule_out_below(probabilities, truth.one_hot(people[known])),
        record=Record(
            people=len(actual),
            right=int(confusion.trace()),
            commonest=truth.classes[scored.argmax()],
            commonest_people=int(scored.max()),
        ),
        confusion=tuple(tuple(row) for row in confusion.tolist()),
        evidence=evidence,
        naming=judge_naming(truth.question, truth.classes, probabilities, actual),
    )


def held_out_probabilities(truth: Truth, rounds: Sequence[Round]) -> Floats:
    """Each round is calibrated without its own people."""
    return np.vstack(
        [
            calibrated(
                each.scores[:, truth.columns],
                fit_calibration(
                    each.calibration_scores[:, truth.columns],
                    truth.one_hot(each.calibration_people),
                ),
            )
            for each in rounds
        ]
    )


def familiar_within(rounds: Sequence[Round]) -> float:
    """Well beyond where unseen people on unseen days have fallen, the rarest groups included."""
    novelty = np.concatenate([each.novelty for each in rounds])
    return float(max(3 * np.quantile(novelty, 0.95), 1.5 * np.quantile(novelty, 0.999)))
