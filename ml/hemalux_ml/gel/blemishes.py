"""Two things that are measured, because a network that is sure of a well can overlook them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hemalux_domain.gel.grade import Grade
from hemalux_domain.images import Pixels

_FAINTEST_LINE = 0.09  # in the log of red over green, above the gel over and under it
_LINE_REACH = 8  # rows, which is more than a band is thick
_CLIPPED = 250
_GLARE_ROWS = 6


def blemish(frame: Pixels, grade: Grade) -> str:
    """What to say after the well's name, or nothing."""
    height, width, _ = frame.shape
    middle = frame[:, width // 3 : 2 * width // 3]
    if grade is Grade.NEGATIVE and _red_line(middle[: 2 * height // 3]) > _FAINTEST_LINE:
        return "has a faint red line above its pellet"
    white = (middle.min(axis=2) >= _CLIPPED).mean(axis=1) > 0.8
    white &= (
        np.maximum.accumulate(~white) & np.maximum.accumulate(~white[::-1])[::-1]
    )  # not margins
    if white.mean() < 0.5 and sliding_window_view(white, _GLARE_ROWS).all(axis=1).any():
        return "has glare that could hide cells"
    return ""


def _red_line(rows: Pixels) -> float:
    red, green, _ = np.log(np.median(rows, axis=1) + 12).T
    redness = red - green
    lows = sliding_window_view(redness, _LINE_REACH).min(axis=1)
    over, under = lows[: -_LINE_REACH - 1], lows[_LINE_REACH + 1 :]
    return float((redness[_LINE_REACH:-_LINE_REACH] - np.maximum(over, under)).max())
