"""Photos of a settled tube of blood. They test the software, and say nothing of real tubes.

One number drives the class: the share of the cells that has dissolved. It shrinks the sediment
and tints the liquid by Beer and Lambert's law. Lengths are in tube widths, up from the bottom.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from hemalux_domain.images import Pixels
from hemalux_domain.sample import Hemolysis
from hemalux_hardware.simulated.photography import (
    Scene,
    backdrop,
    blurred,
    mottle,
    photographed,
    skin,
)

_PORTRAIT_PX = (320, 240)
_LANDSCAPE_SHARE = 0.2
_MOST_TILT_DEGREES = 10
_HARSHNESS = 0.8

# The dissolved share of clear cases, and of borderline ones, which meet the next class's.
_CLEAR = {
    Hemolysis.NONE: (0.0, 0.04),
    Hemolysis.PARTIAL: (0.11, 0.8),
    Hemolysis.COMPLETE: (0.95, 1.0),
}
_BORDERLINE = {
    Hemolysis.NONE: [(0.04, 0.07)],
    Hemolysis.PARTIAL: [(0.07, 0.11), (0.8, 0.88)],
    Hemolysis.COMPLETE: [(0.88, 0.95)],
}
_BORDERLINE_SHARE = 0.13
_NO_SEDIMENT_ABOVE = 0.95

# Optical depths in red, green and blue, through the tube's middle.
_HEMOGLOBIN = np.array([0.75, 9.0, 8.2], np.float32)  # at a hematocrit of 1, all dissolved
_BILIRUBIN = np.array([0.02, 0.17, 1.0], np.float32)
_PACKED_CELLS = np.array([1.15, 3.4, 3.2], np.float32)

_CAPS = (
    (0.75, 0.1, 0.12),
    (0.58, 0.42, 0.75),
    (0.3, 0.55, 0.85),
    (0.15, 0.55, 0.3),
    (0.92, 0.75, 0.15),
    (0.9, 0.9, 0.88),
)
_WALL = 0.05
_HALF_SHEET = 0.75  # the sheet that a tube is drawn on has room for its cap
_SHEET_MARGIN = 0.15


@dataclass(frozen=True)
class _Tube:
    length: float
    taper: float
    """How far up the bottom reaches its full width."""
    conical: bool
    surface: float
    sediment: float
    dissolved: float
    hematocrit: float


class _Sheet:
    """An upright drawing that lets `through` of the background pass, and adds `own` light."""

    def __init__(self, length: float, width_px: float) -> None:
        self.width_px = width_px
        self.x = np.arange(-_HALF_SHEET, _HALF_SHEET, 1 / width_px, dtype=np.float32)[None]
        top = length + _SHEET_MARGIN
        self.y = np.arange(top, -_SHEET_MARGIN, -1 / width_px, dtype=np.float32)[:, None]
        self.through = np.ones((self.y.size, self.x.size, 3), np.float32)
        self.own = np.zeros_like(self.through)

    def where(self, depth: ArrayLike) -> Scene:
        """1 where `depth` is positive, with an edge one pixel soft."""
        return (np.asarray(depth, np.float32) * self.width_px + 0.5).clip(0, 1).astype(np.float32)

    def between(self, values: Scene, low: float, high: float) -> Scene:
        return self.where(np.minimum(values - low, high - values))

    def paint(self, mask: Scene, colour: ArrayLike) -> None:
        self.through *= 1 - mask[..., None]
        self.own += mask[..., None] * (np.asarray(colour, np.float32) - self.own)

    def absorb(self, optical_depth: Scene) -> None:
        passed = np.exp(-optical_depth)
        self.through *= passed
        self.own *= passed

    def grain(self, rng: np.random.Generator, size: float) -> Scene:
        return mottle(rng, self.y.size, self.x.size, max(1.5, size * self.width_px))


def tube_photo(hemolysis: Hemolysis, rng: np.random.Generator) -> Pixels:
    """A whole photo, with one roughly upright tube somewhere in it."""
    height, width = _PORTRAIT_PX[::-1] if rng.random() < _LANDSCAPE_SHARE else _PORTRAIT_PX
    tube = _draw_tube(_draw_dissolved(hemolysis, rng), rng)
    sheet = _Sheet(tube.length, rng.uniform(0.6, 0.92) * height / tube.length)
    _add_contents(sheet, tube, rng)
    _add_glass(sheet, tube, rng)
    if rng.random() < 0.4:
        _add_graduations(sheet, tube, rng)
    if rng.random() < 0.45:
        _add_label(sheet, tube, rng)
    if rng.random() < 0.8:
        _add_cap(sheet, tube, rng)
    move = _draw_place(sheet, height, width, rng)
    scene = backdrop(rng, height, width, clutter=int(rng.choice([0, 0, 1, 2, 4])))
    scene *= cv2.warpAffine(sheet.through, move, (width, height), borderValue=(1, 1, 1))
    scene += cv2.warpAffine(sheet.own, move, (width, height))
    if rng.random() < 0.2:
        _add_fingers(scene, sheet, move, rng)
    return photographed(scene, rng, _HARSHNESS)


def _draw_dissolved(hemolysis: Hemolysis, rng: np.random.Generator) -> float:
    borderline = rng.random() < _BORDERLINE_SHARE
    low, high = rng.choice(_BORDERLINE[hemolysis]) if borderline else _CLEAR[hemolysis]
    return float(rng.uniform(low, high))


def _draw_tube(dissolved: float, rng: np.random.Generator) -> _Tube:
    conical = rng.random() < 0.35
    length = rng.uniform(4, 7.5)
    taper = rng.uniform(0.8, 1.3) if conical else rng.uniform(0.4, 0.55)
    surface = max(taper + 0.8, length * rng.uniform(0.35, 0.68))
    hematocrit = rng.uniform(0.25, 0.55)
    # The same volume stands higher in the narrow bottom than in the barrel.
    narrow = taper * (0.55 if conical else 0.33)
    volume = (surface - narrow) * hematocrit * max(0, 1 - dissolved / _NO_SEDIMENT_ABOVE)
    sediment = volume + narrow * min(1, volume / (taper - narrow)) ** 0.5
    return _Tube(length, taper, conical, surface, sediment, dissolved, hematocrit)


def _draw_place(sheet: _Sheet, height: int, width: int, rng: np.random.Generator) -> Scene:
    """The affine map from the sheet to the photo."""
    middle = np.array([sheet.x.size, sheet.y.size]) / 2
    tilt_degrees = np.clip(rng.normal(0, 4.5), -_MOST_TILT_DEGREES, _MOST_TILT_DEGREES)
    move = cv2.getRotationMatrix2D(middle.tolist(), float(tilt_degrees), 1)
    spare = np.maximum(0, np.array([width, height]) / 2 - np.abs(move[:, :2]) @ middle)
    place = np.array([width, height]) / 2 + spare * rng.uniform(-0.8, 0.8, 2)
    return np.asarray(move + np.outer(place - middle, (0, 0, 1)), np.float32)


def _depth_inside(sheet: _Sheet, tube: _Tube) -> Scene:
    """How far each point lies within the tube's outline."""
    if tube.conical:
        tip = 0.15
        flank = tip + (0.5 - tip) * np.clip((sheet.y - tip) / (tube.taper - tip), 0, 1)
        depth = flank - np.hypot(sheet.x, np.minimum(0, sheet.y - tip))
    else:
        depth = 0.5 - np.hypot(sheet.x, np.minimum(0, sheet.y / tube.taper - 1) / 2)
    return np.asarray(np.minimum(depth, tube.length - sheet.y), np.float32)


