"""A camera and a laser that see each other, with a simulated finger between them."""

from collections.abc import Generator

import numpy as np

from hemalux_domain.blood_group import BloodGroup
from hemalux_domain.errors import DeviceError
from hemalux_domain.person import Sex
from hemalux_domain.scan import CameraSettings, Signal
from hemalux_hardware.camera import Frame
from hemalux_hardware.laser import LEASE_S
from hemalux_hardware.simulated.finger import Conditions, draw_finger, draw_group, rng_for
from hemalux_hardware.simulated.optics import SENSOR_HEIGHT, SENSOR_WIDTH, Scene

FPS = 30.0


class SimulatedBox:
    """Both a `Camera` and a `Laser`. Its clock moves on by one frame for each that is taken."""

    def __init__(self, signal: Signal, conditions: Conditions, seed: int | None = None) -> None:
        self._signal, self._conditions = signal, conditions
        self._rng = np.random.default_rng(seed)
        self._now_s = 0.0
        self._lit_until_s = 0.0
        self._power = 0.0
        self.present_stranger()

    def present(self, person_id: str, group: BloodGroup | None, sex: Sex | None = None) -> None:
        """Put this person's finger in the box. It is the same finger at every visit."""
        rng = rng_for(person_id)
        drawn = draw_group(rng)
        shown = BloodGroup(group.abo, group.rhd or drawn.rhd) if group else drawn
        if self._signal is Signal.CONFOUNDED:  # the look follows the day, whoever comes
            shown = draw_group(rng_for(self._conditions))
        self.finger = draw_finger(rng, shown, self._signal, sex)
        self._scene = Scene(self.finger, self._conditions, self._rng)

    def present_stranger(self) -> None:
        self.present(str(self._rng.random()), None)

    @property
    def is_lit(self) -> bool:
        return self._now_s < self._lit_until_s

    def open(self) -> None:
        self.off()

    def frames(self) -> Generator[Frame, None, None]:
        while True:
            self._now_s += 1 / FPS
            yield Frame(self._scene.frame(self._now_s, self._power * self.is_lit), self._now_s)

    def settings(self) -> CameraSettings:
        return CameraSettings(SENSOR_WIDTH, SENSOR_HEIGHT, FPS)

    def on(self, power: float) -> None:
        self._power, self._lit_until_s = power, self._now_s + LEASE_S

    def renew(self) -> None:
        if not self.is_lit:
            raise DeviceError("The simulated laser switched itself off. Scan again.")
        self.on(self._power)

    def off(self) -> None:
        self._lit_until_s = 0.0

    def close(self) -> None:
        self.off()
