"""What a fit is shown. It holds the frames of the taught people, and nobody else's."""

from dataclasses import dataclass

import numpy as np

from hemalux_domain.images import Pixels
from hemalux_ml.training.experiment import Experiment, Indices, Truth


@dataclass(frozen=True, eq=False)
class Lesson:
    """A pupil is a person with all their frames, or one image that was made up."""

    truths: tuple[Truth, ...]
    frames: Pixels
    starts: Indices
    counts: Indices
    typical: Indices
    """One frame of each pupil."""
    answers: Indices
    """Pupils × questions."""

    @classmethod
    def of(cls, experiment: Experiment, people: Indices) -> "Lesson":
        counts = experiment.counts[people]
        starts = np.cumsum(counts) - counts
        return cls(
            experiment.truths,
            experiment.frames[experiment.frames_of(people)],
            starts,
            counts,
            starts + (experiment.scored_frames - experiment.starts)[people],
            np.column_stack([truth.of[people] for truth in experiment.truths]),
        )

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def one_each(self) -> Pixels:
        return self.frames[self.typical]

    def with_images(self, images: Pixels, answers: Indices) -> "Lesson":
        places = len(self.frames) + np.arange(len(images))
        return Lesson(
            self.truths,
            np.concatenate([self.frames, images]),
            np.concatenate([self.starts, places]),
            np.concatenate([self.counts, np.ones_like(places)]),
            np.concatenate([self.typical, places]),
            np.concatenate([self.answers, answers]),
        )
