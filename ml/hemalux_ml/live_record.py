"""Does a model keep its promise, on the people of a study whom it was not trained on?"""

from collections.abc import Sequence
from dataclasses import replace

from hemalux_domain.blood_group import BloodGroup, Rhd
from hemalux_domain.model_card import (
    MAX_ERROR,
    MAX_ERROR_IN_CLASS,
    LiveRecord,
    LiveTrial,
    ModelCard,
    Target,
)
from hemalux_domain.reading import Question, class_name
from hemalux_ml.intervals import shown_above


def with_live_record(card: ModelCard, trials: Sequence[LiveTrial]) -> ModelCard:
    """A record that falls clearly short stops the naming. No record ever starts it."""
    return replace(card, targets=tuple(_judged(target, trials) for target in card.targets))


def _judged(target: Target, trials: Sequence[LiveTrial]) -> Target:
    def part(group: BloodGroup | None) -> str | None:
        return (
            None if group is None else group.abo if target.question is Question.ABO else group.rhd
        )

    rows = [(part(t.truth), part(t.top), part(t.named)) for t in trials if part(t.truth)]
    if not rows:
        return target
    named = [(truth, told) for truth, _, told in rows if told]
    wrong = [(truth, told) for truth, told in named if truth != told]

    promises = [(len(wrong), len(named), MAX_ERROR, "it named")]
    for name in target.classes:
        shown = class_name(target.question, name)
        limit = MAX_ERROR if name == Rhd.NEGATIVE else MAX_ERROR_IN_CLASS
        called = sum(told == name for _, told in named)
        have = sum(truth == name for truth, _, _ in rows)
        promises += [
            (
                sum(told == name for _, told in wrong),
                called,
                MAX_ERROR_IN_CLASS,
                f"it called {shown}",
            ),
            (sum(truth == name for truth, _ in wrong), have, limit, f"who are {shown}"),
        ]
    broken = [
        f"It stopped naming: in this study it was wrong about {errors} of {people} people {who}."
        for errors, people, limit, who in promises
        if shown_above(errors, people, limit)
    ]
    live = LiveRecord(
        len(rows), sum(truth == top for truth, top, _ in rows), len(named), len(wrong)
    )
    naming = target.naming
    if broken:
        naming = replace(
            naming, allowed=False, stopped=True, obstacles=(broken[0], *naming.obstacles)
        )
    return replace(target, live=live, naming=naming)
