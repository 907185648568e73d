"""How often a pulse rate is shown, and how often it is right, against a plain spectral peak.

Run it with the path of `windows.npz`: 8 s windows of mean frame colour, with an oximeter's rate.
"""

import sys
from time import perf_counter

import numpy as np

from hemalux_hardware.pulse import pulse_bpm, waveform

FPS = 30
TIMES_S = np.arange(8 * FPS) / FPS
DRIFTS = 300


def spectral_peak(times_s, colours):
    """The tallest peak of red from 40 to 200 bpm. It always answers."""
    even_s = np.arange(times_s[0], times_s[-1], 1 / FPS)
    red = np.interp(even_s, times_s, colours[:, 0])
    red -= np.polyval(np.polyfit(even_s, red, 1), even_s)
    return 40 + np.abs(np.fft.rfft(red * np.hanning(len(red)), 60 * FPS))[40:201].argmax()


def smoothed(values, kernel):
    padded = np.pad(values, len(kernel), "reflect", reflect_type="odd")
    return np.convolve(padded, kernel / kernel.sum(), "same")[len(kernel) : -len(kernel)]


def drifts(rng):
    """Ways for the light to change with no pulse. Each gives one trace of about unit size."""
    t, n, u = TIMES_S, len(TIMES_S), rng.uniform

    def walk():
        return rng.normal(size=n).cumsum() / 6

    def breathing():
        phase = 2 * np.pi * u(0.15, 0.4) * t + u(0, 7)
        return np.sin(phase) + 0.2 * np.sin(2 * phase + u(0, 7))

    return {
        "white noise": lambda: rng.normal(size=n),
        "random walk": walk,
        "walk, smoothed": lambda: smoothed(walk(), np.hanning(rng.integers(5, 45))),
        "walk, moving average": lambda: smoothed(walk(), np.ones(rng.integers(3, 31))),
        "walk, integrated": lambda: walk().cumsum() / 60,
        "noise, smoothed": lambda: (
            3 * smoothed(rng.normal(size=n), np.hanning(rng.integers(8, 60)))
        ),
        "ramp": lambda: u(-1, 1) * t / 2,
        "steps": lambda: sum(rng.normal() * (t > u(0, 8)) for _ in range(rng.integers(1, 6))),
        "jolts": lambda: sum(
            rng.normal(0, 2) * np.exp(-(((t - u(0, 8)) / u(0.1, 0.4)) ** 2)) for _ in range(3)
        ),
        "slow sinusoid": lambda: np.sin(2 * np.pi * u(0.05, 0.6) * t + u(0, 7)),
        "breathing": breathing,
        "exposure settling": lambda: u(-5, 5) * np.exp(-t / u(0.2, 3)) * np.cos(u(0, 4) * t),
    }


def without_pulse(drift, rng):
    """Half share one drift between the channels, and two in three have white noise."""
    shared = rng.random() < 0.5
    change = np.column_stack([drift()] * 3 if shared else [drift() for _ in range(3)])
    noise = rng.choice([0, 0.03, 0.3]) * rng.normal(size=change.shape)
    return TIMES_S, np.array([200, 60, 30]) * (1 + 0.01 * (change + noise)), np.nan


