"""A frozen pretrained network with a kernel head. Everyone is both taught and, in turn, tested."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from hemalux_domain.errors import ModelError
from hemalux_domain.files import write_whole
from hemalux_domain.progress import Progress
from hemalux_ml.recipes import Recipe
from hemalux_ml.runtime import Floats, Network
from hemalux_ml.training.evidence import refitting
from hemalux_ml.training.experiment import Experiment
from hemalux_ml.training.fit import Fit
from hemalux_ml.training.graphs import with_head
from hemalux_ml.training.kernel_head import cross_validate, fit_head

_FRAMES_CHECKED = 64


def fit_frozen(experiment: Experiment, measurer: bytes, progress: Progress) -> Fit:
    # Features come from the exported graph, so what is scored is what is shipped.
    (features,) = Network(measurer).run(experiment.frames, "features", progress=progress)
    rounds = []
    for each in cross_validate(experiment, features):
        rounds.append(each)
        progress("Testing on unseen people", len(rounds) / (experiment.folds.max() + 1))

    progress("Fitting on everyone", 0.0)
    head = fit_head(experiment, features)
    network = with_head(measurer, head.landmarks, head.weights)
    some = experiment.scored_frames[:_FRAMES_CHECKED]
    (scores,) = Network(network).run(experiment.frames[some], "scores")
    if not np.allclose(scores, head.scores(features[some]), atol=5e-3):
        raise ModelError("The exported model disagrees with the tested one, so it was not kept.")

    by_person: Floats = np.add.reduceat(features, experiment.starts) / experiment.counts[:, None]
    scorer = refitting(by_person, experiment.folds, experiment.ages)
    return Fit(network, tuple(rounds), experiment.everyone, scorer)


def exported_measurer(recipe: Recipe, weights: Path | None, cache: Path) -> bytes:
    """Loading torch and exporting take far longer than the rest, so the result is kept."""
    key = hashlib.sha256(
        repr(recipe).encode() + Path(__file__).with_name("networks.py").read_bytes()
    )
    key.update(weights.read_bytes() if weights else b"")
    file = cache / f"measurer-{key.hexdigest()[:16]}.sha256+onnx"
    with suppress(OSError):
        kept = file.read_bytes()
        if hashlib.sha256(kept[32:]).digest() == kept[:32]:
            return kept[32:]

    from hemalux_ml.training.networks import Measurer, to_onnx

    graph = to_onnx(Measurer(recipe, weights), "features")
    with suppress(OSError):  # without a cache it is only slower
        write_whole(file, hashlib.sha256(graph).digest() + graph)
    return graph
