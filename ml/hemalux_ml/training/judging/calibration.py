"""Turning scores into probabilities that mean what they say, and into sets of possible classes."""

import math
from fractions import Fraction

import numpy as np
from scipy import optimize, special

from hemalux_domain.model_card import Calibration
from hemalux_ml.runtime import Floats

COVERAGE = Fraction(95, 100)

_ALWAYS_POSSIBLE_FROM = 0.05
_SLOPE_PRIOR = 10.0


def fit_calibration(scores: Floats, one_hot: Floats) -> Calibration:
    """From held-out scores. Scores that know nothing get slope 0, which gives the prevalence."""
    known = one_hot.any(axis=1)
    scores, one_hot = scores[known], one_hot[known]
    classes = one_hot.shape[1]
    counts = one_hot.sum(axis=0)
    prior = np.log((counts + 0.5) / (counts + 0.5).sum())
    # Platt's soft targets: n people without an error support (n + 1) / (n + 2), not certainty.
    doubt = 1 / (one_hot @ counts + 2)[:, None]
    wanted = one_hot * (1 - doubt) + (1 - one_hot) * doubt / (classes - 1)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slope, shifts = parameters[0], parameters[1:]
        log_p = special.log_softmax(slope * scores + prior + shifts, axis=1)
        error = np.exp(log_p) - wanted
        value = -(wanted * log_p).sum() + ((slope / _SLOPE_PRIOR) ** 2 + shifts @ shifts) / 2
        slope_gradient = (error * scores).sum() + slope / _SLOPE_PRIOR**2
        return float(value), np.append(slope_gradient, error.sum(axis=0) + shifts)

    # Held-out scores that are worse than chance are noise, so the slope may not turn them round.
    bounds = [(0, None)] + [(None, None)] * classes
    best = optimize.minimize(loss, np.zeros(1 + classes), jac=True, bounds=bounds).x
    return Calibration(float(best[0]), tuple((prior + best[1:]).tolist()))


def conformal_threshold(scores: Floats, coverage: Fraction = COVERAGE) -> float:
    """The split-conformal quantile. Too few people to promise the coverage gives infinity."""
    rank = math.ceil((len(scores) + 1) * coverage)
    return float(np.sort(scores)[rank - 1]) if rank <= len(scores) else math.inf


def rule_out_below(probabilities: Floats, one_hot: Floats) -> tuple[float, ...]:
    """Class by class, because pooled sets can leave out a rare class every time."""
    return tuple(
        float(np.clip(1 - conformal_threshold(1 - p[has > 0]), 0, _ALWAYS_POSSIBLE_FROM))
        for p, has in zip(probabilities.T, one_hot.T, strict=True)
    )
