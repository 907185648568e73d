import numpy as np
import pytest

from hemalux_domain.scan import Signal
from hemalux_hardware.pulse import pulse_bpm, waveform
from hemalux_hardware.replay import Replay
from hemalux_hardware.simulated.finger import Conditions, draw_finger, draw_group
from hemalux_hardware.simulated.optics import Scene

TIMES_S = np.arange(240) / 30
LEVELS = np.array([200.0, 60.0, 30.0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def windows(real_data):
    with np.load(real_data / "pulse" / "windows.npz") as data:
        return data["rgb"], data["bpm"]


def blood(bpm, times_s=TIMES_S, harmonics=(1, 0.4, 0.15)):
    """The volume of blood in the finger, from a heart whose rate swings with the breath."""
    phase = 2 * np.pi * bpm / 60 * (times_s + 0.015 * np.sin(1.6 * times_s))
    return sum(size * np.sin(k * phase) for k, size in enumerate(harmonics, 1))


def film(absorbed, rng, noise=0.1):
    """The mean colours of frames that lose this many percent of their light."""
    colours = LEVELS * (1 - 0.01 * absorbed[:, None])
    return colours + noise * rng.normal(size=colours.shape)


def shown_and_right(traces, truth_bpm):
    rates = np.array([pulse_bpm(TIMES_S, colours) for colours in traces], float)
    shown = ~np.isnan(rates)
    return shown.mean(), np.mean(np.abs(rates - truth_bpm)[shown] <= 10)


def test_most_real_windows_get_the_oximeters_rate(windows):
    shown, right = shown_and_right(*windows)
    assert shown >= 0.75 and right >= 0.97


def test_noise_costs_real_windows_their_rate_but_not_their_accuracy(windows, rng):
    rgb, bpm = (column[::3] for column in windows)
    noise = 0.02 * rgb.mean(axis=1, keepdims=True) * rng.normal(size=rgb.shape)
    shown, right = shown_and_right(rgb + noise, bpm)
    assert shown >= 0.3 and right >= 0.97


def test_a_real_clip_gives_its_known_rate_throughout(real_data):
    replay = Replay(real_data / "fingertip-videos" / "fingertip-1.avi")
    replay.open()
    rows = np.array([(f.time_s, *f.pixels[::8, ::8].mean(axis=(0, 1))) for f in replay.frames()])
    rates = [pulse_bpm(rows[i : i + 240, 0], rows[i : i + 240, 1:]) for i in range(0, 390, 60)]
    assert rates == pytest.approx([89] * 7, abs=5)


@pytest.mark.parametrize("seed", range(3))
def test_a_simulated_finger_gives_its_own_rate(seed):
    rng = np.random.default_rng(seed)
    finger = draw_finger(rng, draw_group(rng), Signal.NONE)
    scene = Scene(finger, Conditions(), rng, binning=8)
    colours = np.array([scene.frame(time_s).mean(axis=(0, 1)) for time_s in TIMES_S])
    assert pulse_bpm(TIMES_S, colours) == pytest.approx(finger.pulse_bpm, abs=2)


@pytest.mark.parametrize("harmonics", [(1,), (1, 0.4, 0.15), (0.6, 1, 0.5)])
@pytest.mark.parametrize("bpm", [52, 60, 90, 120, 150, 180])
def test_the_rate_is_neither_halved_nor_doubled(bpm, harmonics, rng):
    colours = film(blood(bpm, harmonics=harmonics), rng)
    assert pulse_bpm(TIMES_S, colours) == pytest.approx(bpm, rel=0.03)


@pytest.mark.parametrize("bpm", [43, 45, 48, 52, 56])
def test_a_slow_pulse_with_no_noise_at_all_gets_its_rate(bpm, rng):
    colours = film(blood(bpm, harmonics=(1, 0.35)), rng, noise=0)
    assert pulse_bpm(TIMES_S, colours) == pytest.approx(bpm, abs=1.5)


@pytest.mark.parametrize("span_s", [5, 12])
@pytest.mark.parametrize("fps", [10, 15, 120])
def test_any_frame_rate_will_do_despite_jitter_and_gaps(fps, span_s, rng):
    times_s = (np.arange(fps * span_s + 1) + rng.uniform(-0.3, 0.3, fps * span_s + 1)) / fps
    times_s = times_s[np.abs(times_s - 3) > 0.08]
    colours = film(blood(110, times_s), rng)
    assert pulse_bpm(86_400 + times_s, colours) == pytest.approx(110, abs=3)


@pytest.mark.parametrize("others", [0, 255])
@pytest.mark.parametrize("channel", range(3))
def test_one_live_channel_is_enough(channel, others, rng):
    colours = np.where(np.arange(3) == channel, film(blood(150), rng, noise=0.02), others)
    assert pulse_bpm(TIMES_S, colours) == pytest.approx(150, abs=3)
    assert np.corrcoef(waveform(TIMES_S, colours), blood(150))[0, 1] > 0.9


def test_breathing_and_a_slip_do_not_hide_the_pulse(rng):
    absorbed = blood(72) + 3 * np.sin(1.5 * TIMES_S) + 15 * (TIMES_S > 3.3)
    assert pulse_bpm(TIMES_S, film(absorbed, rng)) == pytest.approx(72, abs=3)


DRIFTS = {
    "walk": lambda rng: rng.normal(size=240).cumsum() / 5,
    "smoothed walk": lambda rng: np.convolve(rng.normal(size=254).cumsum(), [0.02] * 15, "valid"),
    "integrated walk": lambda rng: rng.normal(size=240).cumsum().cumsum() / 300,
    "steps": lambda rng: (TIMES_S[:, None] > rng.uniform(0, 8, 4)) @ rng.normal(0, 3, 4),
    "breathing": lambda rng: 3 * np.sin(rng.uniform(0.5, 3.6) * TIMES_S + rng.uniform(0, 7)),
    "settling": lambda rng: 20 * np.exp(-TIMES_S / rng.uniform(0.2, 3)),
}


@pytest.mark.parametrize("drift", DRIFTS)
def test_drift_gets_no_rate(drift, rng):
    traces = [film(DRIFTS[drift](rng), rng, noise) for noise in [0, 0.3] * 17]
    assert sum(pulse_bpm(TIMES_S, colours) is not None for colours in traces) <= 1


def test_a_brief_tremor_gets_no_rate(rng):
    assert pulse_bpm(TIMES_S, film(blood(140) * (np.abs(TIMES_S - 4) < 1), rng)) is None


@pytest.mark.parametrize("bpm", [33, 220])
def test_a_rhythm_outside_the_range_gets_no_rate(bpm, rng):
    assert pulse_bpm(TIMES_S, film(blood(bpm), rng)) is None


def test_a_scan_that_saw_under_five_seconds_gets_no_rate(rng):
    colours, ends = film(blood(90), rng), np.abs(TIMES_S - 4) > 2
    assert pulse_bpm(TIMES_S[:135], colours[:135]) is None
    assert pulse_bpm(TIMES_S[ends], colours[ends]) is None


@pytest.mark.parametrize("level", [0, 100, 255])
@pytest.mark.parametrize("count", [0, 1, 2, 240])
def test_flat_frames_give_a_flat_wave_and_no_rate(count, level):
    times_s, colours = TIMES_S[:count], np.full((count, 3), level)
    assert pulse_bpm(times_s, colours) is None
    assert waveform(times_s, colours).tolist() == [0] * count


@pytest.mark.parametrize("fps", [0.3, 1, 2, 120])
@pytest.mark.parametrize("count", [2, 3, 40])
def test_too_few_frames_still_give_a_wave_but_no_rate(count, fps, rng):
    times_s = np.arange(count) / fps
    colours = film(blood(72, times_s), rng)
    assert pulse_bpm(times_s, colours) is None
    assert np.isfinite(waveform(times_s, colours)).sum() == count


def test_the_wave_rises_with_the_blood_and_ignores_drift(rng):
    wave = waveform(TIMES_S, film(blood(72) + 2 * TIMES_S + np.sin(TIMES_S), rng))
    assert np.corrcoef(wave, blood(72))[0, 1] > 0.9
