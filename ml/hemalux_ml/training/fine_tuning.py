"""Trying whether a pretrained network gains by being tuned to a large cohort."""

from pathlib import Path

import numpy as np

from hemalux_domain.progress import Progress
from hemalux_ml.recipes import Recipe
from hemalux_ml.runtime import Floats, Network
from hemalux_ml.training.experiment import Experiment, Indices
from hemalux_ml.training.fit import smooth
from hemalux_ml.training.kernel import kernel_smoother

_EPOCHS = 3
_LEARNING_RATE = 1e-3
_MOST_PEOPLE = 2000
_NOTHING_TO_GAIN = 0.99


def try_fine_tuning(
    experiment: Experiment,
    tuners: Indices,
    recipe: Recipe,
    weights: Path | None,
    frozen: Network,
    emphasis: Floats | None,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[bytes | None, str]:
    """The tuned network if it clearly beat the frozen one, and a sentence on how it went."""
    people = rng.permutation(tuners)[:_MOST_PEOPLE]
    split = len(people) * 3 // 4
    taught, judges = people[:split], people[split:]
    frames, truth = experiment.frames[experiment.scored_frames[people]], experiment.truths[0]

    def estimates(features: Floats) -> Floats:
        head = kernel_smoother(features[:split], features[split:], emphasis)
        return smooth(head, truth.centred(taught)) + truth.prevalence(taught)

    before = estimates(frozen.run(frames, "features")[0])
    if np.mean(before.argmax(axis=1) == truth.of[judges]) >= _NOTHING_TO_GAIN:
        return None, "Fine-tuning was not tried: the frozen network left nothing to gain."

    from hemalux_ml.training import descent, networks

    module = descent.new_classifier(experiment, recipe, weights, rng)
    descent.teach(module, experiment, taught, _EPOCHS, _LEARNING_RATE, True, rng, progress)
    after = estimates(descent.run(module, frames)[0].cpu().numpy())
    wanted = truth.one_hot(judges)
    gains = np.square(before - wanted).sum(axis=1) - np.square(after - wanted).sum(axis=1)
    tried = f"Fine-tuning was tried on {len(people)} people who are never scored"
    if gains.mean() <= 2 * gains.std() / np.sqrt(len(gains)):
        return None, f"{tried}, and did not clearly help."
    return networks.to_onnx(module.body, "features"), f"{tried}. It helped, and is used."
