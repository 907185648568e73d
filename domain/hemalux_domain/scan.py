"""One recording of one lit fingertip."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from hemalux_domain.images import Pixels


class Hand(StrEnum):
    RIGHT = "right"
    LEFT = "left"


class Digit(StrEnum):
    THUMB = "thumb"
    INDEX = "index"
    MIDDLE = "middle"
    RING = "ring"
    LITTLE = "little"


class RigKind(StrEnum):
    LASER = "laser"
    LAMP = "lamp"
    """A live camera with a steady light that Hemalux does not switch."""
    REPLAY = "replay"
    """A video file in place of the camera."""
    SIMULATED = "simulated"


class Signal(StrEnum):
    """How much the simulator lets a finger's look depend on its blood group."""

    NONE = "none"
    WEAK = "weak"
    STRONG = "strong"
    CONFOUNDED = "confounded"


@dataclass(frozen=True)
class CameraSettings:
    width: int
    height: int
    fps: float


@dataclass(frozen=True)
class RigSettings:
    kind: RigKind
    camera: CameraSettings
    laser_power: float | None = None
    """The share of full power, or None with no laser."""


@dataclass(frozen=True, eq=False)
class Scan:
    started_at: datetime
    hand: Hand
    digit: Digit
    rig: RigSettings
    dark_frame: Pixels | None
    """Taken with the laser off. A lamp or a replay has none."""
    full_frames: tuple[Pixels, ...]
    frames: Pixels
    """32×32, spread evenly over the scan."""
    times_s: NDArray[np.float32]
    colours: NDArray[np.float32]
    """The mean RGB of every frame that the camera gave, at `times_s`."""
    pulse_bpm: float | None = None

    @property
    def simulated(self) -> bool:
        return self.rig.kind is RigKind.SIMULATED


@dataclass(frozen=True, eq=False)
class StoredScan:
    """A scan as a study lists it, without its large images."""

    id: str
    person_id: str
    station: str
    day: date
    """At the station, in its own time zone."""
    started_at: datetime
    hand: Hand
    digit: Digit
    rig: RigSettings
    frames: Pixels
    pulse_bpm: float | None
