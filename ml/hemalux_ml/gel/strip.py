"""A band of a photo, turned and scaled so that a row of wells would stand upright in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from hemalux_domain.images import Pixels
from hemalux_ml.runtime import Floats

PITCH_PX = 40
"""From one well to the next, in a strip."""
CELL_PX = 8
"""The well finder's network gives one answer for each square of this side."""


@dataclass(frozen=True)
class Strip:
    """Places and directions are complex numbers, x + iy, with y downwards."""

    centre: complex
    step: complex
    """From one well to the next, in the photo."""
    width_px: int
    height_px: int

    def in_photo(self, places: np.ndarray) -> np.ndarray:
        return self.centre + (places - self._middle) * self.step / PITCH_PX

    def in_strip(self, places: np.ndarray) -> np.ndarray:
        return self._middle + (places - self.centre) * PITCH_PX / self.step

    def cut(self, photo: Pixels) -> Pixels:
        origin, across, down = self.in_photo(np.array([0, 1, 1j]))
        return resampled(
            photo, origin, across - origin, down - origin, self.width_px, self.height_px
        )

    def cells(self) -> np.ndarray:
        """The place in the strip of each of the network's answers."""
        rows, columns = np.mgrid[: self.height_px // CELL_PX, : self.width_px // CELL_PX]
        return CELL_PX * (columns + 1j * rows)

    @property
    def _middle(self) -> complex:
        return complex(self.width_px, self.height_px) / 2


def resampled(
    photo: Pixels, origin: complex, across: complex, down: complex, width_px: int, height_px: int
) -> Pixels:
    """`across` and `down` are the steps in the photo from one of the new pixels to the next."""
    finer = int(np.clip(round(abs(across) + 0.2), 1, 4))  # or fine specks would turn into noise
    origin -= (across + down) * (1 - 1 / finer) / 2
    steps = np.array([across / finer, down / finer, origin])
    matrix: Floats = np.stack([steps.real, steps.imag])
    size, flags = (finer * width_px, finer * height_px), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(photo, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(fine, (width_px, height_px), interpolation=cv2.INTER_AREA))
