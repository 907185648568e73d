"""Finding the liquid in a photo of one roughly upright tube of blood.

Blood is a red patch that narrows to its bottom, between two parallel walls that go on above it.
A red cap has no walls above it, a ball has none at all, and a box does not narrow.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hemalux_domain.images import Pixels

_Map = NDArray[np.float32]
_Mask = NDArray[np.uint8]

_SEARCH_SIDE_PX = 320
_FLARE = 12  # added before a logarithm, so that the noise of black is not taken for a colour

_REDNESS_LEVELS = (0.35, 0.7, 0.18)  # usual; against a reddish background; washed out
_RED_HUES_DEGREES = (338, 16)  # through 0. Skin begins at about 20
_LEAST_PATCH_PX = 20
_MOST_PATCHES = 8

_TILTS_DEGREES = np.arange(-18, 18.1, 1.5)
_FAINTEST_EDGE = 0.015  # change in log brightness per pixel
_LEAST_HALF_WIDTH_PX = 8
_LEAST_WALL = 0.6  # of its length must show
_LEAST_WALL_ABOVE = 0.25
_LEAST_WALL_CONTRAST = 0.45  # in a rough texture there are edges everywhere
_MOST_WIDENING = 3
_LEAST_FALL_IN_RED = 0.3
_LEAST_RED = 0.15  # of the square of the tube's width
_WIDEST_TIP = 0.7  # of the tube's width
_WIDEST_TUBE = 0.5  # of the photo's width. A gel column that was cut out fills its picture

_FAINTEST_TINT = 0.06
_FAINTEST_STEP = 0.06

# In tube widths. The very tip is too small to keep its colour, so there is more room below it.
_SIDE_MARGIN = 0.12
_TOP_MARGIN = 0.25
_BOTTOM_MARGIN = 0.25


@dataclass(frozen=True, eq=False)
class _Tube:
    """Its columns and rows are those of the reduced photo once `turn` has set it upright."""

    turn: _Map
    middle: int
    half_width: int
    red_top: int
    bottom: int

    def walls(self, edges: _Map, top: int, bottom: int) -> float:
        """How much of the fainter wall shows between two rows, in or out of the picture."""
        sides = np.array([-self.half_width, self.half_width]) + self.middle
        if sides[0] < 0 or sides[1] >= edges.shape[1]:
            return 0
        return float(edges[max(0, top) : max(0, bottom), sides].sum(axis=0).min()) / (bottom - top)

    def barrel(self, edges: _Map) -> float:
        """The walls from one width to three above the bottom, where any tube's are straight."""
        width = 2 * self.half_width
        return self.walls(edges, self.bottom - 3 * width, self.bottom - width)


def find_tube(pixels: Pixels) -> Pixels | None:
    """The liquid, upright and at the photo's own resolution. None unless there is just one tube."""
    scale = min(1, _SEARCH_SIDE_PX / max(pixels.shape[:2]))
    if scale * min(pixels.shape[:2]) < 4 * _LEAST_HALF_WIDTH_PX:
        return None
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    logs = np.log(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.7) + _FLARE)
    edges, redness = _upright_edges(logs), _redness(logs)
    for level in _REDNESS_LEVELS:
        patches = list(_patches(redness > level))
        if _in_a_row(patches):
            return None
        found = (_tube_around(patch, edges) for patch in patches)
        if tubes := [tube for tube in found if tube and _ends_cleanly(tube, logs)]:
            tube = max(tubes, key=lambda tube: tube.bottom)
            if any(abs(other.middle - tube.middle) > 2 * tube.half_width for other in tubes):
                return None
            return _crop(pixels, scale, tube, _surface(tube, logs, edges))
    return None


def _redness(logs: _Map) -> _Map:
    """A ratio of channels, which shade leaves alone. It is 0 for any other hue."""
    hue_degrees = cv2.cvtColor(np.exp(logs), cv2.COLOR_RGB2HSV)[..., 0]
    red = (hue_degrees > _RED_HUES_DEGREES[0]) | (hue_degrees < _RED_HUES_DEGREES[1])
    return red * (logs[..., 0] - np.maximum(logs[..., 1], logs[..., 2]))