def _add_contents(sheet: _Sheet, tube: _Tube, rng: np.random.Generator) -> None:
    depth = _depth_inside(sheet, tube) - _WALL
    inside = sheet.where(depth)
    chord = 2 * np.sqrt(np.maximum(0, depth * (depth + 2 * np.abs(sheet.x))))
    path = 0.4 + 0.6 * chord  # refraction bends even the outermost rays through the liquid
    below = tube.surface + rng.uniform(0.1, 0.45) * sheet.x**2 - sheet.y
    liquid = inside * sheet.where(below)
    milky = rng.random() < 0.1
    sheet.paint(liquid * rng.uniform(*(0.7, 0.95) if milky else (0.25, 0.55)), (0.88, 0.87, 0.84))
    icteric = rng.random() < 0.1
    bilirubin = rng.uniform(0.9, 1.8) if icteric else rng.uniform(0.03, 0.7)
    hemoglobin = tube.dissolved * tube.hematocrit * rng.uniform(0.85, 1.2)
    sheet.absorb((liquid * path)[..., None] * (bilirubin * _BILIRUBIN + hemoglobin * _HEMOGLOBIN))
    cells = np.exp(-_PACKED_CELLS * rng.uniform(0.8, 1.3))
    floating = min(1, 6 * tube.dissolved * (1 - tube.dissolved)) * rng.uniform(0.4, 0.9)
    specks = np.clip(sheet.grain(rng, 0.05) - rng.uniform(1, 1.7), 0, 1)
    sheet.paint(liquid * specks * floating, cells)
    if tube.sediment:
        top = _WALL + tube.sediment + rng.normal(0, 0.1) * sheet.x + 0.012 * sheet.grain(rng, 0.3)
        packed = np.clip((top - sheet.y) / rng.uniform(0.03, 0.14) + 0.5, 0, 1)
        sheet.paint(inside * packed, cells * (0.75 + 0.35 * chord[..., None]))
    meniscus = inside * np.exp(-((below / rng.uniform(0.025, 0.05)) ** 2))
    sheet.absorb(meniscus[..., None] * rng.uniform(0.2, 0.55))


