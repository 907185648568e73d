"""Removing people for good."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, delete, select, update

from hemalux_db.batches import batches
from hemalux_db.schema import card, model, person, sample, scan, study
from hemalux_db.search import keys_of
from hemalux_db.trail import Change
from hemalux_domain.ids import derived_id
from hemalux_domain.person import Details


def erase(change: Change, ids: Collection[str]) -> list[str]:
    """Delete and bury people, scans, cards, samples and models. Gives the people who were here.

    The study then owes a purge, and remembers that through a crash: see `Study.purge`.
    """
    connection, gone, also = change.connection, list[str](), list[str]()
    secret = connection.execute(select(study.c.id)).scalar_one()
    for some in batches(ids):
        for row in connection.execute(select(person).where(person.c.id.in_(some))).all():
            gone.append(row.id)
            also += marks_of(secret, row).values()
        also += connection.scalars(select(scan.c.id).where(scan.c.person_id.in_(some)))
        for table in (person, scan, card, sample, model):
            connection.execute(delete(table).where(table.c.id.in_(some)))
    change.bury([*ids, *also])
    if gone:
        connection.execute(update(study).values(purges_owed=study.c.purges_owed + 1))
    return gone


def marks_of(secret: str, who: Details | Row[Any]) -> dict[str, str]:
    """One-way hashes, by which a roster's row is known to be about someone who withdrew."""
    return {kind: derived_id("K", secret, f"{kind} {key}") for kind, key in keys_of(who).items()}
