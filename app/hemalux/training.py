"""Auditing, training and comparing, on a study or an image set."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from hemalux import station
from hemalux_db.importing.image_set import list_entries, read_image_set
from hemalux_db.importing.picture_set import read_picture_set
from hemalux_db.location import Location, is_study, shown
from hemalux_domain.cohort import Cohort, Selection
from hemalux_domain.errors import InputError, ModelError
from hemalux_domain.images import read_picture
from hemalux_domain.ledger import UNCOUNTED, EvidenceTest, allowance_for
from hemalux_domain.progress import Progress, quietly
from hemalux_domain.task import Task
from hemalux_ml.audit import Finding, Kind, audit
from hemalux_ml.framing import frame_of, preprocessing_for, usual_preprocessing
from hemalux_ml.model_file import ModelFile
from hemalux_ml.recipes import UNCHANGED, Changes, find_recipe
from hemalux_ml.recipes.hemolysis import GAN_CNN_ELM
from hemalux_ml.recipes.recipe import DEFAULT_RECIPE, Body, Recipe

if TYPE_CHECKING:
    from hemalux.report.comparison import Comparison
    from hemalux_db.study import Study
    from hemalux_ml.training.trainer import Trained
    from hemalux_ml.training.workshop import Workshop

NEEDS_THE_EXTRA = (
    'Training needs the train extra. In Hemalux\'s folder, run: pip install ".[train]"'
)
GEL_COMPARISON_EPOCHS = 15
"""A tenth of the gel paper's schedule, whose ten rows would otherwise take a CPU days."""

_EXTRA = ("torch", "timm", "onnx", "onnxscript", "scipy", "sklearn", "matplotlib", "jinja2")
_PICTURES_TRIED = 25


@dataclass(frozen=True)
class TrainingOrder:
    source: Location
    """A study or an image set."""
    task: Task = Task.FINGER
    recipes: tuple[str, ...] = (DEFAULT_RECIPE,)
    """One to train, or several to compare."""
    changes: Changes = UNCHANGED
    seed: int = 0
    weights_folder: Path | None = None
    selection: Selection = field(default_factory=Selection)
    real_only: bool = False
    """The model is meant for a real study, so simulated data is refused before any work."""


def can_train() -> bool:
    return all(find_spec(name) for name in _EXTRA)


def audit_source(order: TrainingOrder, progress: Progress = quietly) -> list[Finding]:
    with _opened(order, progress) as (cohort, _):
        return audit(cohort)


def train_model(
    order: TrainingOrder, progress: Progress = quietly
) -> tuple[ModelFile, list[Finding]]:
    """Its one write is the test that a study has spent, so it can be killed at any moment."""
    (name,) = order.recipes
    recipe = find_recipe(name, order.task, order.changes)
    (trained,), findings = _train(order, [recipe], _workshop(order), progress)
    progress("Writing the report", 0.0)

    from hemalux.report.evidence import evidence_report

    return replace(trained.file, report=evidence_report(trained, findings).encode()), findings


def compare_recipes(order: TrainingOrder, progress: Progress = quietly) -> "Comparison":
    """Epochs change the recipes that have epochs, and leave the others as they are."""
    epochs = order.changes.epochs or (GEL_COMPARISON_EPOCHS if order.task is Task.GEL else None)
    shortened = Changes(epochs=epochs)
    recipes = [find_recipe(name, order.task) for name in order.recipes]
    recipes = [find_recipe(r.name, order.task, shortened) if r.descent else r for r in recipes]
    recipes = list(dict.fromkeys(recipes))
    if len(recipes) < 2:
        raise InputError("A comparison needs two recipes or more. Give --recipe for each.")
    workshop = _workshop(order)
    results, findings = _train(order, recipes, workshop, progress)

    from hemalux.report.comparison import compare
    from hemalux_ml.training.sweeps import sweep

    papers = next((each for each in results if each.recipe == GAN_CNN_ELM), None)
    wanted = papers and order.task is Task.HEMOLYSIS and len(recipes) > 2
    return compare(
        results, findings, sweep(papers, workshop, progress) if papers and wanted else None
    )


