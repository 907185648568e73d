"""Whether a model's confident answers were right often enough, in every group, to be given."""

import math

import numpy as np

from hemalux_domain.blood_group import Rhd
from hemalux_domain.model_card import (
    MAX_ERROR,
    MAX_ERROR_IN_CLASS,
    MIN_NAMED_IN_CLASS,
    NAMING_PROBABILITY,
    Naming,
)
from hemalux_domain.reading import Question, class_name
from hemalux_ml.intervals import shown_below
from hemalux_ml.runtime import Floats
from hemalux_ml.training.experiment import Indices


def judge_naming(
    question: Question,
    classes: tuple[str, ...],
    probabilities: Floats,
    truth: Indices,
    *,
    identified: bool = True,
    missing: tuple[str, ...] = (),
    owners: Indices | None = None,
) -> Naming:
    """From held-out people, one frame each. Answers with one owner together count as one."""
    owners = np.arange(len(truth)) if owners is None else owners
    independence = len(np.unique(owners)) / max(1, len(owners))
    told = probabilities.argmax(axis=1)
    sure = probabilities.max(axis=1) >= NAMING_PROBABILITY
    mistaken = sure & (told != truth)
    named, wrong = int(sure.sum()), int(mistaken.sum())

    obstacles = []
    if question is not Question.CLASS and not identified:
        obstacles.append(
            "Without a person_id for each image, it may only have learnt to recognise people."
        )
    if not shown_below(math.ceil(wrong * independence), int(named * independence), MAX_ERROR):
        obstacles.append(
            f"It was sure {named} times and wrong about {wrong}, "
            f"which does not show an error rate under {MAX_ERROR:.0%}."
        )
    if missing:  # or one of these would be named as another
        obstacles.append(f"It has never seen {' or '.join(missing)}.")
    for index, name in enumerate(classes):
        shown = class_name(question, name)
        given, have = sure & (told == index), truth == index
        if (told_so := len(np.unique(owners[given]))) < MIN_NAMED_IN_CLASS:
            obstacles.append(
                f"It needs {MIN_NAMED_IN_CLASS} people surely called {shown}, and had {told_so}."
            )
        for people, who in ((given, f"that it called {shown}"), (have, f"that are {shown}")):
            if mistaken[people].sum() > MAX_ERROR_IN_CLASS * people.sum():
                obstacles.append(
                    f"It was sure and wrong about {mistaken[people].sum()} "
                    f"of the {people.sum()} {who}."
                )
    if question is Question.RHD:  # calling a negative person positive is the error that harms
        negative = np.array(classes)[truth] == Rhd.NEGATIVE
        missed = int(mistaken[negative].sum())
        if not shown_below(missed, int(negative.sum()), MAX_ERROR):
            obstacles.append(
                f"It called {missed} of {negative.sum()} RhD-negative people positive, "
                f"which does not show an error rate under {MAX_ERROR:.0%} for them."
            )
    return Naming(not obstacles, named, wrong, tuple(obstacles))
