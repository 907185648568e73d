"""All that a model file says about its network: classes, calibration, evidence and origin."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from hemalux_domain.errors import ModelError
from hemalux_domain.reading import Question, Record

FORMAT_VERSION = 1

NAMING_PROBABILITY = 0.9
"""Fixed, and never searched: a threshold picked from the data would flatter the model."""

MIN_NAMED_IN_CLASS = 10

MIN_NAMED = 59
"""The fewest answers, all of them right, that show an error rate under 5% with 95% confidence."""


@dataclass(frozen=True)
class Calibration:
    """Probabilities are softmax(slope × scores + offsets)."""

    slope: float
    offsets: tuple[float, ...]


@dataclass(frozen=True)
class Evidence:
    """The outcome of shuffling the labels between comparable people."""

    found: bool
    p_value: float
    shuffles: int
    comparable_people: int
    """Those whose day, station and sex they share with someone of another class."""


@dataclass(frozen=True)
class Naming:
    """What happened on held-out people when the model was at least 90% sure."""

    allowed: bool
    named: int
    wrong: int
    obstacles: tuple[str, ...]
    """Why it is not allowed, in the user's words."""


@dataclass(frozen=True)
class Target:
    """One question that the model answers, and what it has proved about it."""

    question: Question
    classes: tuple[str, ...]
    people_by_class: tuple[int, ...]
    calibration: Calibration
    rule_out_below: tuple[float, ...]
    """A class stays possible at this probability or above: 95% conformal, class by class."""
    record: Record
    confusion: tuple[tuple[int, ...], ...]
    """Held-out people. Rows are the truth, columns the prediction."""
    evidence: Evidence
    naming: Naming

    def __post_init__(self) -> None:
        lists = (self.people_by_class, self.calibration.offsets, self.rule_out_below)
        if len(self.classes) < 2 or any(len(each) != len(self.classes) for each in lists):
            raise ValueError("a target needs two classes or more, and one value for each")

    @property
    def may_name(self) -> bool:
        return self.evidence.found and self.naming.allowed


@dataclass(frozen=True)
class Preprocessing:
    """How a picture becomes the network's input. Scaling and normalising are in the network."""

    side: int = 32
    colours: str = "rgb-uint8"
    resize: str = "whole-bicubic"


@dataclass(frozen=True)
class Provenance:
    trained_at: datetime
    hemalux_version: str
    recipe: str
    network: str
    pretrained: bool
    seed: int
    people: int
    frames: int
    days: int
    people_identified: bool
    copies: int
    """People left out because one of their frames is also someone else's."""
    unlabelled: int


@dataclass(frozen=True)
class ModelCard:
    id: str
    task: str
    simulated: bool
    preprocessing: Preprocessing
    targets: tuple[Target, ...]
    """The network's scores are these targets' classes, side by side. ABO comes first."""
    familiar_within: float
    """The greatest novelty of an image that still gets a prediction."""
    provenance: Provenance
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if not self.targets:
            raise ValueError("a model needs a target")

    @property
    def blood_groups(self) -> bool:
        return self.targets[0].question is Question.ABO


@dataclass(frozen=True)
class _Version:
    format_version: int


def encode_card(card: ModelCard) -> bytes:
    return msgspec.json.encode(card)


def decode_card(content: bytes) -> ModelCard:
    """Raises `ValueError` for a card that is damaged."""
    if msgspec.json.decode(content, type=_Version).format_version > FORMAT_VERSION:
        raise ModelError("That model was made by a newer Hemalux. Upgrade Hemalux to use it.")
    return msgspec.json.decode(content, type=ModelCard)
