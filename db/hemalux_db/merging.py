"""Bringing one study's content into another. Merges, backups and restores all go through here.

Every rule gives the same answer whichever study is asked first, and again if it is repeated.
Rows are united by id; the later edit or move wins; and whatever either has buried stays gone.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, insert, select, update

from hemalux_db import schema, search
from hemalux_db.batches import batches
from hemalux_db.database import Database
from hemalux_db.labels import sum_up
from hemalux_db.people import searchable
from hemalux_db.schema import label, person, scan, trail
from hemalux_db.trail import Change, buried_ids
from hemalux_db.withdrawal import erase
from hemalux_domain.progress import Progress, quietly, tracked

_DETAILS = ("updated_at", "name", "contact", "reference", "age", "sex", "name_key", "contact_key")
_TRAIL_AT_ONCE = 500


@dataclass
class Merged:
    people: int = 0
    scans: int = 0
    labels: int = 0
    cards: int = 0
    samples: int = 0
    models: int = 0
    withdrawn: int = 0
    trail_entries: int = 0


def merge(
    source: Database,
    change: Change,
    *,
    after: int | None = None,
    also_buried: Collection[str] = (),
    progress: Progress = quietly,
) -> Merged:
    """With `after`, a place in the source's trail, only what has changed since is looked at."""
    merger = _Merger(source, change.connection)
    # The trail first: whatever changes from here on has a later entry, and is taken next time.
    changed = merger.copy_trail(after or 0)
    ours = buried_ids(change.connection)
    buried = ours | {row.id for row in merger.read(select(schema.tombstone))} | set(also_buried)
    if after is None:
        changed = {row.id for row in merger.read(select(person.c.id))}

    for table in (schema.consent_text, schema.evidence_test):
        merger.copy_missing(table, None, buried)
    merger.done.models = len(merger.copy_missing(schema.model, None, buried))
    for some in tracked(batches(changed - buried), "Copying", progress):
        merger.copy_people(
            some, buried, lambda: progress("Copying", merger.done.people / len(changed))
        )
    # Last, so that a scan that was moved away from someone who then withdrew has moved first.
    buried |= merger.scans_of_the_withdrawn(changed & buried)
    merger.done.withdrawn = len(erase(change, buried - ours))
    return merger.done


