"""Trying again is counted. Retrain daily on noise, and one day the evidence test passes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from hemalux_domain.model_card import Evidence
from hemalux_domain.reading import Question

TESTS_IN_A_STUDY = 10

_GROWTH = 1.5


@dataclass(frozen=True)
class EvidenceTest:
    at: datetime
    method: str
    """The recipe, and anything else that changes what is tested."""
    people: int
    verdicts: dict[Question, Evidence]


@dataclass(frozen=True)
class Allowance:
    """What one training run may conclude."""

    number: int | None = None
    """Which of the study's tests it is. An image set has no memory, and so no number."""
    standing: EvidenceTest | None = None
    """An earlier test whose verdict stands, so that this run spends none."""
    only_since: datetime | None = None
    """Only people enrolled after this count."""

    def allow(self, question: Question, fresh: Evidence) -> Evidence:
        """A standing "no" stays no. A standing "yes" must still hold: labels may have changed."""
        if self.standing is None:
            return fresh
        earlier = self.standing.verdicts.get(question, replace(fresh, found=False))
        return fresh if earlier.found else earlier


UNCOUNTED = Allowance()


def allowance_for(history: Sequence[EvidenceTest], method: str, people: int) -> Allowance:
    """`history` is oldest first."""
    number = max((n for n, test in enumerate(history, 1) if test.method == method), default=0)
    standing = history[number - 1] if number else None
    if standing is None or people >= _GROWTH * standing.people:
        number, standing = len(history) + 1, None
    only_since = history[number - 2].at if number > TESTS_IN_A_STUDY else None
    return Allowance(number, standing, only_since)
