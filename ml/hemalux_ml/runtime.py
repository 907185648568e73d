"""Running an ONNX network on 32×32 frames."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from hemalux_domain.errors import ModelError
from hemalux_domain.images import Pixels
from hemalux_domain.progress import Progress, quietly, tracked

Floats = NDArray[np.floating]

_BATCH = 16  # larger batches fall out of the processor's cache, and run slower


class Network:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception:  # ONNX Runtime's errors share no other base
            raise _unusable() from None

    def run(self, frames: Pixels, *outputs: str, progress: Progress = quietly) -> list[Floats]:
        results: list[Floats] = []
        for start in tracked(range(0, len(frames), _BATCH), "Measuring frames", progress):
            batch = np.ascontiguousarray(frames[start : start + _BATCH])
            try:
                parts = self._session.run(outputs, {"frames": batch})
            except Exception:
                raise _unusable() from None
            results = results or [np.empty((len(frames), *p.shape[1:]), p.dtype) for p in parts]
            for result, part in zip(results, parts, strict=True):
                result[start : start + _BATCH] = part
        return results


def _unusable() -> ModelError:
    return ModelError("The model's network cannot be run. Copy the file again, or retrain it.")
