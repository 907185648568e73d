"""Opening a study in the operator's name, and the changes that reach beyond one study."""

from pathlib import Path

from hemalux import station
from hemalux_db import study as studies
from hemalux_db.location import Location
from hemalux_db.merging import Merged
from hemalux_db.study import Study
from hemalux_db.trail import Actor
from hemalux_domain.progress import Progress, quietly
from hemalux_domain.scan import Signal


def actor() -> Actor:
    here = station.load_station()
    return Actor(here.operator_name, here.id)


def open_study(location: Location) -> Study:
    return studies.open_study(location, actor())


def create_study(
    location: Location, *, simulated: bool = False, signal: Signal = Signal.NONE
) -> Study:
    return studies.create_study(location, simulated=simulated, signal=signal, actor=actor())


def withdraw(study: Study, person_id: str) -> str:
    """The station keeps the id too, so that an older backup restored here does not undo it."""
    person_id = study.withdraw(person_id)
    with _register().open("a", encoding="ascii") as file:
        file.write(f"{person_id}\n")
    return person_id


def merge(study: Study, other: Location, progress: Progress = quietly) -> Merged:
    with studies.open_copy(other) as source:
        return study.merge(source, _withdrawn_here(), progress)


def restore(backup: Path, location: Location, progress: Progress = quietly) -> Merged:
    with studies.open_copy(backup) as source:
        return studies.restore_study(source, location, _withdrawn_here(), actor(), progress)


def _withdrawn_here() -> list[str]:
    return _register().read_text("ascii").split() if _register().exists() else []


def _register() -> Path:
    station.home().mkdir(parents=True, exist_ok=True)
    return station.home() / "withdrawn.txt"
