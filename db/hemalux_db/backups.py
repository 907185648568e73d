"""Backups. Each is itself a study's file, so it is checked and restored like one."""

from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import delete, insert, select, update

from hemalux_db.database import Database, create_tables, has_study
from hemalux_db.merging import Merged, merge
from hemalux_db.schema import active_model, model, study, tombstone, trail
from hemalux_db.trail import Actor, Trail
from hemalux_domain.errors import DamagedStudy, StudyError
from hemalux_domain.progress import Progress, quietly

AUTOMATIC = Path("backups", "automatic.sqlite")


def copy_study(
    source: Database,
    target: Database,
    also_buried: Collection[str] = (),
    progress: Progress = quietly,
) -> Merged:
    """Make the target a copy, or bring it up to date at a cost that follows what has changed."""
    with Trail(target, Actor()).changing() as change:
        into = change.connection
        with source.reading() as connection:
            settings = connection.execute(select(study)).one()._asdict()
            newest = connection.scalar(select(trail.c.id).order_by(trail.c.place.desc()).limit(1))
            active = connection.execute(select(active_model)).all()
            models = connection.scalars(select(model.c.id)).all()
        settings |= {"copied_up_to": newest, "purges_owed": 0}
        if has_study(into):
            copied = into.scalar(select(study.c.copied_up_to))
            with source.reading() as connection:  # None if the source was swapped for an older one
                after = connection.scalar(select(trail.c.place).where(trail.c.id == copied))
        else:
            create_tables(into)
            into.execute(insert(study).values(settings))
            after = None
        into.execute(delete(tombstone).where(tombstone.c.id.in_(models)))  # removed, then added
        done = merge(source, change, after=after, also_buried=also_buried, progress=progress)
        into.execute(update(study).values(settings))
        into.execute(delete(active_model))
        kept = set(into.scalars(select(model.c.id)))
        if rows := [row._asdict() for row in active if row.model_id in kept]:
            into.execute(insert(active_model), rows)
    return done


def update_automatic(source: Database, *, purging: bool, progress: Progress = quietly) -> None:
    """One that is damaged, or that cannot be purged, is deleted and made afresh."""
    assert source.file
    file = source.file.parent / AUTOMATIC
    try:
        _update(source, file, purging, progress)
    except StudyError as error:
        # The damage may be the study's own, and then this backup is all that there is.
        if not (purging or (isinstance(error, DamagedStudy) and str(file) in str(error))):
            raise
        for leftover in file.parent.glob(f"{file.name}*"):
            leftover.unlink()
        with suppress(StudyError, OSError):
            _update(source, file, False, progress)


def _update(source: Database, file: Path, purging: bool, progress: Progress) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    file.touch(mode=0o600)
    with closing(Database(file)) as backup:
        with backup.reading() as connection:
            exists = has_study(connection)
        if exists:
            backup.bring_up_to_date()
        copy_study(source, backup, progress=progress)
        if purging:
            backup.compact()


def adds_nothing(backup: Database, source: Database) -> bool:
    """Whether all that the backup holds is in the source, so that replacing it loses nothing."""
    with backup.reading() as theirs, source.reading() as ours:
        newest = theirs.scalar(select(trail.c.id).order_by(trail.c.place.desc()).limit(1))
        return ours.scalar(select(trail.c.id).where(trail.c.id == newest)) is not None
