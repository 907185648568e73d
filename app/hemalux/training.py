"""Training on a study or an image set."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from hemalux import station
from hemalux_db.image_set import read_image_set
from hemalux_db.location import is_study
from hemalux_domain.cohort import Cohort
from hemalux_domain.errors import ModelError
from hemalux_domain.progress import Progress, quietly
from hemalux_ml.model_file import ModelFile
from hemalux_ml.recipes import DEFAULT_RECIPE, find_recipe

NEEDS_THE_EXTRA = (
    'Training needs the train extra. In Hemalux\'s folder, run: pip install ".[train]"'
)


@dataclass(frozen=True)
class TrainingOrder:
    source: Path
    """A study or an image set."""
    recipe: str = DEFAULT_RECIPE
    seed: int = 0
    weights_folder: Path | None = None
    real_only: bool = False
    """The model is meant for a real study, so simulated data is refused before any work."""


def can_train() -> bool:
    return all(find_spec(name) for name in ("torch", "timm", "onnx", "onnxscript", "scipy"))


def train_model(order: TrainingOrder, progress: Progress = quietly) -> ModelFile:
    """Writes nothing, so it can be killed at any moment."""
    if not can_train():
        raise ModelError(NEEDS_THE_EXTRA)
    recipe = find_recipe(order.recipe)
    cohort = load_cohort(order.source, progress)
    if order.real_only and cohort.simulated:
        raise ModelError(
            f"{order.source} holds simulated images, so a real study cannot train on it. "
            "Use a simulated study for it."
        )

    from hemalux_ml.training.trainer import train

    return train(
        cohort,
        recipe,
        cache=station.cache(),
        seed=order.seed,
        weights_folder=order.weights_folder,
        progress=progress,
    )


def load_cohort(source: Path, progress: Progress = quietly) -> Cohort:
    if not is_study(source):
        return read_image_set(source, progress)

    from hemalux_db.export import study_cohort
    from hemalux_db.study import open_study

    with open_study(source) as study:
        return study_cohort(study, progress)
