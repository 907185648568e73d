"""Timing whole processes, side by side. Needs Linux or macOS."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HEMALUX = Path(sys.executable).with_name("hemalux")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.megabytes:6.0f} MB"


def run(*command: object) -> Cost:
    """Wall time and peak memory. A child starts from our own size, so import nothing big here."""
    started = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, usage.ru_maxrss * unit / 1e6, output)


def side_by_side(commands: dict[str, list[object]], repeats: int) -> dict[str, Cost]:
    """Medians of alternating runs, after one run of each to warm the disk's cache."""
    rounds = [
        {name: run(*command) for name, command in commands.items()} for _ in range(repeats + 1)
    ]
    return {
        name: Cost(
            statistics.median(each[name].seconds for each in rounds[1:]),
            statistics.median(each[name].megabytes for each in rounds[1:]),
        )
        for name in commands
    }
