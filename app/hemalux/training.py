"""Auditing, training and comparing, on a study or an image set."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from hemalux import station
from hemalux_db.image_set import read_image_set
from hemalux_db.location import Location, is_study, shown
from hemalux_domain.cohort import Cohort, Selection
from hemalux_domain.errors import InputError, ModelError
from hemalux_domain.ledger import UNCOUNTED, EvidenceTest, allowance_for
from hemalux_domain.progress import Progress, quietly
from hemalux_ml.audit import Finding, Kind, audit
from hemalux_ml.model_file import ModelFile
from hemalux_ml.recipes import DEFAULT_RECIPE, Body, Recipe, find_recipe

if TYPE_CHECKING:
    from hemalux.report.comparison import Comparison
    from hemalux_db.study import Study
    from hemalux_ml.training.trainer import Trained

NEEDS_THE_EXTRA = (
    'Training needs the train extra. In Hemalux\'s folder, run: pip install ".[train]"'
)

_EXTRA = ("torch", "timm", "onnx", "onnxscript", "scipy", "matplotlib", "jinja2")


@dataclass(frozen=True)
class TrainingOrder:
    source: Location
    """A study or an image set."""
    recipes: tuple[str, ...] = (DEFAULT_RECIPE,)
    """One to train, or several to compare."""
    seed: int = 0
    weights_folder: Path | None = None
    epochs: int | None = None
    from_scratch: bool = False
    selection: Selection = field(default_factory=Selection)
    real_only: bool = False
    """The model is meant for a real study, so simulated data is refused before any work."""


def can_train() -> bool:
    return all(find_spec(name) for name in _EXTRA)


def audit_source(source: Location, progress: Progress = quietly) -> list[Finding]:
    with _opened(TrainingOrder(source), progress) as (cohort, _):
        return audit(cohort)


def train_model(
    order: TrainingOrder, progress: Progress = quietly
) -> tuple[ModelFile, list[Finding]]:
    """Its one write is the test that a study has spent, so it can be killed at any moment."""
    (name,) = order.recipes
    recipe = find_recipe(name, epochs=order.epochs, from_scratch=order.from_scratch)
    (trained,), findings = _train(order, [recipe], progress)
    progress("Writing the report", 0.0)

    from hemalux.report.evidence import evidence_report

    return replace(
        trained.file, report=evidence_report(trained, recipe, findings).encode()
    ), findings


def compare_recipes(order: TrainingOrder, progress: Progress = quietly) -> "Comparison":
    """`epochs` shortens the recipes that have epochs, and leaves the others as they are."""
    recipes = [find_recipe(name) for name in dict.fromkeys(order.recipes)]
    if len(recipes) < 2:
        raise InputError("A comparison needs two recipes or more. Give --recipe for each.")
    recipes = [find_recipe(r.name, epochs=order.epochs) if r.epochs else r for r in recipes]
    results, findings = _train(order, recipes, progress)

    from hemalux.report.comparison import compare

    return compare(results, findings)


def comparison_page(order: TrainingOrder, progress: Progress = quietly) -> bytes:
    comparison = compare_recipes(order, progress)

    from hemalux.report.comparison import comparison_report

    return comparison_report(comparison).encode()


def _train(
    order: TrainingOrder, recipes: Sequence[Recipe], progress: Progress
) -> tuple[list["Trained"], list[Finding]]:
    if not can_train():
        raise ModelError(NEEDS_THE_EXTRA)
    with _opened(order, progress) as (cohort, study):
        if order.real_only and cohort.simulated:
            raise ModelError(
                f"{shown(order.source)} is simulated, so a real study cannot train on it. "
                "Use a simulated study for it."
            )
        findings = audit(cohort)
        for finding in findings:
            if finding.kind is Kind.CONFLICTING_LABELS and study is None:
                raise InputError(finding.text)

        from hemalux_ml.training.trainer import train, with_voltage

        if any(recipe.body is Body.NONE for recipe in recipes):
            cohort = with_voltage(cohort)  # for all of them, so that they have the same people
        results, people = [], len(cohort.members)
        for recipe in recipes:
            # A comparison's small test must not settle the verdict of a later, full one.
            split = "on one split" if len(recipes) > 1 and not recipe.epochs else ""
            method = ", ".join(filter(None, (recipe.name, str(order.selection), split)))
            allowance = (
                allowance_for(study.evidence.tests(), method, people) if study else UNCOUNTED
            )
            trained = train(
                cohort,
                recipe,
                cache=station.cache(),
                seed=order.seed,
                weights_folder=order.weights_folder,
                allowance=allowance,
                one_split=len(recipes) > 1,
                progress=_naming(recipe, progress) if len(recipes) > 1 else progress,
            )
            verdicts = {target.question: target.evidence for target in trained.file.card.targets}
            tested = any(evidence.shuffles for evidence in verdicts.values())
            if study and allowance.standing is None and tested:
                study.evidence.spend(EvidenceTest(datetime.now(UTC), method, people, verdicts))
            results.append(trained)
    return results, findings


def _naming(recipe: Recipe, progress: Progress) -> Progress:
    return lambda step, done: progress(f"{recipe.name}: {step}", done)


@contextmanager
def _opened(order: TrainingOrder, progress: Progress) -> Iterator[tuple[Cohort, "Study | None"]]:
    if not is_study(order.source):
        if str(order.selection):
            raise InputError("Only a study can be narrowed. Import the image set into one first.")
        yield read_image_set(Path(order.source), progress), None
        return

    from hemalux.studies import open_study
    from hemalux_db.selection import study_cohort

    with open_study(order.source) as study:
        yield study_cohort(study, order.selection, progress), study
