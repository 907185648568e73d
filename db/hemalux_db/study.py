"""A study: a private folder that holds one SQLite file and its backup, or a PostgreSQL database."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from sqlalchemy import insert, inspect, select, update

from hemalux_db import backups, schema
from hemalux_db.batches import batches
from hemalux_db.cards import Cards
from hemalux_db.consent import Consent, add_starting_text
from hemalux_db.database import Database, create_tables, has_study
from hemalux_db.evidence import EvidenceBook
from hemalux_db.location import FILE_NAME, Location, is_study, is_url, study_folder
from hemalux_db.merging import Merged, merge
from hemalux_db.models import Models
from hemalux_db.people import People, require_person
from hemalux_db.pin import Pin
from hemalux_db.rejections import Rejections
from hemalux_db.samples import Samples
from hemalux_db.scans import Scans
from hemalux_db.trail import Actor, Trail, withdrawn_ids
from hemalux_db.withdrawal import erase
from hemalux_domain.errors import StudyError, explain
from hemalux_domain.files import new_file, new_folder
from hemalux_domain.ids import new_id
from hemalux_domain.progress import Progress, quietly
from hemalux_domain.scan import Signal

NOBODY = Actor()

_log = logging.getLogger(__name__)


class Study:
    """Safe to share between threads and between processes."""

    def __init__(self, location: Location, database: Database, actor: Actor) -> None:
        database.bring_up_to_date()
        with database.reading() as connection:
            row = connection.execute(select(schema.study)).one()
        self.location, self.database = location, database
        self.id: str = row.id
        """Secret from exports, because imported people's ids are derived from it."""
        self.simulated: bool = row.simulated
        self.signal = Signal(row.signal)
        self.trail = Trail(database, actor)
        self.people, self.consent, self.pin = (
            People(self.trail),
            Consent(self.trail),
            Pin(self.trail),
        )
        self.scans = Scans(self.trail, simulated=self.simulated)
        self.models = Models(self.trail, simulated=self.simulated)
        self.cards = Cards(self.trail, simulated=self.simulated)
        self.samples = Samples(self.trail, simulated=self.simulated)
        self.rejections, self.evidence = Rejections(self.trail), EvidenceBook(self.trail)

    @property
    def name(self) -> str:
        if is_url(self.location):
            return self.database.shown.rpartition("/")[2]
        return Path(self.location).resolve().name

    def withdraw(self, person_id: str) -> str:
        """Remove a person with all that is theirs, from the automatic backup too."""
        with self.trail.changing() as change:
            person_id = require_person(change.connection, person_id).id
            erase(change, [person_id])
            change.note("withdrew", person_id)
        self.purge()
        return person_id

    def withdrawn_ids(self) -> set[str]:
        with self.database.reading() as connection:
            return withdrawn_ids(connection)

    def withdraw_any_of(self, person_ids: Collection[str]) -> None:
        query = select(schema.person.c.id)
        for some in batches(person_ids):
            with self.database.reading() as connection:
                here = connection.scalars(query.where(schema.person.c.id.in_(some))).all()
            for person_id in here:
                self.withdraw(person_id)

    def purge(self) -> None:
        """Clear every trace of those who withdrew, if that is still owed. Opening a study does."""
        owed_column = schema.study.c.purges_owed
        with self.database.reading() as connection:
            owed = connection.scalar(select(owed_column))
        if not owed:
            return
        if self.database.file:
            backups.update_automatic(self.database, purging=True)
        self.database.compact()
        with self.database.writing() as connection:  # unless another has come meanwhile
            connection.execute(
                update(schema.study).where(owed_column == owed).values(purges_owed=0)
            )

    def merge(
        self, other: "Study", also_buried: Collection[str] = (), progress: Progress = quietly
    ) -> Merged:
        """Take in all that the other has. It is left as it is."""
        if other.simulated != self.simulated:
            raise StudyError("A simulated study and a real one cannot be merged.")
        if self.database.shown == other.database.shown:
            return Merged()
        with self.trail.changing() as change:
            done = merge(other.database, change, also_buried=also_buried, progress=progress)
            if done != Merged():
                change.note("merged another study in")
        self.purge()
        return done

    def back_up(self, file: Path, progress: Progress = quietly) -> Merged:
        """One whole file. It replaces an earlier backup of this study, and nothing else."""
        if self.database.file and file.resolve().is_relative_to(
            self.database.file.parent.resolve()
        ):
            raise StudyError("Keep a backup outside the study's folder, and best on another disk.")
        if file.exists() and not self._may_replace(file):
            raise StudyError(f"{file} exists and is not a backup of this study. Choose another.")
        with new_file(file) as draft, closing(Database(draft)) as target:
            return backups.copy_study(self.database, target, progress=progress)

    def _may_replace(self, file: Path) -> bool:
        if not file.is_file() or file.name == FILE_NAME:
            return False
        try:
            with open_copy(file) as earlier:
                return backups.adds_nothing(earlier.database, self.database)
        except StudyError:
            return False

    def back_up_automatically(self, progress: Progress = quietly) -> str:
        """If anything was written. Gives what went wrong, if anything: the next call catches up."""
        if not (self.database.file and self.database.written):
            return ""
        self.database.written = False
        catch_up = partial(
            backups.update_automatic, self.database, purging=False, progress=progress
        )
        problem = _tried("The automatic backup", catch_up)
        self.database.written |= bool(problem)
        return problem

    def close(self) -> None:
        if Path(self.location).is_dir():
            self.back_up_automatically()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def create_study(
    location: Location,
    *,
    simulated: bool = False,
    signal: Signal = Signal.NONE,
    actor: Actor = NOBODY,
) -> Study:
    if signal is not Signal.NONE and not simulated:
        raise StudyError("Only a simulated study can have a planted signal. Add --simulated.")

    with _new_database(location) as database, Trail(database, actor).changing() as change:
        create_tables(change.connection)
        row = {"id": new_id("T", blocks=6), "simulated": simulated, "signal": signal}
        change.connection.execute(insert(schema.study).values(**row, pin_failures=0, purges_owed=0))
        add_starting_text(change.connection)
        change.note("started the study")
    return open_study(location, actor)


