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

_REGISTER = "withdrawn.txt"


def actor() -> Actor:
    here = station.load_station()
    return Actor(here.operator_name, here.id)


def open_study(location: Location) -> Study:
    study = studies.open_study(location, actor())
    study.withdraw_any_of(_withdrawn_here())
    return study


def create_study(
    location: Location, *, simulated: bool = False, signal: Signal = Signal.NONE
) -> Study:
    return studies.create_study(location, simulated=simulated, signal=signal, actor=actor())


def withdraw(study: Study, person_id: str) -> str:
    person_id = study.withdraw(person_id)
    _remember_withdrawals(study)
    return person_id


def merge(study: Study, other: Location, progress: Progress = quietly) -> Merged:
    with studies.open_copy(other) as source:
        done = study.merge(source, _withdrawn_here(), progress)
    _remember_withdrawals(study)
    return done


def restore(backup: Path, location: Location, progress: Progress = quietly) -> Merged:
    with studies.open_copy(backup) as source:
        done = studies.restore_study(source, location, _withdrawn_here(), actor(), progress)
        _remember_withdrawals(source)
    return done


def _remember_withdrawals(study: Study) -> None:
    """The station keeps the ids too, so that an older copy of a study does not undo them here."""
    if fresh := study.withdrawn_ids() - _withdrawn_here():
        with (station.home() / _REGISTER).open("a", encoding="ascii") as file:
            file.writelines(f"{person_id}\n" for person_id in fresh)


def _withdrawn_here() -> set[str]:
    register = station.home() / _REGISTER
    return set(register.read_text("ascii").split()) if register.exists() else set()
