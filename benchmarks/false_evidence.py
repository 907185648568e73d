"""How often the evidence test passes when it should not, and fails when it should not."""

import sys
from dataclasses import replace

import numpy as np

from hemalux.station import cache
from hemalux_domain.blood_group import INDIAN_ABO
from hemalux_domain.cohort import Cohort, Member
from hemalux_domain.person import Sex
from hemalux_domain.scan import Signal
from hemalux_hardware.simulated.cohort import volunteers
from hemalux_ml.recipes.recipe import OPTIMIZED
from hemalux_ml.training.cores import one_blas_thread
from hemalux_ml.training.experiment import lay_out
from hemalux_ml.training.heads.kernel import kernel_smoother
from hemalux_ml.training.judging.evidence import find_evidence, refitting
from hemalux_ml.training.trainer import train
from hemalux_ml.training.workshop import Workshop

PEOPLE = 103
COHORTS = 100
NULL_COHORTS = 2000
NEAR_COPIES = 8


def rendered(signal, seed, copies):
    """With `copies`, each person's one frame comes many times over, with a little noise."""
    rng = np.random.default_rng(seed)
    members = []
    for v in volunteers(PEOPLE, signal, seed, frames=1):
        frames = v.frames
        if copies:
            frames = (
                (frames + rng.normal(0, 2, (copies, 32, 32, 3))).round().clip(0, 255).astype("u1")
            )
        members.append(
            Member(v.person_id, str(v.group), frames, v.day.toordinal(), v.station, v.sex, v.age)
        )
    return Cohort(tuple(members), blood_groups=True, simulated=True)


def images():
    for copies in (0, NEAR_COPIES):
        for signal in (Signal.NONE, Signal.CONFOUNDED, Signal.STRONG):
            cohorts = (rendered(signal, 1000 + seed, copies) for seed in range(COHORTS))
            cards = [train(each, OPTIMIZED, Workshop(cache())).file.card for each in cohorts]
            found = sum(card.targets[0].evidence.found for card in cards)
            print(
                f"{signal}, {copies or 'no'} near-copies: evidence in {found} of {COHORTS}",
                flush=True,
            )


@one_blas_thread()
def features():
    rng, low = np.random.default_rng(0), 0
    pixels = rng.integers(0, 256, (PEOPLE, 1, 32, 32, 3), np.uint8)
    for _ in range(NULL_COHORTS):
        labels = rng.choice(list(INDIAN_ABO), PEOPLE, p=list(INDIAN_ABO.values()))
        days, ages = rng.integers(10, size=PEOPLE), rng.integers(18, 66, PEOPLE)
        members = [
            Member(str(i), str(labels[i]), pixels[i], days[i], age=ages[i]) for i in range(PEOPLE)
        ]
        members = [replace(member, sex=list(Sex)[rng.integers(2)]) for member in members]
        experiment = lay_out(Cohort(tuple(members), True, True), rng)
        rows = rng.normal(size=(PEOPLE, 64)) + rng.normal(size=(10, 64))[days] + ages[:, None] / 30
        scorer = refitting(kernel_smoother, rows, experiment.folds, experiment.ages)
        test = find_evidence(experiment, experiment.truths[0], experiment.everyone, scorer, rng)
        low += test.evidence.p_value <= 0.01
    print(f"synthetic features: p ≤ 0.01 in {low} of {NULL_COHORTS}", flush=True)


for part in sys.argv[1:] or ("features", "images"):
    {"features": features, "images": images}[part]()
