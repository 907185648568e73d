"""The finger paper's other approach: the photodetector's voltage, looked up in a range table."""

import numpy as np

from hemalux_ml.runtime import Floats, Network
from hemalux_ml.training.experiment import Experiment, Indices
from hemalux_ml.training.fit import Fit, Round, smooth
from hemalux_ml.training.heads.graphs import range_table

_MOST_RANGES = 32
_PRIOR_PEOPLE = 2  # a range with few people in it stays near the prevalence
_LEAST_SPREAD_V = 0.02


def fit_voltage(experiment: Experiment, held_out: list[Indices]) -> Fit:
    volts = np.array([[member.detector_v] for member in experiment.members], np.float32)

    def scores(held: Indices, taught: Indices) -> Floats:
        if not len(taught):
            return np.zeros((len(held), experiment.truths[-1].columns.stop))
        return smooth(range_smoother(volts[taught], volts[held]), experiment.centred_truth(taught))

    def graph(people: Indices) -> bytes:
        edges = _edges(volts[people])
        table = _averager(volts[people], edges) @ experiment.centred_truth(people)
        spread = max(float(volts[people].std()), _LEAST_SPREAD_V)
        return range_table(edges, table, float(volts[people].mean()), spread)

    rounds = []
    for held in held_out:
        taught = experiment.without(held)
        parts = experiment.inner_folds(taught)
        inner = np.vstack([scores(part, np.setdiff1d(taught, part)) for part in parts])
        own, novelty = Network(graph(taught)).run(volts[held], "scores", "novelty")
        rounds.append(Round(held, own, novelty, np.concatenate(parts), inner))

    edges = ", ".join(f"{edge:.3f}" for edge in _edges(volts))
    return Fit(
        graph(experiment.everyone),
        tuple(rounds),
        np.vstack([each.scores for each in rounds]),
        refit=(range_smoother, volts) if len(held_out) > 1 else None,
        choices=(f"The ranges meet at {edges} V.",),
    )


def range_smoother(taught: Floats, held: Floats) -> list[Floats]:
    edges = _edges(taught)
    return [_in_range(held, edges), _averager(taught, edges)]


def _edges(volts: Floats) -> Floats:
    """Ranges that hold equally many people. They ignore the labels, as a refit requires."""
    ranges = int(np.clip(np.sqrt(len(volts)), 2, _MOST_RANGES))
    return np.quantile(volts, np.arange(1, ranges) / ranges).astype(np.float32)


def _in_range(volts: Floats, edges: Floats) -> Floats:
    return np.eye(len(edges) + 1)[(volts > edges).sum(axis=1)]


def _averager(volts: Floats, edges: Floats) -> Floats:
    members = _in_range(volts, edges).T
    return members / (members.sum(axis=1, keepdims=True) + _PRIOR_PEOPLE)