def conditions(rng):
    """Each takes a window and its rate, and gives times, colours and the rate to expect."""
    t, drift = TIMES_S, drifts(rng)

    def noisy(size):
        return lambda rgb, bpm: (t, rgb + size(rgb) * rng.normal(size=rgb.shape), bpm)

    def moved(name, size):
        return lambda rgb, bpm: (t, rgb * (1 + size * drift[name]()[:, None]), bpm)

    def faster(low, high, noise=0.0):
        def play(rgb, bpm):
            # A window played faster runs out, so whole beats of it are looped.
            rate, green = rng.uniform(low, high), np.diff(rgb[:, 1])
            end = 170 + np.correlate(green[170:], green[:35]).argmax()
            loop = rgb[:end] - np.arange(end)[:, None] / end * (rgb[end] - rgb[0])
            # They are counted, because speeding up would multiply the oximeter's own error.
            counts = np.arange(round(0.8 * bpm / 60 * t[end]), round(1.2 * bpm / 60 * t[end]) + 1)
            own_bpm = counts[np.abs(np.fft.rfft(loop[:, 1]))[counts].argmax()] * 60 / t[end]
            fast = [np.interp(t * rate / own_bpm, t[:end], c, period=t[end]) for c in loop.T]
            return t, np.transpose(fast) * (1 + noise * rng.normal(size=rgb.shape)), rate

        return play

    def camera(levels, noise):
        def film(rgb, bpm):
            colours = rgb / rgb.mean(axis=0) * levels + noise * rng.normal(size=rgb.shape)
            return t, colours.clip(0, 255), bpm

        return film

    def ragged(rgb, bpm):
        kept = (rng.random(len(t)) > 0.15) & (np.abs(t - rng.uniform(1, 7)) > 0.15)
        return (t + rng.uniform(-0.01, 0.01, len(t)))[kept], rgb[kept], bpm

    def notched(rgb, bpm):
        below = np.fft.rfftfreq(len(t), 1 / FPS)[:, None] < 1.5 * bpm / 60
        line = np.linspace(rgb[0], rgb[-1], len(t))
        spectrum = np.fft.rfft(rgb - line, axis=0) * np.where(below, 0.3, 1)
        return t, line + np.fft.irfft(spectrum, axis=0), bpm

    return {
        "as recorded": lambda rgb, bpm: (t, rgb, bpm),
        "noise, 2% of each channel's level": noisy(lambda rgb: 0.02 * rgb.mean(axis=0)),
        "noise, 2% of each channel's spread": noisy(lambda rgb: 0.02 * rgb.std(axis=0)),
        "noise, 2% of level, shared": moved("white noise", 0.02),
        "noise, 2% of 255": noisy(lambda rgb: 0.02 * 255),
        "100-150 bpm": faster(100, 150),
        "150-180 bpm": faster(150, 180),
        "100-180 bpm, 2% noise": faster(100, 180, 0.02),
        "red saturated": camera([275, 40, 10], 0.05),
        "red clipped, green 0": camera([254, 0, 0.3], 0.05),
        "whole levels only": lambda rgb, bpm: (t, rgb.round(), bpm),
        "fundamental cut to 30%": notched,
        "the same, 1% noise": lambda *window: noisy(lambda rgb: 0.01 * rgb)(*notched(*window)[1:]),
        "3% random walk": moved("random walk", 0.03),
        "5% breathing": moved("breathing", 0.05),
        "5% steps": moved("steps", 0.05),
        "3% jolts": moved("jolts", 0.03),
        "15 frames a second": lambda rgb, bpm: (t[::2], rgb[::2], bpm),
        "10 frames a second": lambda rgb, bpm: (t[::3], rgb[::3], bpm),
        "jitter and dropped frames": ragged,
        "5 s": lambda rgb, bpm: (t[:150], rgb[:150], bpm),
    }


def report(name, cases):
    truth = np.array([bpm for *_, bpm in cases])
    ours, plain = (
        np.array([method(times_s, colours) for times_s, colours, _ in cases], float)
        for method in (pulse_bpm, spectral_peak)
    )
    shown = ~np.isnan(ours)
    row = f"{name:<38}{shown.mean():>7.1%}"
    if shown.any() and not np.isnan(truth).any():
        right = np.abs(ours - truth)[shown] <= 10
        row += f"{right.mean():>11.1%}{np.mean(np.abs(plain - truth) <= 10):>15.1%}"
    print(row, flush=True)


def main(path):
    data, rng = np.load(path), np.random.default_rng(0)
    windows = list(zip(data["rgb"].astype(float), data["bpm"], strict=True))
    print(f"{'':<38}{'shown':>7}{'within 10':>11}{'spectral peak':>15}")
    for name, change in conditions(rng).items():
        cases = [change(*window) for window in windows]
        report(name, cases)
        if name == "as recorded":
            for person in np.unique(data["person_id"]):
                own = np.flatnonzero(data["person_id"] == person)
                report(f"  person {person}", [cases[index] for index in own])
    for name, drift in drifts(rng).items():
        report(f"no pulse: {name}", [without_pulse(drift, rng) for _ in range(DRIFTS)])
    for function in (pulse_bpm, waveform):
        start_s = perf_counter()
        for rgb, _ in windows[:100]:
            function(TIMES_S, rgb)
        print(f"{function.__name__}: {(perf_counter() - start_s) * 10:.1f} ms a call")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Give the path of windows.npz.")
    main(sys.argv[1])
