"""A network trained by gradient descent, then tested once, frozen, on people set aside before."""

from pathlib import Path

import numpy as np

from hemalux_domain.errors import InputError
from hemalux_domain.progress import Progress
from hemalux_ml.recipes import Recipe
from hemalux_ml.runtime import Network
from hemalux_ml.training import descent
from hemalux_ml.training.experiment import Experiment
from hemalux_ml.training.fit import Fit, Round
from hemalux_ml.training.graphs import with_head
from hemalux_ml.training.kernel import Landmarks
from hemalux_ml.training.networks import WithColours, to_onnx

_LANDMARKS = 300  # they only judge novelty here
_CALIBRATION_PARTS = 5


def fit_end_to_end(
    experiment: Experiment,
    recipe: Recipe,
    weights: Path | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    tested = rng.permutation(experiment.set_aside())
    taught = experiment.without(tested)
    if len(taught) < 2:
        raise InputError(f"The recipe '{recipe.name}' needs more people. Collect at least ten.")

    module = descent.new_classifier(experiment, recipe, weights, rng)
    schedule = (recipe.epochs, recipe.learning_rate, recipe.anneal)
    epochs = descent.teach(module, experiment, taught, *schedule, rng, progress, watched=tested)
    progress("Exporting the network", 0.0)
    exported = to_onnx(WithColours(module), "features", "scores")
    one_each = experiment.frames[experiment.scored_frames]
    (features,) = Network(exported).run(one_each[taught], "features")
    widths = np.array([features.shape[1] - WithColours.WIDTH, WithColours.WIDTH])
    landmarks = Landmarks.among(features, np.repeat(1 / widths, widths), _LANDMARKS)
    network = with_head(exported, landmarks, None)

    scores, novelty = Network(network).run(one_each[tested], "scores", "novelty")
    parts = np.arange(len(tested)) * _CALIBRATION_PARTS // len(tested)
    rounds = tuple(
        Round(tested[own], scores[own], novelty[own], tested[~own], scores[~own])
        for own in (parts == part for part in np.unique(parts))
    )
    parameters = sum(parameter.numel() for parameter in module.parameters())
    facts = f"{parameters:,} parameters, trained on the {descent.device().type.upper()}."
    return Fit(network, rounds, scores, epochs=epochs, choices=(facts,))
