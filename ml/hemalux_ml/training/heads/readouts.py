"""Heads that are fitted once to fixed features: the extreme learning machine and its rivals."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from hemalux_ml.recipes.recipe import Head
from hemalux_ml.runtime import Floats
from hemalux_ml.training.experiment import UNKNOWN, Indices, Truth

HIDDEN_NODES = 600
ELM_CS = (0.01, 0.1, 1.0, 10.0, 100.0)
"""The ELM's penalty is 1/C."""

_NEVER = -10.0  # the score of a class that nobody taught has


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Readout:
    """Standardised features, through random sigmoid nodes if it is an ELM, to scores."""

    centre: Floats
    scale: Floats
    hidden: Layer | None
    output: Layer

    def inputs(self, features: Floats) -> Floats:
        """What the output layer is given."""
        return _through(self.hidden, (features - self.centre) * self.scale)

    def scores(self, features: Floats) -> Floats:
        return self.output(self.inputs(features))


@dataclass(frozen=True, eq=False)
class Examples:
    truths: tuple[Truth, ...]
    features: Floats
    answers: Indices
    """Rows × questions."""

    @property
    def one_hot(self) -> Floats:
        pairs = zip(self.truths, self.answers.T, strict=True)
        return np.hstack([own[:, None] == np.arange(len(t.classes)) for t, own in pairs]) * 1.0

    def only(self, rows: np.ndarray) -> "Examples":
        return Examples(self.truths, self.features[rows], self.answers[rows])


def fit_readout(
    head: Head, examples: Examples, seed: int, c: float = 1.0, nodes: int = HIDDEN_NODES
) -> Readout:
    features = examples.features.astype(float)
    spread = features.std(axis=0)
    centre, scale = features.mean(axis=0), 1 / (spread + 0.05 * spread.mean() + 1e-6)
    standard = (features - centre) * scale
    if head not in (Head.ELM, Head.PLAIN_ELM):
        return Readout(centre, scale, None, _fit_linear(head, standard, examples, seed))

    # Scaled so that a node's input has a spread of about 1. Any more, and the sigmoids saturate.
    rng, reach = np.random.default_rng(seed), np.sqrt(3 / standard.shape[1])
    hidden = Layer(rng.uniform(-reach, reach, (len(centre), nodes)), rng.uniform(-1, 1, nodes))
    activity, wanted = _through(hidden, standard), examples.one_hot
    if head is Head.PLAIN_ELM:
        weights = linalg.lstsq(activity, wanted, cond=1e-6)[0]
    else:
        system = activity.T @ activity + np.eye(nodes) / c
        weights = linalg.solve(system, activity.T @ wanted, assume_a="pos")
    return Readout(centre, scale, hidden, Layer(weights, np.zeros(wanted.shape[1])))


def choose_c(examples: Examples, folds: Sequence[np.ndarray], seed: int) -> float:
    """The ELM's C with the least squared error over these folds, which are masks of rows."""

    def error(c: float) -> float:
        total = 0.0
        for held in folds:
            readout = fit_readout(Head.ELM, examples.only(~held), seed, c)
            tested = examples.only(held)
            total += np.square(readout.scores(tested.features) - tested.one_hot).sum()
        return total

    return min(ELM_CS, key=error) if len(folds) > 1 else 1.0


def _through(hidden: Layer | None, standard: Floats) -> Floats:
    return special.expit(hidden(standard)) if hidden else standard


def _fit_linear(head: Head, standard: Floats, examples: Examples, seed: int) -> Layer:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    width, scores = standard.shape[1], examples.truths[-1].columns.stop
    weights, bias = np.zeros((width, scores)), np.full(scores, _NEVER)
    for truth, answers in zip(examples.truths, examples.answers.T, strict=True):
        known = answers != UNKNOWN
        columns = truth.columns.start + np.unique(answers[known])
        if len(columns) < 2:
            bias[columns] = 0
            continue
        c = 30 / width  # a wide row of standardised features is as long as a narrow one scaled up
        model = LinearSVC(C=c, random_state=seed) if head is Head.SVM else LogisticRegression(C=c)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(standard[known], answers[known])
        signs = np.array([-0.5, 0.5]) if len(columns) == 2 else 1  # two classes get one score
        weights[:, columns], bias[columns] = model.coef_.T * signs, model.intercept_ * signs
    return Layer(weights, bias)
