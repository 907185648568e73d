"""Recipes side by side, all taught on the same people and tested on the same others."""

from collections.abc import Sequence
from dataclasses import dataclass

from hemalux_domain.reading import Question
from hemalux_ml.audit import Finding
from hemalux_ml.intervals import mcnemar, wilson
from hemalux_ml.training import measures
from hemalux_ml.training.measures import ClassScore, Tally
from hemalux_ml.training.trainer import Trained


@dataclass(frozen=True)
class Contestant:
    recipe: str
    epochs: int
    seconds: float
    right: int
    accuracy: float
    interval: tuple[float, float]
    loss: float | None
    evidence: bool
    p_value: float
    classes: dict[str, ClassScore]
    mcnemar_p: float | None
    """Against the first recipe, person by person."""


@dataclass(frozen=True)
class Comparison:
    """On the first question: ABO, or the plain class."""

    question: Question
    people: int
    tested: int
    commonest_people: int
    simulated: bool
    people_identified: bool
    recipes: tuple[Contestant, ...]
    findings: tuple[Finding, ...]


def compare(results: Sequence[Trained], findings: Sequence[Finding]) -> Comparison:
    card = results[0].file.card
    return Comparison(
        question=card.targets[0].question,
        people=card.provenance.people,
        tested=card.targets[0].record.people,
        commonest_people=card.targets[0].record.commonest_people,
        simulated=card.simulated,
        people_identified=card.provenance.people_identified,
        recipes=tuple(_contestant(trained, results[0]) for trained in results),
        findings=tuple(findings),
    )


def comparison_report(comparison: Comparison) -> str:
    from hemalux.report import plots
    from hemalux.report.page import render

    tallies = {each.recipe: Tally(each.right, comparison.tested) for each in comparison.recipes}
    tallies["The commonest class"] = Tally(comparison.commonest_people, comparison.tested)
    return render("comparison.html", comparison=comparison, plot=plots.accuracies(tallies))


def _contestant(trained: Trained, first: Trained) -> Contestant:
    target, held = trained.file.card.targets[0], trained.held_out[0]
    own, theirs = held.right, first.held_out[0].right
    assert (held.people == first.held_out[0].people).all()
    return Contestant(
        recipe=trained.file.card.provenance.recipe,
        epochs=len(trained.fit.epochs),
        seconds=trained.seconds,
        right=target.record.right,
        accuracy=target.record.right / target.record.people,
        interval=wilson(target.record.right, target.record.people),
        loss=measures.log_loss(held),
        evidence=target.evidence.found,
        p_value=target.evidence.p_value,
        classes=dict(zip(target.classes, measures.class_scores(held), strict=True)),
        mcnemar_p=None if trained is first else mcnemar(sum(own & ~theirs), sum(theirs & ~own)),
    )