def _upright_edges(logs: _Map) -> _Map:
    """From 0 to 1. Clear glass counts as much as dark blood, once it is above the noise."""
    grey = logs @ np.full(3, 1 / 3, np.float32)
    down, across = np.abs(np.gradient(cv2.blur(grey, (1, 3))))
    faintest = max(_FAINTEST_EDGE, 4 * float(np.median(across)))
    return np.clip((across - down) / faintest, 0, 1) ** 2


def _patches(red: NDArray[np.bool_]) -> Iterator[_Mask]:
    """The largest first, joined across glare and graduations, and parted from thin lines."""
    square = np.ones((3, 3), np.uint8)
    mask = cv2.morphologyEx(red.astype(np.uint8), cv2.MORPH_OPEN, square)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, square, iterations=4)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    for index in np.argsort(-areas)[:_MOST_PATCHES]:
        if areas[index] >= _LEAST_PATCH_PX:
            yield (numbers == index + 1).astype(np.uint8)


def _in_a_row(patches: list[_Mask]) -> bool:
    """Three red patches of a size, side by side, are a rack of tubes or a gel card."""
    boxes = np.array([cv2.boundingRect(patch) for patch in patches]).reshape(-1, 4)
    widths, bottoms = boxes[:, 2], boxes[:, 1] + boxes[:, 3]
    alike = np.abs(widths[:, None] - widths) < widths / 3
    level = np.abs(bottoms[:, None] - bottoms) < widths
    return bool(((alike & level).sum(axis=1) >= 3).any())


def _turned(image: NDArray[np.generic], turn: _Map) -> _Map:
    return np.asarray(cv2.warpAffine(image.astype(np.float32), turn, image.shape[1::-1]))


def _upright_turn(patch: _Mask, edges: _Map) -> _Map:
    """The turn about the patch that stacks the edges above it into the fewest columns."""
    left, top, width, height = cv2.boundingRect(patch)
    reach = max(width, 4 * _LEAST_HALF_WIDTH_PX)
    centre, highest = (left + width / 2, top + height / 2), min(top, top + height - 4 * reach)
    window = np.array([(0, 0, centre[0] - reach), (0, 0, highest)])
    turns = [cv2.getRotationMatrix2D(centre, tilt, 1) for tilt in _TILTS_DEGREES]
    size = (2 * reach, top + height - reach - highest)  # without the bottom, whose flanks slope
    stacks = [cv2.warpAffine(edges, turn - window, size).mean(axis=0) for turn in turns]
    return turns[np.argmax(np.sum(np.power(stacks, 3), axis=1))].astype(np.float32)


def _wall_map(edges: _Map, turn: _Map) -> _Map:
    """Widened, because a tube tapers a little and its tilt is only nearly known."""
    return np.asarray(cv2.dilate(_turned(edges, turn), np.ones((1, 5), np.uint8)))


