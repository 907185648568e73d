"""A reading from the study's active model. Nothing is stored, and it never becomes a label."""

from dataclasses import dataclass
from pathlib import Path

from hemalux.models import active_model
from hemalux.scanning import scan_stranger
from hemalux_db.study import Study
from hemalux_domain.images import Pixels, read_picture, shrink
from hemalux_domain.model_card import ModelCard
from hemalux_domain.reading import Reading
from hemalux_domain.scan import StoredScan
from hemalux_hardware.procedure import Rejection, ScanPlan, Watcher
from hemalux_hardware.rig import Rig


@dataclass(frozen=True, eq=False)
class QuickReading:
    frames: Pixels
    reading: Reading | None = None
    model: ModelCard | None = None
    """Both are None in a study with no active model."""


def read_finger(study: Study, rig: Rig, plan: ScanPlan, watch: Watcher) -> QuickReading | Rejection:
    scan = scan_stranger(rig, plan, watch)
    return scan if isinstance(scan, Rejection) else _read(study, scan.frames, scan.simulated)


def read_picture_file(study: Study, path: Path) -> QuickReading:
    picture = read_picture(path)
    return _read(study, shrink(picture.pixels)[None], picture.simulated)


def read_stored_scan(study: Study, scan: StoredScan) -> QuickReading:
    return _read(study, scan.frames, simulated=False)


def _read(study: Study, frames: Pixels, simulated: bool) -> QuickReading:
    model = active_model(study)
    if model is None:
        return QuickReading(frames)
    return QuickReading(
        frames, model.read(frames, simulated=simulated or study.simulated), model.card
    )
