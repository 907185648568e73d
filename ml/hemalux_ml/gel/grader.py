"""Grading columns, with the shipped grader or a laboratory's own."""

from collections.abc import Sequence

import hemalux_assets
from hemalux_domain.errors import ModelError
from hemalux_domain.gel.grade import Grade, Graded
from hemalux_domain.images import Pixels
from hemalux_domain.model_card import NAMING_PROBABILITY
from hemalux_domain.task import Task
from hemalux_ml.model import Model
from hemalux_ml.model_file import decode_model_file


class Grader:
    """A laboratory's model gives the grades, and the shipped one still watches over it: it may
    never have seen a mixed field, and would call one something else with great confidence.
    """

    def __init__(self, own: Model | None = None) -> None:
        if own and not (own.card.task is Task.GEL and own.card.serves_its_task):
            raise ModelError("That model does not grade gel columns. Train one with --task gel.")
        self._shipped, self._own = Model(decode_model_file(hemalux_assets.gel_grader())), own

    def grade(self, pictures: Sequence[Pixels]) -> list[Graded]:
        shipped = _graded_by(self._shipped, pictures)
        if self._own is None:
            return shipped
        proven = self._own.card.targets[0].evidence.found
        pairs = zip(_graded_by(self._own, pictures), shipped, strict=True)
        return [_watched(own, other, proven) for own, other in pairs]


def together(views: Sequence[Graded]) -> Graded:
    """Several cuts of one well. Where they disagree, it comes out uncertain."""
    columns = [view.probabilities for view in views if view.grade]
    if not views[0].grade:
        return views[0]
    means = {grade: sum(own.get(grade, 0) for own in columns) / len(columns) for grade in Grade}
    return Graded(means, next((view.doubt for view in views if view.doubt), ""))


def _graded_by(model: Model, pictures: Sequence[Pixels]) -> list[Graded]:
    readings = model.read_each(list(map(model.frame, pictures)), [False] * len(pictures))
    return [Graded({Grade(n): p for n, p in each.probabilities.items()}) for each in readings]


def _watched(own: Graded, shipped: Graded, proven: bool) -> Graded:
    grade, other = own.grade, shipped.grade
    if grade is None:
        return Graded(shipped.probabilities, "is unlike the wells that this grader was trained on")
    if not proven:
        return Graded(own.probabilities, "was graded by a model that has not beaten guessing")
    if other is None:
        return Graded(own.probabilities, "does not look like a column to the shipped grader")
    negative = shipped.probabilities[Grade.NEGATIVE]
    opposed = (1 - negative if grade is Grade.NEGATIVE else negative) >= NAMING_PROBABILITY
    if opposed or other not in own.probabilities:
        return Graded(own.probabilities, f"is {other.symbol} to the shipped grader")
    return own
