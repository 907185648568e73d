"""Trying whether a pretrained network gains by being tuned to a large cohort."""

from pathlib import Path

import numpy as np

from hemalux_domain.progress import Progress
from hemalux_ml.recipes.recipe import Backbone, Descent, Schedule
from hemalux_ml.runtime import Floats, Network
from hemalux_ml.training.experiment import Experiment, Indices
from hemalux_ml.training.fit import smooth
from hemalux_ml.training.heads.kernel import kernel_smoother
from hemalux_ml.training.lesson import Lesson

_PLAN = Descent(epochs=3, schedule=Schedule.COSINE)
_MOST_PEOPLE = 2000
_NOTHING_TO_GAIN = 0.99


def try_fine_tuning(
    experiment: Experiment,
    tuners: Indices,
    backbone: Backbone,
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

    from hemalux_ml.training.networks import descent, onnx_export

    lesson = Lesson.of(experiment, taught)
    module = descent.new_classifier(lesson, backbone, weights, rng)
    descent.teach(module, lesson, _PLAN, rng, progress)
    after = estimates(descent.run(module, frames)[0].cpu().numpy())
    wanted = truth.one_hot(judges)
    gains = np.square(before - wanted).sum(axis=1) - np.square(after - wanted).sum(axis=1)
    tried = f"Fine-tuning was tried on {len(people)} people who are never scored"
    if gains.mean() <= 2 * gains.std() / np.sqrt(len(gains)):
        return None, f"{tried}, and did not clearly help."
    tuned = onnx_export.to_onnx(module.body, frames.shape[1:], "features")
    return tuned, f"{tried}. It helped, and is used."
