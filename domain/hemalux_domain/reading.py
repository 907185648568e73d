"""What a model says about a fingertip, together with how far it has earned the right to say it."""

from dataclasses import dataclass
from enum import StrEnum

from hemalux_domain.blood_group import Abo, Rhd


class Status(StrEnum):
    NAMED = "named"
    INCONCLUSIVE = "inconclusive"
    NO_EVIDENCE = "no_evidence"
    UNFAMILIAR = "unfamiliar"


class Question(StrEnum):
    """What is judged on its own. A blood group is two questions; any other label is one."""

    ABO = "abo"
    RHD = "rhd"
    CLASS = "class"

    @property
    def classes(self) -> tuple[str, ...]:
        """All that there can be. Plain classes are whatever the data holds."""
        return tuple(map(str, Abo if self is Question.ABO else Rhd if self is Question.RHD else ()))


def class_name(question: Question, name: str) -> str:
    """A class as it stands in a sentence."""
    if question is Question.RHD:
        return "RhD positive" if name == "+" else "RhD negative"
    return name


@dataclass(frozen=True)
class Record:
    """How a model did on one question, with people whom it never saw."""

    people: int
    right: int
    commonest: str
    commonest_people: int
    owners: int | None = None
    """Where someone was scored on several wells or samples, the counts above are of those, and
    this is of the people whom they came from."""

    @property
    def independence(self) -> float:
        """What one answer counts for in an interval: a person's answers together count as one."""
        return self.owners / self.people if self.owners else 1.0


@dataclass(frozen=True)
class Answer:
    question: Question
    status: Status
    top: str
    probabilities: dict[str, float]
    prevalence: dict[str, float]
    possible: tuple[str, ...]
    """The classes that cannot be ruled out. Unless named, there are at least two."""
    record: Record


@dataclass(frozen=True)
class Reading:
    answers: tuple[Answer, ...]
    """ABO then RhD, or the one plain class. An unfamiliar image gets none."""
    simulated: bool
    """The model or the image is simulated."""

    @property
    def status(self) -> Status:
        return self.answers[0].status if self.answers else Status.UNFAMILIAR

    @property
    def label(self) -> str | None:
        """Only what is named: "B+", "B" where RhD does not qualify, or None."""
        if self.status is not Status.NAMED:
            return None
        return "".join(answer.top for answer in self.answers if answer.status is Status.NAMED)

    @property
    def top(self) -> str | None:
        """The likeliest class, proven or not."""
        return "".join(answer.top for answer in self.answers) or None

    @property
    def probabilities(self) -> dict[str, float]:
        """By whole class, such as "B+". ABO and RhD are inherited independently."""
        joint = {"": 1.0} if self.answers else {}
        for answer in self.answers:
            parts = answer.probabilities.items()
            joint = {name + part: p * q for name, p in joint.items() for part, q in parts}
        return joint
