"""What is wrong with a cohort before any model is fitted to it. It needs no `train` extra."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hemalux_domain.blood_group import Abo, Rhd
from hemalux_domain.cohort import Cohort
from hemalux_domain.model_card import MIN_NAMED, MIN_NAMED_IN_CLASS
from hemalux_domain.person import age_band
from hemalux_domain.reading import Question, class_name
from hemalux_ml.copies import find_copies
from hemalux_ml.intervals import wilson

# Wide enough for the large populations of the world.
_PLAUSIBLE: dict[str, tuple[float, float]] = {
    Abo.O: (0.2, 0.85),
    Abo.A: (0.1, 0.55),
    Abo.B: (0.01, 0.45),
    Abo.AB: (0.0, 0.13),
    Rhd.NEGATIVE: (0.0, 0.2),
}
_SHUFFLES = 999
_EXAMPLES = 3


class Kind(StrEnum):
    CONFLICTING_LABELS = "conflicting_labels"
    DUPLICATES = "duplicates"
    CONFOUNDED = "confounded"
    IMPLAUSIBLE_PREVALENCE = "implausible_prevalence"
    TOO_FEW = "too_few"


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    """Names nobody, so that it can go into a report."""
    examples: tuple[str, ...] = ()
    """Where to look: people's ids, or files."""

    @property
    def text(self) -> str:
        return f"{self.message}{' For example: ' * bool(self.examples)}{'; '.join(self.examples)}"


def audit(cohort: Cohort) -> list[Finding]:
    """`conflicting_labels` stops training. The rest are warnings."""
    findings = [*_conflicts(cohort), *_duplicates(cohort)]
    for question, answers in cohort.answers().items():
        findings += _confounders(cohort, question, answers)
        findings += _implausible(question, answers)
    return [*findings, *_too_few(cohort)]


def _conflicts(cohort: Cohort) -> Iterator[Finding]:
    if cohort.conflicts:
        shown = list(cohort.conflicts.items())[:_EXAMPLES]
        yield Finding(
            Kind.CONFLICTING_LABELS,
            f"People with conflicting labels: {len(cohort.conflicts)}. One person has one label, "
            "so correct the labels or the person_id. For wells or tubes, give their --task.",
            tuple(f"{person} is {', '.join(labels)}" for person, labels in shown),
        )


def _duplicates(cohort: Cohort) -> Iterator[Finding]:
    sets = [[cohort.members[index] for index in found] for found in find_copies(cohort)]
    if sets:
        disagreeing = sum(len({member.label for member in found}) > 1 for found in sets)
        yield Finding(
            Kind.DUPLICATES,
            f"Pictures that appear under several people, exactly or nearly: {len(sets)}"
            + f", {disagreeing} of them with different labels" * bool(disagreeing)
            + ". Training counts each once.",
            tuple(" = ".join(m.person_id for m in found[:_EXAMPLES]) for found in sets[:_EXAMPLES]),
        )


def _confounders(cohort: Cohort, question: Question, answers: list[str]) -> Iterator[Finding]:
    traits: dict[str, list[Hashable]] = {
        "day": [member.day for member in cohort.members],
        "station": [member.station for member in cohort.members],
        "rig": [member.rig for member in cohort.members],
        "sex": [member.sex for member in cohort.members],
        "age": [age_band(member.age) for member in cohort.members],
    }
    known = [index for index, answer in enumerate(answers) if answer]
    tied = [
        trait
        for trait, values in traits.items()
        if _associated([answers[i] for i in known], [values[i] for i in known])
    ]
    if tied:
        what = {Question.ABO: "ABO group", Question.RHD: "RhD", Question.CLASS: "The label"}[
            question
        ]
        yield Finding(
            Kind.CONFOUNDED,
            f"{what} goes together with {' and '.join(tied)}, so a model can score well by telling "
            "those apart. The evidence test allows for it, but accuracy does not. Mix the classes.",
        )


def _associated(first: Sequence[Hashable], second: Sequence[Hashable]) -> bool:
    """Pearson's chi-squared against shuffles, which holds for sparse tables too. p ≤ 0.001."""
    rows, columns = (
        np.unique(list(map(str, each)), return_inverse=True)[1] for each in (first, second)
    )
    if not (rows.any() and columns.any()):
        return False
    expected = np.outer(np.bincount(rows), np.bincount(columns)).ravel()

    def statistic(order: np.ndarray) -> float:
        cells = np.bincount(order * (columns.max() + 1) + columns, minlength=len(expected))
        return float((cells**2 / expected).sum())

    observed, rng = statistic(rows), np.random.default_rng(0)
    return all(statistic(rng.permutation(rows)) < observed - 1e-12 for _ in range(_SHUFFLES))


def _implausible(question: Question, answers: list[str]) -> Iterator[Finding]:
    counts = Counter(filter(None, answers))
    odd = []
    for name in filter(_PLAUSIBLE.__contains__, question.classes):
        low, high = wilson(counts[name], counts.total(), confidence=0.99)
        if high < _PLAUSIBLE[name][0] or low > _PLAUSIBLE[name][1]:
            odd.append(f"{counts[name] / counts.total():.0%} {class_name(question, name)}")
    if odd:
        yield Finding(
            Kind.IMPLAUSIBLE_PREVALENCE,
            f"No population is {' and '.join(odd)}. Either the labels are wrong, or people "
            "were picked by group, and then its probabilities will not hold for those who walk in.",
        )


def _too_few(cohort: Cohort) -> Iterator[Finding]:
    short = [f"{cohort.people} in all, where it takes {MIN_NAMED}"] * (cohort.people < MIN_NAMED)
    for question, answers in cohort.answers().items():
        counts = Counter(filter(None, answers))
        short += [
            f"{counts[name]} {class_name(question, name)}, where it takes {MIN_NAMED_IN_CLASS}"
            for name in cohort.classes(question)
            if counts[name] < MIN_NAMED_IN_CLASS
        ]
    if short:
        yield Finding(Kind.TOO_FEW, f"Too few people for naming: {'; '.join(short)}.")
