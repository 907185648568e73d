"""Models on their way into and out of a study."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hemalux_db.models import StoredModel
from hemalux_db.study import Study
from hemalux_domain.images import FRAME_SIDE
from hemalux_ml.model_file import ModelFile, decode_model_file, read_model_file, write_model_file

if TYPE_CHECKING:  # ONNX Runtime is slow to load, and a station may never need it
    from hemalux_ml.model import Model


def add_model(study: Study, file: ModelFile, name: str) -> StoredModel:
    from hemalux_ml.model import Model

    # A network that cannot run is refused now, and not in front of a volunteer.
    Model(file).read(np.zeros((1, FRAME_SIDE, FRAME_SIDE, 3), np.uint8), simulated=False)
    return study.models.add(name, file.card, file.encode())


def add_model_from(study: Study, path: Path) -> StoredModel:
    return add_model(study, read_model_file(path), path.stem)


def save_model(study: Study, model_id: str, path: Path) -> None:
    write_model_file(path, decode_model_file(study.models.content(model_id)))


def active_model(study: Study) -> "Model | None":
    model_id = study.models.active_id()
    return _loaded(study, model_id) if model_id else None


@lru_cache(maxsize=1)
def _loaded(study: Study, model_id: str) -> "Model":
    from hemalux_ml.model import Model

    return Model(decode_model_file(study.models.content(model_id)))
