"""What any recipe hands back to be judged."""

from dataclasses import dataclass

from hemalux_ml.training.evidence import Scorer
from hemalux_ml.training.experiment import Indices, Round


@dataclass(frozen=True, eq=False)
class Fit:
    network: bytes
    """ONNX, from `frames` to `scores` and `novelty`."""
    rounds: tuple[Round, ...]
    tested: Indices
    """The people that `scorer` has rows for."""
    scorer: Scorer