class _Merger:
    def __init__(self, source: Database, into: Connection) -> None:
        self._source, self._into = source, into
        self.done = Merged()

    def read(self, query: Select[Any]) -> Sequence[Row[Any]]:
        """Each read is short, so the source's own station can go on working."""
        with self._source.reading() as connection:
            return connection.execute(query).all()

    def copy_trail(self, after: int) -> set[str]:
        """Gives the people whom those entries are about."""
        people = set()
        ordered = select(trail).order_by(trail.c.place).limit(_TRAIL_AT_ONCE)
        while rows := self.read(ordered.where(trail.c.place > after)):
            known = self._ours(trail, [row.id for row in rows])
            fresh = [row._asdict() for row in rows if row.id not in known]
            for values in fresh:
                del values["place"]
            self._insert(trail, fresh)
            self.done.trail_entries += len(fresh)
            people |= {row.person_id for row in rows if row.person_id}
            after = rows[-1].place
        return people

    def copy_missing(
        self, table: Table, which: ColumnElement[bool] | None, buried: Collection[str]
    ) -> list[str]:
        query = select(table.c.id) if which is None else select(table.c.id).where(which)
        ids = [row.id for row in self.read(query) if row.id not in buried]
        known = self._ours(table, ids)
        missing = [each for each in ids if each not in known]
        for some in [[each] for each in missing] if table is schema.model else batches(missing):
            self._insert(
                table,
                [row._asdict() for row in self.read(select(table).where(table.c.id.in_(some)))],
            )
        return missing

    def copy_people(
        self, ids: list[str], buried: Collection[str], check: Callable[[], None]
    ) -> None:
        theirs = self.read(select(person).where(person.c.id.in_(ids)))
        ours = {
            row.id: row for row in self._into.execute(select(person).where(person.c.id.in_(ids)))
        }
        new = [row for row in theirs if row.id not in ours]
        self._insert(person, [row._asdict() for row in new])
        search.index(self._into, {row.id: searchable(row) for row in new}, replacing=False)
        self.done.people += len(new)
        for row in theirs:
            if row.id in ours:
                self._update_person(ours[row.id], row)

        ids = [row.id for row in theirs]
        self.done.labels += len(self.copy_missing(label, label.c.person_id.in_(ids), buried))
        replaced = self.read(select(label.c.id).where(label.c.person_id.in_(ids), label.c.replaced))
        for some in batches(row.id for row in replaced):
            self._into.execute(update(label).where(label.c.id.in_(some)).values(replaced=True))
        sum_up(self._into, ids)
        self.copy_missing(schema.rejection, schema.rejection.c.person_id.in_(ids), buried)
        self._copy_scans(ids, buried, check)
        samples = self.copy_missing(schema.sample, schema.sample.c.person_id.in_(ids), buried)
        cards = self.copy_missing(schema.card, schema.card.c.person_id.in_(ids), buried)
        for some in batches(cards):
            self.copy_missing(schema.well, schema.well.c.card_id.in_(some), ())
        self.done.samples += len(samples)
        self.done.cards += len(cards)

    def scans_of_the_withdrawn(self, people: Collection[str]) -> set[str]:
        """Those that the source has under them, unless we have since filed them elsewhere."""
        theirs = select(scan.c.id, scan.c.filed_at)
        return {
            row.id
            for some in batches(people)
            for row in self.read(theirs.where(scan.c.person_id.in_(some)))
            if not self._into.scalar(
                select(scan.c.id).where(scan.c.id == row.id, scan.c.filed_at > row.filed_at)
            )
        }

    def _update_person(self, ours: Row[Any], theirs: Row[Any]) -> None:
        values = (
            {"enrolled_at": theirs.enrolled_at} if theirs.enrolled_at < ours.enrolled_at else {}
        )
        if (theirs.updated_at, theirs.name) > (ours.updated_at, ours.name):
            values |= {column: getattr(theirs, column) for column in _DETAILS}
            search.index(self._into, {ours.id: searchable(theirs)}, replacing=True)
        if theirs.consented_at and not (
            ours.consented_at and ours.consented_at >= theirs.consented_at
        ):
            values |= {"consented_at": theirs.consented_at, "consent_id": theirs.consent_id}
        if values:
            self._into.execute(update(person).where(person.c.id == ours.id).values(values))

    def _copy_scans(
        self, owners: list[str], buried: Collection[str], check: Callable[[], None]
    ) -> None:
        filing = select(scan.c.id, scan.c.person_id, scan.c.filed_at)
        for theirs in self.read(filing.where(scan.c.person_id.in_(owners))):
            chosen = scan.c.id == theirs.id
            if ours := self._into.execute(filing.where(chosen)).first():
                if (theirs.filed_at, theirs.person_id) > (ours.filed_at, ours.person_id):
                    self._into.execute(update(scan).where(chosen).values(theirs._asdict()))
            elif theirs.id not in buried:
                check()
                with self._source.reading() as connection:  # together, or it could come by halves
                    rows = connection.execute(select(scan).where(chosen)).all()
                    images = select(schema.scan_image).where(
                        schema.scan_image.c.scan_id == theirs.id
                    )
                    pngs = connection.execute(images).all()
                self._insert(scan, [row._asdict() | theirs._asdict() for row in rows])
                self._insert(schema.scan_image, [row._asdict() for row in pngs])
                self.done.scans += len(rows)

    def _ours(self, table: Table, ids: Collection[str]) -> set[str]:
        query = select(table.c.id)
        return {
            i
            for some in batches(ids)
            for i in self._into.scalars(query.where(table.c.id.in_(some)))
        }

    def _insert(self, table: Table, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._into.execute(insert(table), rows)
