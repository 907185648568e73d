"""A pretrained network with a kernel head. Everyone is taught and, in turn, tested."""

import gc
import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from hemalux_domain.errors import ModelError
from hemalux_domain.files import write_whole
from hemalux_domain.progress import Progress
from hemalux_ml.recipes import Body, Recipe
from hemalux_ml.runtime import Floats, Network
from hemalux_ml.training.augmentation import augment
from hemalux_ml.training.experiment import Experiment, Indices
from hemalux_ml.training.fit import Fit
from hemalux_ml.training.graphs import with_head
from hemalux_ml.training.kernel import kernel_smoother
from hemalux_ml.training.kernel_head import Features, fit_head

FINE_TUNE_FROM_PEOPLE = 3000

_AUGMENT_BELOW_PEOPLE = 1500
_AUGMENTED_COPIES = 2
_FRAMES_CHECKED = 64


def fit_frozen(
    experiment: Experiment,
    recipe: Recipe,
    held_out: list[Indices],
    weights: Path | None,
    cache: Path,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    measurer, emphasis = exported_body(recipe, weights, cache), _emphasis(recipe)
    choices, cross_validated = [], len(held_out) > 1
    if len(experiment.members) >= FINE_TUNE_FROM_PEOPLE and recipe.body is Body.STAGES:
        from hemalux_ml.training.fine_tuning import try_fine_tuning

        # Whoever helped to tune, or to decide on it, is never scored.
        tuners = experiment.fold_by_fold()[-1]
        held_out = [held for held in held_out if not np.isin(held, tuners).any()]
        frozen = Network(measurer)
        tuned, outcome = try_fine_tuning(
            experiment, tuners, recipe, weights, frozen, emphasis, rng, progress
        )
        measurer = tuned or measurer
        choices.append(outcome)

    # Features come from the exported graph, so what is scored is what is shipped.
    network = Network(measurer)
    (rows,) = network.run(experiment.frames, "features", progress=progress)
    augmented = None
    if len(experiment.members) < _AUGMENT_BELOW_PEOPLE:
        copies = augment(experiment.frames[experiment.scored_frames.repeat(_AUGMENTED_COPIES)], rng)
        (augmented,) = network.run(copies, "features", progress=progress)
        augmented = augmented.reshape(len(experiment.members), _AUGMENTED_COPIES, -1)
    head = fit_head(experiment, Features(rows, augmented, emphasis), held_out, progress)
    choices.append(f"The head's penalty is {head.setting.penalty:g}.")
    if augmented is not None:
        helped = "helped, and are used" if head.setting.augmented else "did not help"
        choices.append(f"Flips, turns, shifts, zooms and colour jitter {helped}.")

    whole = with_head(measurer, head.landmarks, head.weights)
    some = experiment.scored_frames[:_FRAMES_CHECKED]
    (scores,) = Network(whole).run(experiment.frames[some], "scores")
    if not np.allclose(scores, head.landmarks.kernel(rows[some]) @ head.weights, atol=5e-3):
        raise ModelError("The exported model disagrees with the tested one, so it was not kept.")

    smoother = partial(kernel_smoother, emphasis=emphasis)
    refit = (smoother, _first_visit_means(experiment, rows)) if cross_validated else None
    return Fit(whole, head.rounds, head.final_scores, refit, choices=tuple(choices))


def exported_body(recipe: Recipe, weights: Path | None, cache: Path) -> bytes:
    """Loading torch and exporting take far longer than the rest, so the result is kept."""
    definition = Path(__file__).with_name("networks.py").read_bytes()
    key = hashlib.sha256(repr(recipe).encode() + definition)
    key.update(weights.read_bytes() if weights else b"")
    file = cache / f"network-{key.hexdigest()[:16]}.sha256+onnx"
    with suppress(OSError):
        kept = file.read_bytes()
        if hashlib.sha256(kept[32:]).digest() == kept[:32]:
            return kept[32:]

    gc.disable()  # these make millions of objects that live on, and collecting only revisits them
    try:
        from hemalux_ml.training.networks import make_body, to_onnx

        graph = to_onnx(make_body(recipe, weights), "features")
    finally:
        gc.freeze()
        gc.enable()
    with suppress(OSError):  # without a cache it is only slower
        write_whole(file, hashlib.sha256(graph).digest() + graph)
    return graph


def _emphasis(recipe: Recipe) -> Floats | None:
    """Every stage gets the same say, however many channels it has."""
    if recipe.body is not Body.STAGES:
        return None
    widths = np.array(recipe.stage_widths)
    return np.tile(np.repeat(1 / widths, 2 * widths), 2)


def _first_visit_means(experiment: Experiment, rows: Floats) -> Floats:
    """Later visits are left out of the evidence: a study calls people back for their group."""
    visits = zip(experiment.starts, experiment.members, strict=True)
    return np.stack([rows[start : start + who.first_frames].mean(axis=0) for start, who in visits])
