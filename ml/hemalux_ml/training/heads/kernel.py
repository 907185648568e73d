"""Kernel ridge regression against a bounded set of landmarks, so cost grows in step with people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from hemalux_ml.runtime import Floats

MAX_LANDMARKS = 600
SHARPNESS = 0.5
"""The RBF kernel is exp(-SHARPNESS × the mean squared difference of standardised features)."""

FIXED_PENALTY = 0.3
"""For whatever is refitted many times, where choosing one would cost too much."""

_JITTER = 1e-4  # near-identical landmarks would otherwise get huge weights that cancel


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Training frames that any other frame is measured against."""

    centre: Floats
    scale: Floats
    points: Floats

    @classmethod
    def among(
        cls,
        features: Floats,
        emphasis: Floats | None = None,
        most: int = MAX_LANDMARKS,
        spares: Floats | None = None,
    ) -> "Landmarks":
        """From one row of features for each training person. `emphasis` weighs the columns.

        `spares` are more rows of theirs, for any places that are left.
        """
        shares = np.ones(features.shape[1]) if emphasis is None else emphasis
        spread = features.std(axis=0)
        # A channel that never fires in training must not dominate when it flickers later.
        floor = 0.05 * np.median(spread) + 1e-4
        scale = (np.sqrt(shares / shares.sum()) / (spread + floor)).astype(np.float32)
        centre = features.mean(axis=0)
        points = _evenly(features, most)
        if spares is not None:
            points = np.vstack([points, _evenly(spares, most - len(points))])
        return cls(centre, scale, (points - centre) * scale)

    def distances(self, features: Floats) -> Floats:
        return _squared_distances((features - self.centre) * self.scale, self.points)

    def kernel(self, features: Floats) -> Floats:
        return np.exp(-SHARPNESS * self.distances(features)).astype(float)

    def novelty(self, features: Floats) -> Floats:
        return self.distances(features).min(axis=1)

    def solve(self, gram: Floats, penalty: float, right: Floats) -> Floats:
        system = gram + penalty * self._own_kernel
        system[np.diag_indices_from(system)] += _JITTER
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, right, check_finite=False)

    @cached_property
    def _own_kernel(self) -> Floats:
        points = self.points.astype(float)  # in single precision it may not be positive definite
        return np.exp(-SHARPNESS * _squared_distances(points, points))


def kernel_smoother(taught: Floats, held: Floats, emphasis: Floats | None = None) -> list[Floats]:
    landmarks = Landmarks.among(taught, emphasis)
    kernel = landmarks.kernel(taught)
    reach = landmarks.solve(kernel.T @ kernel, FIXED_PENALTY, landmarks.kernel(held).T)
    return [reach.T, kernel.T]


def _evenly(rows: Floats, most: int) -> Floats:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def _squared_distances(rows: Floats, points: Floats) -> Floats:
    squares = rows @ points.T
    squares *= -2
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", points, points)
    return squares
