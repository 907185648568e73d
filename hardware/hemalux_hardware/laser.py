"""What the scan procedure needs of a laser."""

from typing import Protocol

LEASE_S = 0.4
"""How long the laser stays on after `on` or `renew`. The board ends the lease, not the host."""


class Laser(Protocol):
    def open(self) -> None:
        """Get ready with the light off, or raise `DeviceError`. Reconnects after a fault."""

    def on(self, power: float) -> None:
        """Light for one lease, at a share of full power."""

    def renew(self) -> None:
        """Extend the lease. It never lights a dark laser: it raises `DeviceError`, with why."""

    def off(self) -> None:
        """Never raises: if the board cannot be reached, the lease runs out by itself."""

    def close(self) -> None: ...
