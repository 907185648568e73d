from collections import Counter

import numpy as np
import pytest

from hemalux_domain.blood_group import INDIAN_ABO, Rhd, parse_blood_group
from hemalux_domain.scan import Signal
from hemalux_hardware.simulated.cohort import volunteers
from hemalux_hardware.simulated.finger import draw_finger, rng_for


def test_with_no_signal_the_group_changes_nothing_about_a_finger():
    fingers = {
        draw_finger(rng_for("someone"), parse_blood_group(group), Signal.NONE)
        for group in ("O+", "A-", "AB+")
    }
    assert len(fingers) == 1


def test_groups_come_at_indian_frequencies():
    groups = [each.group for each in volunteers(2000, Signal.NONE, seed=0, frames=1)]
    shares = {abo: count / 2000 for abo, count in Counter(group.abo for group in groups).items()}
    assert shares == pytest.approx(INDIAN_ABO, abs=0.03)
    assert np.mean([group.rhd is Rhd.NEGATIVE for group in groups]) == pytest.approx(
        0.054, abs=0.015
    )


def test_a_seed_repeats_and_another_gives_other_people_on_other_days():
    first, same, other = (list(volunteers(30, Signal.WEAK, seed, 1)) for seed in (1, 1, 2))
    assert all(np.array_equal(a.frames, b.frames) for a, b in zip(first, same, strict=True))
    assert len({each.day for each in first}) >= 10
    assert not {each.day for each in first} & {each.day for each in other}
    assert not {each.person_id for each in first} & {each.person_id for each in other}
