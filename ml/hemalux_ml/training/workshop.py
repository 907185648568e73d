"""Where the parts of a model are made. Recipes that are compared share the parts that they can."""

import hashlib
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hemalux_domain.images import Pixels

T = TypeVar("T")


@dataclass
class _Part:
    value: Any
    seconds: float
    paid_by: int


class Workshop:
    """A part is known by the content that went into it, so sharing one can leak nothing."""

    def __init__(self, cache: Path, weights_folder: Path | None = None) -> None:
        self.cache, self.weights_folder = cache, weights_folder
        self.seconds_saved = 0.0
        """What the present recipe would have spent on parts that an earlier one made."""
        self._parts: dict[Hashable, _Part] = {}
        self._recipe = 0

    def begin_recipe(self) -> None:
        self._recipe += 1
        self.seconds_saved = 0.0

    def part(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._parts:
            started = time.perf_counter()
            self._parts[key] = _Part(make(), time.perf_counter() - started, self._recipe)
        value: T = self._take(key)
        return value

    def for_each(
        self, kind: Hashable, frames: Pixels, make: Callable[[Pixels], np.ndarray]
    ) -> np.ndarray:
        """A part for each frame. `make` is given only the frames that are new to it."""
        keys = [(kind, fingerprint(frame)) for frame in frames]
        if new := [place for place, key in enumerate(keys) if key not in self._parts]:
            started = time.perf_counter()
            made = make(frames[new])
            seconds = (time.perf_counter() - started) / len(new)
            for place, value in zip(new, made, strict=True):
                self._parts[keys[place]] = _Part(value, seconds, self._recipe)
        return np.stack([self._take(key) for key in keys])

    def _take(self, key: Hashable) -> Any:
        part = self._parts[key]
        if part.paid_by != self._recipe:
            part.paid_by = self._recipe
            self.seconds_saved += part.seconds
        return part.value


def fingerprint(*arrays: np.ndarray) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
