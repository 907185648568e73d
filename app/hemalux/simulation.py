"""Simulated cohorts as image sets."""

from pathlib import Path

from hemalux_db.export.imagefolder import write_image_set
from hemalux_db.export.record import ScanRecord
from hemalux_domain.cohort import Exported
from hemalux_domain.files import new_folder
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_domain.scan import RigKind, Signal
from hemalux_hardware.simulated.cohort import volunteers


def simulate_fingers(
    folder: Path, people: int, signal: Signal, seed: int, frames: int, progress: Progress = quietly
) -> Exported:
    counted = tracked(range(people), "Simulating", progress)
    records = (
        ScanRecord(
            images=list(volunteer.frames),
            label=volunteer.group,
            person_id=volunteer.person_id,
            scan_id=volunteer.person_id,
            day=volunteer.day,
            station=volunteer.station,
            sex=volunteer.sex,
            age=volunteer.age,
            simulated=True,
            rig=RigKind.SIMULATED,
            detector_v=volunteer.detector_v,
        )
        for _, volunteer in zip(counted, volunteers(people, signal, seed, frames), strict=True)
    )
    with new_folder(folder) as draft:
        write_image_set(draft, records)
    return Exported(people, people, people * frames)