def _add_glass(sheet: _Sheet, tube: _Tube, rng: np.random.Generator) -> None:
    """Walls are dark against a light background and light against a dark one, and they glare."""
    depth = _depth_inside(sheet, tube)
    sheet.paint(sheet.where(depth) * rng.uniform(0.01, 0.06), (0.85, 0.86, 0.88))
    wall = sheet.between(depth, 0, _WALL)
    sheet.absorb(wall[..., None] * rng.uniform(0.2, 0.6))
    sheet.own += wall[..., None] * rng.uniform(0, 0.04)
    for _ in range(rng.integers(3)):
        streak = np.exp(-(((sheet.x - rng.uniform(-0.35, 0.35)) / rng.uniform(0.04, 0.07)) ** 2))
        reach = np.exp(-(((sheet.y / tube.length - rng.random()) / rng.uniform(0.15, 0.7)) ** 2))
        sheet.paint(streak * reach * sheet.where(depth - _WALL) * rng.uniform(0.2, 0.8), 1)


def _add_graduations(sheet: _Sheet, tube: _Tube, rng: np.random.Generator) -> None:
    gap, left = rng.uniform(0.25, 0.6), rng.uniform(-0.4, 0.1)
    rows = sheet.between(sheet.y % gap, gap / 2, gap / 2 + 0.025)
    rows *= sheet.between(sheet.y, tube.taper, tube.length - 0.8)
    marks = rows * sheet.between(sheet.x, left, left + rng.uniform(0.12, 0.3))
    sheet.paint(marks * rng.uniform(0.5, 0.9), rng.choice([0.1, 0.95]))


def _add_label(sheet: _Sheet, tube: _Tube, rng: np.random.Generator) -> None:
    """Whoever takes the photo turns the label aside, unless it is clear of the liquid."""
    high = tube.length - rng.uniform(0.6, 0.9)
    if rng.random() < 0.5:
        low, edge = tube.surface + rng.uniform(0.25, 0.6), rng.uniform(-0.6, -0.2)
    else:
        low, edge = rng.uniform(tube.taper + 0.3, tube.surface), rng.uniform(0.15, 0.38)
    across = sheet.x * int(rng.choice([-1, 1]))
    paper = sheet.between(sheet.y, low, high) * sheet.between(across, edge, 0.51)
    shading = 1 - 0.7 * sheet.x[..., None] ** 2
    sheet.paint(paper, shading * rng.uniform(0.82, 0.97) * rng.uniform(0.97, 1.03, 3))
    bars = (rng.random(sheet.y.shape) < 0.45) * sheet.between(sheet.y, low + 0.15, high - 0.15)
    sheet.paint(paper * bars * sheet.between(across, edge + 0.1, edge + rng.uniform(0.3, 0.7)), 0.2)


def _add_cap(sheet: _Sheet, tube: _Tube, rng: np.random.Generator) -> None:
    colour = rng.choice(_CAPS) if rng.random() < 0.8 else rng.random(3)
    half = rng.uniform(0.54, 0.66)
    rows = sheet.between(sheet.y, tube.length - rng.uniform(0.4, 0.95), tube.length + 0.1)
    ribs = rng.uniform(0, 0.1) * np.sin(sheet.x * rng.uniform(25, 50))
    shading = 1 + ribs - 0.35 * (sheet.x / half) ** 2
    sheet.paint(rows * sheet.between(sheet.x, -half, half), shading[..., None] * colour)


def _add_fingers(scene: Scene, sheet: _Sheet, move: Scene, rng: np.random.Generator) -> None:
    """A thumb and a finger that pinch the tube near its top."""
    thickness_px = sheet.width_px * rng.uniform(0.8, 1.2)
    hand = np.zeros(scene.shape[:2], np.float32)
    for side in (-1, 1):
        grip = (sheet.x.size / 2 + side * 0.9 * sheet.width_px, rng.uniform(0.5, 1) * thickness_px)
        tip = move @ (*grip, 1)
        knuckle = tip + len(scene) * np.array([side * rng.uniform(0.4, 1), -rng.uniform(0.3, 1)])
        ends = np.array([tip, knuckle], int).tolist()
        cv2.line(hand, ends[0], ends[1], 1, int(thickness_px))
    scene += blurred(hand, 1)[..., None] * (np.array(skin(rng), np.float32) - scene)
