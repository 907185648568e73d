"""The pulse in the mean colour of a scan's frames."""

import numpy as np
from numpy.typing import NDArray

Trace = NDArray[np.float64]


def waveform(times_s: Trace, colours: Trace) -> Trace:
    """The pulse wave to draw, one value for each time, beats upward."""
    if len(times_s) < 2:
        return np.zeros(len(times_s))
    level = np.log(colours.sum(axis=1) + 1)
    weights = np.exp(-0.5 * ((times_s[:, None] - times_s) / 0.4) ** 2)
    wave: Trace = weights @ level / weights.sum(axis=1) - level
    return wave


def pulse_bpm(times_s: Trace, colours: Trace) -> float | None:
    """The pulse rate, or None unless it can be trusted."""
    if len(times_s) < 40 or times_s[-1] - times_s[0] < 4.9:
        return None
    wave = np.interp(
        np.arange(times_s[0], times_s[-1], 1 / 30), times_s, waveform(times_s, colours)
    )
    power = np.abs(np.fft.rfft(wave, 1800)) ** 2
    bpm = 40 + int(power[40:200].argmax())
    return float(bpm) if power[bpm - 8 : bpm + 9].sum() > 0.5 * power.sum() + 1e-9 else None