def comparison_page(order: TrainingOrder, progress: Progress = quietly) -> bytes:
    comparison = compare_recipes(order, progress)

    from hemalux.report.comparison import comparison_report

    return comparison_report(comparison).encode()


def _workshop(order: TrainingOrder) -> "Workshop":
    if not can_train():
        raise ModelError(NEEDS_THE_EXTRA)

    from hemalux_ml.training.workshop import Workshop

    return Workshop(station.cache(), order.weights_folder)


def _train(
    order: TrainingOrder, recipes: Sequence[Recipe], workshop: "Workshop", progress: Progress
) -> tuple[list["Trained"], list[Finding]]:
    with _opened(order, progress) as (cohort, study):
        if order.real_only and cohort.simulated and order.task is not Task.GEL:
            raise ModelError(
                f"{shown(order.source)} is simulated, so a real study cannot train on it. "
                "Use a simulated study for it."
            )
        progress("Auditing", 0.0)
        findings = audit(cohort)
        for finding in findings:
            if finding.kind is Kind.CONFLICTING_LABELS and study is None:
                raise InputError(finding.text)

        from hemalux_ml.training.trainer import train, with_voltage

        if any(recipe.backbone.body is Body.NONE for recipe in recipes):
            cohort = with_voltage(cohort)  # for all of them, so that they have the same people
        # Only the finger method is in doubt, so only its tests are counted.
        book = study.evidence if study and order.task is Task.FINGER else None
        results, people = [], cohort.people
        for recipe in recipes:
            # A comparison's small test must not settle the verdict of a later, full one.
            split = "on one split" if len(recipes) > 1 and not recipe.descent else ""
            method = ", ".join(filter(None, (recipe.name, str(order.selection), split)))
            allowance = allowance_for(book.tests(), method, people) if book else UNCOUNTED
            trained = train(
                cohort,
                recipe,
                workshop,
                seed=order.seed,
                allowance=allowance,
                one_split=len(recipes) > 1,
                progress=_naming(recipe, progress) if len(recipes) > 1 else progress,
            )
            verdicts = {target.question: target.evidence for target in trained.file.card.targets}
            tested = any(evidence.shuffles for evidence in verdicts.values())
            if book and allowance.standing is None and tested:
                book.spend(EvidenceTest(datetime.now(UTC), method, people, verdicts))
            results.append(trained)
    return results, findings


def _naming(recipe: Recipe, progress: Progress) -> Progress:
    return lambda step, done: progress(f"{recipe.name}: {step}", done)


@contextmanager
def _opened(order: TrainingOrder, progress: Progress) -> Iterator[tuple[Cohort, "Study | None"]]:
    task = order.task
    if not is_study(order.source):
        if str(order.selection):
            raise InputError("Only a study can be narrowed. Import the image set into one first.")
        yield _image_set(Path(order.source), task, progress), None
        return

    from hemalux.studies import open_study
    from hemalux_db.selection import picture_cohort, study_cohort

    with open_study(order.source) as study:
        if task is Task.FINGER:
            yield study_cohort(study, order.selection, progress), study
        else:
            cohort = picture_cohort(study, task, order.selection, progress)
            yield replace(cohort, preprocessing=usual_preprocessing(task)), study


def _image_set(folder: Path, task: Task, progress: Progress) -> Cohort:
    if task is Task.FINGER:
        return read_image_set(folder, progress)
    entries = list_entries(folder)
    tried = entries[:: 1 + len(entries) // _PICTURES_TRIED]
    preprocessing = preprocessing_for(task, (read_picture(entry.path).pixels for entry in tried))
    framing = partial(frame_of, preprocessing=preprocessing)
    cohort = read_picture_set(folder, entries, task, framing, progress)
    return replace(cohort, preprocessing=preprocessing)
