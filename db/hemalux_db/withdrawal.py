"""Removing people for good."""

from collections.abc import Collection

from sqlalchemy import delete, select, update

from hemalux_db.batches import batches
from hemalux_db.schema import model, person, scan, study
from hemalux_db.trail import Change


def erase(change: Change, ids: Collection[str]) -> list[str]:
    """Delete and bury people, scans and models. Gives the people who were here.

    The study then owes a purge, and remembers that through a crash: see `Study.purge`.
    """
    connection, gone, their_scans = change.connection, list[str](), list[str]()
    for some in batches(ids):
        gone += connection.scalars(select(person.c.id).where(person.c.id.in_(some)))
        their_scans += connection.scalars(select(scan.c.id).where(scan.c.person_id.in_(some)))
        for table in (person, scan, model):
            connection.execute(delete(table).where(table.c.id.in_(some)))
    change.bury([*ids, *their_scans])
    if gone:
        connection.execute(update(study).values(purges_owed=study.c.purges_owed + 1))
    return gone