def restore_study(
    backup: Study,
    location: Location,
    also_buried: Collection[str] = (),
    actor: Actor = NOBODY,
    progress: Progress = quietly,
) -> Merged:
    """Into a new place, or into a study that exists, which keeps all that it has."""
    if _holds_a_study(location):
        with open_study(location, actor) as study:
            return study.merge(backup, also_buried, progress)
    with _new_database(location) as database:
        done = backups.copy_study(backup.database, database, also_buried, progress)
        Trail(database, actor).note("restored the study")
    return done


def open_study(location: Location, actor: Actor = NOBODY) -> Study:
    study = _opened(location, actor)
    _tried("Finishing a withdrawal", study.purge)
    return study


def open_copy(location: Location) -> Study:
    """A study or a backup's file, only to read from."""
    if Path(location).is_file() and not is_study(location):
        return _checked(location, Database(location), NOBODY)
    return _opened(location, NOBODY)


def _opened(location: Location, actor: Actor) -> Study:
    if is_url(location):
        return _checked(location, Database(location), actor)
    folder = study_folder(location)
    if not is_study(folder):
        raise StudyError(
            f"{folder} is not a study: there is no {FILE_NAME} in it. "
            "Check the folder's name, or start a study with 'hemalux init FOLDER'."
        )
    return _checked(folder, Database(folder / FILE_NAME), actor)


def _checked(location: Location, database: Database, actor: Actor) -> Study:
    try:
        return Study(location, database, actor)
    except BaseException:
        database.close()
        raise


def _holds_a_study(location: Location) -> bool:
    if not is_url(location):
        return is_study(location)
    with closing(Database(location)) as database, database.reading() as connection:
        return has_study(connection)


@contextmanager
def _new_database(location: Location) -> Iterator[Database]:
    if _holds_a_study(location):
        raise StudyError("That is already a study. Use it as it is, or choose a new place.")
    if is_url(location):
        with closing(Database(location)) as database:
            with database.reading() as connection:
                if inspect(connection).get_table_names():
                    raise StudyError(f"{database.shown} holds other tables. Use an empty database.")
            yield database
        return
    with new_folder(Path(location)) as draft:
        (draft / FILE_NAME).touch(mode=0o600)
        with closing(Database(draft / FILE_NAME)) as database:
            yield database
    Path(location).chmod(0o700)


def _tried(what: str, work: Callable[[], None]) -> str:
    try:
        work()
    except (StudyError, OSError) as error:
        _log.warning(problem := f"{what} failed, and will be tried again: {explain(error)}")
        return problem
    return ""
