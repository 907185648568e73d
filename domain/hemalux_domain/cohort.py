"""Labelled frames, person by person: what a study or an image set hands to training."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from hemalux_domain.images import Pixels
from hemalux_domain.person import LabelSource, Sex
from hemalux_domain.reading import Question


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
    rig: str | None = None
    """The first visit's kind of light, size of camera, hand and digit."""
    detector_v: float | None = None
    first_visit: int | None = None
    """How many of the frames are from the first visit, where not all are."""
    enrolled_at: datetime | None = None

    @property
    def first_frames(self) -> int:
        return self.first_visit or len(self.frames)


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
    conflicts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """People who were left out because they have several labels, with those labels."""
    selection: str = ""

    def answers(self) -> dict[Question, list[str]]:
        """Each member's class, for each question. It is empty where RhD is not known."""
        labels = [member.label for member in self.members]
        if not self.blood_groups:
            return {Question.CLASS: labels}
        return {
            Question.ABO: [label.rstrip("+-") for label in labels],
            Question.RHD: [label.lstrip("ABO") for label in labels],
        }


@dataclass(frozen=True)
class Selection:
    """Which of a study's labelled scans to use. What is left empty does not narrow it."""

    label_sources: frozenset[LabelSource] = frozenset()
    stations: frozenset[str] = frozenset()
    since: date | None = None
    until: date | None = None

    def takes_label(self, source: LabelSource) -> bool:
        return not self.label_sources or source in self.label_sources

    def takes_scan(self, station: str, day: date | None) -> bool:
        if self.stations and station.casefold() not in map(str.casefold, self.stations):
            return False
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)

    def __str__(self) -> str:
        parts = {
            "labels from": " or ".join(sorted(self.label_sources)),
            "station": " or ".join(sorted(self.stations)),
            "from": self.since,
            "until": self.until,
        }
        return ", ".join(f"{words} {value}" for words, value in parts.items() if value)


class ExportFormat(StrEnum):
    IMAGEFOLDER = "imagefolder"
    NPZ = "npz"
    CSV = "csv"
    XLSX = "xlsx"


@dataclass(frozen=True)
class Exported:
    """What went into an image set."""

    people: int
    scans: int
    frames: int
    unlabelled: int = 0
    """People with scans who were left out because their group is not known."""
