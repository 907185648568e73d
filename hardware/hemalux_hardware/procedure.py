"""The one scan procedure, for the window and the command line.

    OPENING -> DARK -> SETTLING -> RECORDING
                       |--- laser on ----|

A rig with no laser skips DARK. The laser's lease is renewed here and nowhere else, and only when
a fresh frame has arrived, so a scan that hangs anywhere goes dark.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto

import cv2
import numpy as np

from hemalux_domain.errors import InputError
from hemalux_domain.images import Pixels, shrink
from hemalux_domain.scan import Digit, Hand, Scan
from hemalux_hardware.camera import Frame, in_real_time
from hemalux_hardware.laser import LEASE_S
from hemalux_hardware.rig import Rig

MIN_DURATION_S = 1.0
MAX_DURATION_S = 15.0
FRAMES_KEPT = 16

_SETTLE_S = 0.5
_SETTLE_FRAMES = 8  # more than a driver buffers


class Phase(Enum):
    OPENING = auto()
    DARK = auto()
    SETTLING = auto()
    RECORDING = auto()


@dataclass(frozen=True)
class ScanPlan:
    duration_s: float = 8.0
    hand: Hand = Hand.RIGHT
    digit: Digit = Digit.THUMB
    real_time: bool = False
    """Play a video or a simulation at its natural speed. Otherwise it runs as fast as it can."""

    def __post_init__(self) -> None:
        if not MIN_DURATION_S <= self.duration_s <= MAX_DURATION_S:
            raise InputError(f"A scan lasts from {MIN_DURATION_S:g} to {MAX_DURATION_S:g} seconds.")


@dataclass(frozen=True, eq=False)
class ScanState:
    phase: Phase
    remaining_s: float
    laser_on: bool = False
    preview: Pixels | None = None


@dataclass(frozen=True)
class Rejection:
    """The devices worked, but what they saw is not worth keeping."""

    reasons: tuple[str, ...]


Watcher = Callable[[ScanState], None]
"""Told of every frame, on the scan's own thread. It cancels by raising `Cancelled`."""


def unwatched(state: ScanState) -> None:
    """The `Watcher` of a caller who shows nothing."""


def run_scan(rig: Rig, plan: ScanPlan, watch: Watcher = unwatched) -> Scan | Rejection:
    watch(ScanState(Phase.OPENING, plan.duration_s))
    with rig.in_use:
        rig.open()
        return _scan(rig, plan, watch)


def _scan(rig: Rig, plan: ScanPlan, watch: Watcher) -> Scan | Rejection:
    settings, started_at = rig.settings(), datetime.now(UTC)
    frames = rig.camera.frames()
    if plan.real_time and not rig.live:
        frames = in_real_time(frames)

    def show(phase: Phase, frame: Frame, elapsed_s: float = 0.0) -> None:
        laser_on = rig.laser is not None and phase is not Phase.DARK
        watch(ScanState(phase, plan.duration_s - elapsed_s, laser_on, frame.pixels))

    def settle(phase: Phase, frames: Iterator[Frame]) -> Frame:
        """Let frames pass that may have been exposed before the light last changed."""
        first = frame = next(frames)
        for count, frame in enumerate(frames):
            show(phase, frame)
            if count >= _SETTLE_FRAMES and frame.time_s - first.time_s >= _SETTLE_S:
                break
        return frame

    recording = _Recording(plan.duration_s)
    with closing(frames):
        dark = settle(Phase.DARK, frames).pixels if rig.laser else None
        with _lit(rig, frames) as lit_frames:
            if rig.laser or rig.live:
                settle(Phase.SETTLING, lit_frames)
            for frame in lit_frames:
                if not recording.add(frame):
                    break
                show(Phase.RECORDING, frame, recording.times_s[-1])

    if recording.times_s[-1] < 0.9 * MIN_DURATION_S:
        return Rejection((f"The video is shorter than {MIN_DURATION_S:g} second.",))
    return Scan(
        started_at=started_at,
        hand=plan.hand,
        digit=plan.digit,
        rig=settings,
        dark_frame=dark,
        full_frames=recording.full_frames(),
        frames=recording.small_frames(),
        times_s=np.array(recording.times_s, np.float32),
        colours=np.array(recording.colours, np.float32),
    )


@contextmanager
def _lit(rig: Rig, frames: Iterator[Frame]) -> Iterator[Iterator[Frame]]:
    """The same frames with the laser on. It is off again however the block ends."""
    laser = rig.laser
    if laser is None:
        yield frames
        return

    def renewing() -> Generator[Frame, None, None]:
        renewed_s = -np.inf
        for frame in frames:
            if frame.time_s - renewed_s >= LEASE_S / 5:
                laser.renew()
                renewed_s = frame.time_s
            yield frame

    try:
        laser.on(rig.laser_power)
        yield renewing()
    finally:
        laser.off()


class _Recording:
    """Keeps a little of every frame, and the whole of the first, middle and last."""

    def __init__(self, duration_s: float) -> None:
        self._duration_s = duration_s
        self._whole: dict[str, Frame] = {}
        self._small: list[Pixels] = []
        self.times_s: list[float] = []
        self.colours: list[tuple[float, ...]] = []

    def add(self, frame: Frame) -> bool:
        """False once the time is up, and then the frame is not kept."""
        elapsed_s = frame.time_s - self._whole.setdefault("first", frame).time_s
        if elapsed_s >= self._duration_s:
            return False
        if elapsed_s >= self._duration_s / 2:
            self._whole.setdefault("middle", frame)
        self._whole["last"] = frame
        self._small.append(shrink(frame.pixels))
        self.times_s.append(elapsed_s)
        self.colours.append(tuple(cv2.mean(frame.pixels)[:3]))
        return True

    def full_frames(self) -> tuple[Pixels, ...]:
        frames = sorted(set(self._whole.values()), key=lambda frame: frame.time_s)
        return tuple(frame.pixels for frame in frames)

    def small_frames(self) -> Pixels:
        count = len(self._small)
        picks = np.linspace(0, count - 1, min(count, FRAMES_KEPT)).round().astype(int)
        return np.stack([self._small[pick] for pick in picks])
