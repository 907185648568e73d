"""Labelled frames, person by person: what a study or an image set hands to training."""

from dataclasses import dataclass

from hemalux_domain.images import Pixels
from hemalux_domain.person import Sex


@dataclass(frozen=True, eq=False)
class Member:
    person_id: str
    label: str
    """A blood group in its tidy spelling, or the name of a plain class."""
    frames: Pixels
    """All of this person's 32×32 frames, the first visit's first."""
    day: int | None = None
    """The first visit's day, as a number that sorts by date."""
    station: str | None = None
    sex: Sex | None = None
    age: int | None = None


@dataclass(frozen=True)
class Cohort:
    members: tuple[Member, ...]
    blood_groups: bool
    """Whether the labels are blood groups, to be judged on ABO and RhD separately."""
    simulated: bool
    people_identified: bool = True
    """False where no `person_id` was given, so that each image had to count as one person."""
    unlabelled: int = 0
    """People with frames who were left out because their label is not known."""


@dataclass(frozen=True)
class Exported:
    """What went into an image set."""

    people: int
    scans: int
    frames: int
    unlabelled: int = 0
    """People with scans who were left out because their group is not known."""
