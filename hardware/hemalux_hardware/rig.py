"""A camera and its light, used as one."""

import threading
from dataclasses import dataclass, field

from hemalux_domain.scan import RigKind, RigSettings
from hemalux_hardware.camera import Camera
from hemalux_hardware.laser import Laser


@dataclass(frozen=True)
class Rig:
    kind: RigKind
    camera: Camera
    laser: Laser | None = None
    laser_power: float = 1.0
    has_detector: bool = False
    exposure_chosen: bool = True
    """False for a camera that was never set up. A scan then finds an exposure for itself."""
    exposure_verified: bool = False
    in_use: threading.RLock = field(default_factory=threading.RLock, repr=False, compare=False)
    """Held while opening, scanning or closing, so that a scan waits for a slow opening."""

    @property
    def live(self) -> bool:
        """Whether frames come at their own pace, and not as fast as they are asked for."""
        return self.kind in (RigKind.LASER, RigKind.LAMP)

    def open(self) -> None:
        with self.in_use:
            if self.laser:  # first, because opening it makes sure that it is dark
                self.laser.open()
            self.camera.open()

    def settings(self) -> RigSettings:
        power = self.laser_power if self.laser else None
        return RigSettings(self.kind, self.camera.settings(), power, self.exposure_verified)

    def close(self) -> None:
        with self.in_use:
            if self.laser:
                self.laser.close()
            self.camera.close()
