"""Compiles the shipped sketch against the Arduino core, and the emulator that runs it."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from hemalux_hardware.firmware import sketch_files

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
SIMAVR = Path("/usr/include/simavr")
# The Uno's Optiboot is missing here because Debian's build of it overruns the chip's flash.
BOOTLOADERS = {
    "none": None,
    "old nano": ARDUINO / "bootloaders/atmega/ATmegaBOOT_168_atmega328.hex",
}

_CORE = ARDUINO / "cores/arduino"
_CORE_SOURCES = (
    *("hooks.c", "wiring.c", "wiring_analog.c", "wiring_digital.c"),
    *("abi.cpp", "HardwareSerial.cpp", "HardwareSerial0.cpp", "main.cpp", "Print.cpp"),
)
# The Arduino IDE's flags. Debian's avr-gcc lacks DECIMAL_DIG, which the core needs.
_CHIP = ("-mmcu=atmega328p", "-Os", "-flto", "-ffunction-sections", "-fdata-sections")
_DEFINES = ("-DF_CPU=16000000L", "-DARDUINO=10819", "-DDECIMAL_DIG=__DECIMAL_DIG__")
_CPP = ("-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics")


@dataclass(frozen=True)
class Build:
    emulator: Path
    sketch_hex: Path
    millis_address: int
    """Where the Arduino core keeps the count that millis() returns."""


def missing_tools():
    programs = [name for name in ("avr-g++", "avr-objcopy", "gcc") if not shutil.which(name)]
    return programs + [str(folder) for folder in (ARDUINO, SIMAVR) if not folder.is_dir()]


def build(folder):
    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    (folder / "sketch.cpp").write_bytes(
        b"#include <Arduino.h>\n" + sketch_files()["hemalux/hemalux.ino"]
    )
    flags = (*_CHIP, *_DEFINES, f"-I{_CORE}", f"-I{ARDUINO / 'variants/standard'}", "-c")
    run("avr-gcc", *flags, "-std=gnu11", *(_CORE / n for n in _CORE_SOURCES if n.endswith(".c")))
    run("avr-g++", *flags, *_CPP, *(_CORE / n for n in _CORE_SOURCES if n.endswith(".cpp")))
    run("avr-g++", *flags, *_CPP, "-Wall", "-Wextra", "-Werror", "sketch.cpp")
    run("avr-gcc", *_CHIP, "-Wl,--gc-sections", *sorted(folder.glob("*.o")), "-o", "sketch.elf")
    run("avr-objcopy", "-O", "ihex", "-R", ".eeprom", "sketch.elf", "sketch.hex")
    source = Path(__file__).with_name("board.c")
    run("gcc", "-O2", "-Wall", f"-I{SIMAVR}", source, "-lsimavr", "-lutil", "-o", "board")
    symbols = [line.split() for line in run("avr-nm", "sketch.elf").splitlines()]
    millis = next(int(words[0], 16) for words in symbols if words[-1] == "timer0_millis")
    return Build(folder / "board", folder / "sketch.hex", millis & 0xFFFF)
