"""The bench around the emulated chip: its cable, lid, photodetector, and a probe on the pin."""

import os
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

HZ = 16_000_000
BOOT_S = 0.85


@dataclass(frozen=True)
class Probe:
    """The laser's pin, in the chip's own time. Counts run from when the board was made."""

    now_s: float
    high: bool
    driven: bool
    rises: int
    high_s: float
    last_high_s: float


class EmulatedBoard:
    """Starts plugged in and booted, with its lid shut and its EEPROM blank.

    Its time moves only in `wait` and while it talks, until `follow_wall_clock` is called.
    """

    def __init__(self, build, folder, ports, serial_number="A1", bootloader=None):
        self._build, self._folder, self._ports = build, folder, ports
        self._serial_number = serial_number
        self._turn = threading.Lock()
        self._process = subprocess.Popen(
            [build.emulator, build.sketch_hex, *([bootloader] if bootloader else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.plug(f"ttyACM-{serial_number}")

    def plug(self, name):
        # A link of our own, as the system soon gives a closed terminal's name to someone else.
        self.port = str(self._folder / name)
        Path(self.port).symlink_to(self._tell("plug")[0])
        self._ports.add(self.port, self._serial_number)
        self.wait(BOOT_S)

    def unplug(self):
        self._ports.remove(self.port)
        Path(self.port).unlink()
        self._tell("unplug")

    def wait(self, seconds):
        self._tell("run", round(seconds * HZ))

    def follow_wall_clock(self):
        self._tell("pace", 1)

    def set_lid(self, is_open):
        self._tell("lid", is_open)

    def set_detector(self, volts):
        self._tell("detector", round(volts * 1000))

    def reset(self):
        self._tell("reset")

    def hang(self, interrupts):
        self._tell("hang", interrupts)

    def set_millis(self, count):
        self._tell("poke", self._build.millis_address, count)

    def inject(self, data):
        """Put bytes on the line behind the driver's back, and let the board hear them all."""
        line = os.open(self.port, os.O_WRONLY | os.O_NOCTTY)
        with os.fdopen(line, "wb") as wire:
            wire.write(data)
        self._tell("look")

    def probe(self):
        now, high, driven, rises, high_cycles, last_high = map(int, self._tell("look")[1:])
        return Probe(now / HZ, bool(high), bool(driven), rises, high_cycles / HZ, last_high / HZ)

    @property
    def is_lit(self):
        """Whether the pin was high within the last two periods of its PWM."""
        pin = self.probe()
        return pin.high or (pin.rises > 0 and pin.now_s - pin.last_high_s < 64e-6)

    def close(self):
        self._process.communicate()

    def _tell(self, command, a=0, b=0):
        with self._turn:
            print(command, int(a), int(b), file=self._process.stdin, flush=True)
            answer = self._process.stdout.readline()
        assert answer, "the emulator ended"
        return answer.split()
