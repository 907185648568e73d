"""Simulated cohorts as image sets."""

from pathlib import Path

from hemalux_db.export import LabelledImages, write_image_set
from hemalux_domain.cohort import Exported
from hemalux_domain.images import encode_png
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_domain.scan import RigKind, Signal
from hemalux_hardware.simulated.cohort import volunteers


def simulate_fingers(
    folder: Path, people: int, signal: Signal, seed: int, frames: int, progress: Progress = quietly
) -> Exported:
    counted = tracked(range(people), "Simulating", progress)
    scans = (
        LabelledImages(
            pngs=[encode_png(frame, simulated=True) for frame in volunteer.frames],
            group=volunteer.group,
            person_id=volunteer.person_id,
            scan_id=volunteer.person_id,
            day=volunteer.day,
            station=volunteer.station,
            sex=volunteer.sex,
            age=volunteer.age,
            rig=RigKind.SIMULATED,
            detector_v=volunteer.detector_v,
        )
        for _, volunteer in zip(counted, volunteers(people, signal, seed, frames), strict=True)
    )
    return write_image_set(folder, scans, simulated=True)
