"""The hemolysis paper's experiments on the ELM: hidden nodes, and the number of folds.

They stay within the people whom the comparison taught, and nothing is chosen by them.
"""

from dataclasses import dataclass, replace

import numpy as np

from hemalux_domain.progress import Progress, tracked
from hemalux_ml.recipes.hemolysis import CNN_ELM, GAN_CNN_ELM, GAN_ELM, GAN_ELM_L1
from hemalux_ml.runtime import Floats
from hemalux_ml.training.assembly import Assembly
from hemalux_ml.training.experiment import Indices, make_folds
from hemalux_ml.training.heads.readouts import HIDDEN_NODES
from hemalux_ml.training.trainer import Trained
from hemalux_ml.training.workshop import Workshop

NODES = (10, 100, 200, 400, HIDDEN_NODES, 800, 1000, 2000)
FOLDS = range(2, 11)


@dataclass(frozen=True)
class Sweeps:
    """Shares of right answers."""

    by_nodes: dict[str, dict[int, float]]
    """For each recipe, over four folds with a GAN fitted inside each."""
    by_folds: dict[int, float]
    each_fold: tuple[float, ...]
    folds_together: float
    """On the people set aside, from the four folds' ELMs averaged."""
    without_folds: float


def sweep(papers: Trained, workshop: Workshop, progress: Progress) -> Sweeps | None:
    """From the comparison's GAN-CNN-ELM. None where too few were taught to make folds of."""
    experiment, tested = papers.experiment, papers.fit.tested
    taught, truth = experiment.without(tested), experiment.truths[0]
    folds = experiment.inner_folds(taught)
    if len(folds) < 2:
        return None
    seed = papers.file.card.provenance.seed
    whole = Assembly(experiment, GAN_CNN_ELM, taught, workshop, seed, progress)

    def scores(assembly: Assembly, people: Indices, nodes: int = HIDDEN_NODES) -> Floats:
        features = assembly.features(experiment.frames[experiment.scored_frames[people]])
        return assembly.readout(nodes)[0].scores(features)[:, truth.columns]

    def right(given: Floats, people: Indices) -> int:
        return int((given.argmax(axis=1) == truth.of[people]).sum())

    def leaving_out(assembly: Assembly, held: Indices) -> Assembly:
        return replace(assembly, taught=np.setdiff1d(taught, held))

    def validated(assembly: Assembly, parts: list[Indices], nodes: int = HIDDEN_NODES) -> list[int]:
        return [right(scores(leaving_out(assembly, held), held, nodes), held) for held in parts]

    by_nodes = {
        recipe.name: {
            nodes: sum(validated(replace(whole, recipe=recipe), folds, nodes)) / len(taught)
            for nodes in tracked(NODES, f"{recipe.name}: Sweeping the hidden nodes", progress)
        }
        for recipe in (GAN_CNN_ELM, GAN_ELM_L1, GAN_ELM)
    }
    owners, rng = (
        np.unique(experiment.owners[taught], return_inverse=True)[1],
        np.random.default_rng(seed),
    )
    by_folds = {}
    for count in tracked(FOLDS[: owners.max()], "Sweeping the folds", progress):
        numbers = make_folds([None] * (owners.max() + 1), rng, count)[owners]
        parts = [taught[numbers == number] for number in range(count)]
        by_folds[count] = sum(validated(replace(whole, recipe=CNN_ELM), parts)) / len(taught)
    together = np.sum([scores(leaving_out(whole, held), tested) for held in folds], axis=0)
    return Sweeps(
        by_nodes,
        by_folds,
        tuple(np.divide(validated(whole, folds), list(map(len, folds))).tolist()),
        folds_together=right(together, tested) / len(tested),
        without_folds=float(papers.held_out[0].right.mean()),
    )
