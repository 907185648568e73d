"""Putting a recipe together from some people alone: more images, a network, and a head."""

from dataclasses import dataclass

import numpy as np

from hemalux_domain.images import Pixels
from hemalux_domain.progress import Progress
from hemalux_ml.recipes.recipe import Body, Head, Recipe
from hemalux_ml.runtime import Floats, Network
from hemalux_ml.training.augmentation import augment
from hemalux_ml.training.bodies import frozen_body, weights_file
from hemalux_ml.training.experiment import UNKNOWN, Experiment, Indices
from hemalux_ml.training.fit import Epoch
from hemalux_ml.training.heads.readouts import (
    HIDDEN_NODES,
    Examples,
    Readout,
    choose_c,
    fit_readout,
)
from hemalux_ml.training.lesson import Lesson
from hemalux_ml.training.strangers import strangers
from hemalux_ml.training.workshop import Workshop, fingerprint

_MOST_GENERATED = 2350  # as in the hemolysis paper
_PUPILS_TO_A_STRANGER = 8


@dataclass(frozen=True, eq=False)
class Measurer:
    """A body as ONNX. It gives `features`, and `scores` too if it was trained with a head."""

    graph: bytes
    epochs: tuple[Epoch, ...] = ()
    note: str = ""


@dataclass(frozen=True, eq=False)
class Assembly:
    """Nothing here is ever given a frame of anyone but the `taught`, except to be measured."""

    experiment: Experiment
    recipe: Recipe
    taught: Indices
    workshop: Workshop
    seed: int
    progress: Progress
    watched: Indices | None = None
    """Scored after each epoch, for a plot alone."""

    def lesson(self) -> Lesson:
        lesson = real = self._real()
        if self.recipe.alter:
            task, rng = self.experiment.task, self._rng()
            copies = self.workshop.for_each(
                "altered", real.one_each, lambda f: augment(f, task, rng)
            )
            lesson = lesson.with_images(copies, real.answers)
        return lesson.with_images(*self.generated()) if self.recipe.gan else lesson

    def generated(self) -> tuple[Pixels, Indices]:
        """As many again as there are, and most of them for the rarest classes. With answers."""
        from hemalux_ml.training.networks import gan

        real = self._real()
        kinds, classes, counts = np.unique(
            real.answers, axis=0, return_inverse=True, return_counts=True
        )
        lacking = np.maximum(2 * counts.mean() - counts, 0)
        shares = lacking / lacking.sum() * min(len(real), _MOST_GENERATED)
        wanted = np.repeat(np.arange(len(kinds)), np.ceil(shares).astype(int))
        images = self.workshop.part(
            ("generated", fingerprint(real.one_each, classes)),
            lambda: gan.generate(real.one_each, classes, wanted, self._rng(), self.progress),
        )
        return images, kinds[wanted]

    def measurer(self) -> Measurer:
        backbone, plan = self.recipe.backbone, self.recipe.descent
        if plan is None:
            return self.workshop.part(backbone, self._frozen)
        lesson = self.lesson()
        key = (backbone, plan, fingerprint(lesson.frames, lesson.answers))
        return self.workshop.part(key, lambda: self._descend(lesson))

    def features(self, frames: Pixels) -> Floats:
        measurer = self.measurer()

        def measure(new: Pixels) -> Floats:  # loaded anew: a comparison has no room to keep ten
            return Network(measurer.graph).run(new, "features", progress=self.progress)[0]

        return self.workshop.for_each(measurer, frames, measure)

    def readout(self, nodes: int = HIDDEN_NODES) -> tuple[Readout, float]:
        """With the ELM's C, which is chosen on real frames alone: the GAN has seen every fold."""
        c, lesson = 1.0, self.lesson()
        examples = Examples(lesson.truths, self.features(lesson.one_each), lesson.answers)
        if self.recipe.head is Head.ELM:
            folds = [
                np.isin(self.taught, part) for part in self.experiment.inner_folds(self.taught)
            ]
            real = examples.only(np.arange(len(self.taught)))
            key = ("C", fingerprint(real.features, real.answers))
            c = self.workshop.part(key, lambda: choose_c(real, folds, self.seed))
        return fit_readout(self.recipe.head, examples, self.seed, c, nodes), c

    def _real(self) -> Lesson:
        return Lesson.of(self.experiment, self.taught)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _frozen(self) -> Measurer:
        shape = self.experiment.frames.shape[1:]
        return Measurer(frozen_body(self.recipe.backbone, shape, self.workshop))

    def _descend(self, lesson: Lesson) -> Measurer:
        from hemalux_ml.training.networks import classifier, descent, devices, onnx_export

        backbone, plan, rng = self.recipe.backbone, self.recipe.descent, self._rng()
        assert plan
        if backbone.body is Body.COLUMN:
            others = strangers(lesson.frames, 1 + len(lesson) // _PUPILS_TO_A_STRANGER, rng)
            lesson = lesson.with_images(others, np.full((len(others), 1), UNKNOWN))
        weights = weights_file(backbone, self.workshop.weights_folder)
        module = descent.new_classifier(lesson, backbone, weights, rng)
        watched = None if self.watched is None else Lesson.of(self.experiment, self.watched)
        epochs = descent.teach(module, lesson, plan, rng, self.progress, watched)
        self.progress("Exporting the network", 0.0)
        shipped = classifier.ForShipping(module)
        graph = onnx_export.to_onnx(shipped, lesson.frames.shape[1:], *shipped.outputs)
        parameters = sum(parameter.numel() for parameter in module.parameters())
        note = f"{parameters:,} parameters, trained on the {devices.device().type.upper()}."
        return Measurer(graph, epochs, note)