def _tube_around(patch: _Mask, edges: _Map) -> _Tube | None:
    turn = _upright_turn(patch, edges)
    red, walls = _turned(patch, turn) > 0.5, _wall_map(edges, turn)
    tube = _best_walled(list(_possible_tubes(red, turn)), walls)
    if tube is None:
        return None
    width = 2 * tube.half_width
    narrows = red[tube.bottom - 1 - width // 12].sum() < _WIDEST_TIP * width
    filled = red.sum() >= _LEAST_RED * width**2
    goes_on = tube.walls(walls, tube.red_top - width, tube.red_top - 2) >= _LEAST_WALL_ABOVE
    outside = replace(tube, half_width=tube.half_width + _LEAST_HALF_WIDTH_PX)
    stands_out = tube.barrel(walls) - outside.barrel(walls) >= _LEAST_WALL_CONTRAST
    in_a_scene = width < _WIDEST_TUBE * edges.shape[1]
    return tube if in_a_scene and narrows and filled and goes_on and stands_out else None


def _possible_tubes(red: NDArray[np.bool_], turn: _Map) -> Iterator[_Tube]:
    """From narrow to wide. A pellet in the tip of a cone is far narrower than its tube."""
    rows = np.flatnonzero(red.any(axis=1))
    if not rows.size:
        return
    top, bottom, red_half = int(rows[0]), int(rows[-1]) + 1, int(red.sum(axis=1).max()) // 2
    # The middle is taken near the bottom, where no label hides a side.
    columns = np.flatnonzero(red[max(0, bottom - red_half - 1) : bottom].any(axis=0))
    middle = round((columns[0] + columns[-1]) / 2)
    for half_width in range(max(_LEAST_HALF_WIDTH_PX, red_half), _MOST_WIDENING * red_half):
        yield _Tube(turn, middle, half_width, top, bottom)


def _best_walled(tubes: list[_Tube], walls: _Map) -> _Tube | None:
    """Of the pairs of edges that show about as well as any, the glass is the innermost."""
    shown = np.array([tube.barrel(walls) for tube in tubes])
    if shown.max(initial=0) < _LEAST_WALL:
        return None
    near = shown >= 0.85 * shown.max()
    first = int(near.argmax())
    return tubes[first + int(np.cumprod(near[first:]).sum()) // 2]


def _ends_cleanly(tube: _Tube, logs: _Map) -> bool:
    """Blood stops at the glass. A red part of something larger fades into the rest of it."""
    half = tube.half_width
    red_over_green = _turned(logs[..., 0] - logs[..., 1], tube.turn)
    axis = red_over_green[:, tube.middle - half // 2 : tube.middle + half // 2].mean(axis=1)
    within, below = axis[: tube.bottom][-half:], axis[tube.bottom + 2 :][: half // 2]
    return bool(below.size and within.max() - below.min() >= _LEAST_FALL_IN_RED)


def _surface(tube: _Tube, logs: _Map, edges: _Map) -> int:
    """The row where the liquid ends: the red may lie under a tinted or a colourless layer."""
    half, gap = tube.half_width, 2 + tube.half_width // 5
    start = tube.red_top - gap
    if start < half:
        return tube.red_top
    rising = _turned(logs, tube.turn)[start::-1]
    offsets = np.abs(np.arange(rising.shape[1]) - tube.middle) / half
    # A median across the tube passes over graduations, glare and the edge of a label.
    inside = np.median(rising[:, offsets < 0.75], axis=1)
    beside = np.median(rising[: 4 * half, (offsets >= 1) & (offsets < 2)], axis=(0, 1))
    if tinted_px := _tinted_px(inside - beside, gap):
        return start - tinted_px
    meniscus = start - _colourless_px(inside.mean(axis=1), gap)
    walls = tube.walls(_wall_map(edges, tube.turn), meniscus - half, meniscus - gap)
    return meniscus if walls >= _LEAST_WALL else start  # with no walls above, it was the rim


def _tinted_px(rising: _Map, gap: int) -> int:
    """How many rows stay yellower or redder than the background."""
    tint = rising[:, 0] - rising[:, 2]
    first = np.median(tint[: 2 * gap])
    if first < _FAINTEST_TINT:
        return 0
    faded = sliding_window_view(tint < first / 3, gap).all(axis=1)
    return int(faded.argmax())


def _colourless_px(brightness: _Map, gap: int) -> int:
    """How many even rows lead to one dark line. A label or a cap is a step, a barcode is many."""
    padded = np.pad(brightness, (gap, 3 * gap), "edge")
    below, above = padded[: -4 * gap], padded[2 * gap : -2 * gap]
    changed = np.abs(brightness - below) > _FAINTEST_STEP
    changed[:gap] = False
    first = int(changed.argmax())
    line = first + int(brightness[first : first + gap].argmin())
    dark = min(below[line], above[line]) - brightness[line] > _FAINTEST_STEP / 2
    alone = np.ptp(padded[line + 2 * gap : line + 4 * gap]) < below[line] - brightness[line]
    return line if dark and alone else 0


def _crop(pixels: Pixels, scale: float, tube: _Tube, surface: int) -> Pixels:
    width = 2 * tube.half_width
    reach = (0.5 + _SIDE_MARGIN) * width
    corner = np.array([tube.middle - reach, surface - _TOP_MARGIN * width])
    size = np.array([tube.middle + reach, tube.bottom + _BOTTOM_MARGIN * width]) - corner
    move = np.column_stack([tube.turn[:, :2], (tube.turn[:, 2] - corner) / scale])
    size_px = (size / scale).astype(int).tolist()
    return np.asarray(cv2.warpAffine(pixels, move, size_px, borderMode=cv2.BORDER_REPLICATE))
