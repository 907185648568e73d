"""From a cohort to a model file, evidence included."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from hemalux_domain import __version__
from hemalux_domain.cohort import Cohort
from hemalux_domain.errors import InputError
from hemalux_domain.ids import new_id
from hemalux_domain.model_card import ModelCard, Preprocessing, Provenance
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_ml.model_file import ModelFile
from hemalux_ml.recipes import Recipe
from hemalux_ml.training.evidence import find_evidence
from hemalux_ml.training.experiment import lay_out
from hemalux_ml.training.frozen import exported_measurer, fit_frozen
from hemalux_ml.training.judging import familiar_within, judge


def train(
    cohort: Cohort,
    recipe: Recipe,
    *,
    cache: Path,
    seed: int = 0,
    weights_folder: Path | None = None,
    progress: Progress = quietly,
) -> ModelFile:
    rng = np.random.default_rng(seed)
    experiment = lay_out(cohort, rng)
    weights = _weights_in(weights_folder, recipe)
    progress("Loading the network", 0.0)
    if recipe.epochs:
        from hemalux_ml.training.end_to_end import fit_end_to_end

        fit = fit_end_to_end(experiment, recipe, weights, rng, progress)
    else:
        fit = fit_frozen(experiment, exported_measurer(recipe, weights, cache), progress)

    targets = tuple(
        judge(truth, fit.rounds, find_evidence(experiment, truth, fit.tested, fit.scorer, rng))
        for truth in tracked(experiment.truths, "Shuffling the labels", progress)
    )
    card = ModelCard(
        id=new_id("M", blocks=2),
        task="finger",
        simulated=cohort.simulated,
        preprocessing=Preprocessing(),
        targets=targets,
        familiar_within=familiar_within(fit.rounds),
        provenance=Provenance(
            trained_at=datetime.now(UTC),
            hemalux_version=__version__,
            recipe=recipe.name,
            network=recipe.network,
            pretrained=recipe.pretrained,
            seed=seed,
            people=len(experiment.members),
            frames=len(experiment.frames),
            days=len({member.day for member in experiment.members} - {None}),
            people_identified=cohort.people_identified,
            copies=len(cohort.members) - len(experiment.members),
            unlabelled=cohort.unlabelled,
        ),
    )
    return ModelFile(card, fit.network)


def _weights_in(folder: Path | None, recipe: Recipe) -> Path | None:
    if folder is None:
        return None
    if not recipe.pretrained:
        raise InputError(f"The recipe '{recipe.name}' starts from scratch. Leave out --weights.")
    file = folder / "model.safetensors"  # never a checkpoint: loading one can run code
    if not file.is_file():
        raise InputError(f"There is no {file}. Fetch it from huggingface.co/timm/{recipe.network}.")
    return file
