"""Whom a roster's row is about. Where it could be either of two people, it is nobody."""

from collections import defaultdict

from sqlalchemy import Connection, select

from hemalux_db import search
from hemalux_db.batches import batches
from hemalux_db.importing.roster import RosterRow
from hemalux_db.people import WITH_SCAN_COUNT, to_person
from hemalux_db.schema import person
from hemalux_db.trail import buried_ids
from hemalux_db.withdrawal import marks_of
from hemalux_domain.errors import InputError
from hemalux_domain.ids import derived_id
from hemalux_domain.person import Details
from hemalux_domain.progress import Progress, tracked


class Finder:
    """By Hemalux id, else by the site's own id, else by name or contact with age and sex."""

    def __init__(
        self, connection: Connection, secret: str, rows: list[RosterRow], progress: Progress
    ) -> None:
        self._secret = secret
        self._buried = buried_ids(connection)
        self._keys: dict[int, dict[str, str]] = {}
        self._own_ids: dict[int, str] = {}
        for row in tracked(rows, "Preparing the rows", progress):
            keys = self._keys[row.line] = search.keys_of(row.details)
            who = (keys, row.details.age, str(row.details.sex))
            self._own_ids[row.line] = derived_id("P", secret, repr(who))

        self._people: dict[str, Details] = {}
        self._by_key: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for some in tracked(
            batches(self._candidates(connection, rows)), "Looking people up", progress
        ):
            for found in map(
                to_person, connection.execute(WITH_SCAN_COUNT.where(person.c.id.in_(some)))
            ):
                self._people[found.id] = found.details
                for key in search.keys_of(found.details).items():
                    self._by_key[key].append(found.id)

    def find(self, row: RosterRow) -> str | None:
        details, keys = row.details, self._keys[row.line]
        if row.person_id:
            if row.person_id in self._people:
                return self._checked(row.person_id, details)
            if row.person_id in self._buried:
                return None
            raise InputError(f"Nobody in the study has the id {row.person_id}.")
        own_id = self.id_for(row)
        if details.reference and own_id in self._people:
            return own_id
        if ids := self._by_key.get(("reference", keys.get("reference", ""))):
            return self._checked(self._only(ids, details), details)
        key = next((key for key in keys.items() if key[0] != "reference"), ("", ""))
        ids = [each for each in self._by_key.get(key, ()) if _agree(self._people[each], details)]
        if own_id in self._people and own_id not in ids:  # imported before, and edited since
            return own_id
        return self._only(ids, details) if ids else None

    def has_withdrawn(self, row: RosterRow) -> bool:
        if not self._buried:
            return False
        marks = marks_of(self._secret, row.details)
        if "name" in marks:  # a family may share one telephone
            marks.pop("contact", None)
        return not self._buried.isdisjoint([row.person_id, *marks.values()])

    def id_for(self, row: RosterRow) -> str:
        """Stations that began from one backup give a row one id, and merge it to one person."""
        return self._own_ids[row.line]

    def _candidates(self, connection: Connection, rows: list[RosterRow]) -> set[str]:
        """Everyone who shares an id, a name or a contact with some row.

        The site's ids have no index, so one pass over the people is the cheapest way.
        """
        ids = {row.person_id or self.id_for(row) for row in rows}
        references, names, contacts = (
            {keys[kind] for keys in self._keys.values() if kind in keys}
            for kind in ("reference", "name", "contact")
        )
        columns = (person.c.id, person.c.reference, person.c.name_key, person.c.contact_key)
        return {
            person_id
            for person_id, reference, name, contact in connection.execute(select(*columns))
            if person_id in ids
            or reference.lower() in references
            or name in names
            or contact in contacts
        }

    def _checked(self, person_id: str, details: Details) -> str:
        """A mistyped id would give the result to someone else."""
        known = self._people[person_id]
        theirs, ours = (set(search.words(each.name)) for each in (known, details))
        if not (known.could_be(details) and (theirs <= ours or ours <= theirs)):
            raise InputError(f"Its id belongs to {person_id}, who has another name, age or sex.")
        return person_id

    def _only(self, ids: list[str], details: Details) -> str:
        def exactly(known: Details) -> bool:
            same = (known.age, known.sex) == (details.age, details.sex)
            return same and search.keys_of(known) == search.keys_of(details)

        if len(ids) > 1 and (details.age is not None or details.contact):
            ids = [each for each in ids if exactly(self._people[each])] or ids
        if len(ids) > 1:
            raise InputError(f"It could be {' or '.join(ids[:3])}. Add a person_id column.")
        return ids[0]


def _agree(known: Details, given: Details) -> bool:
    theirs, ours = search.keys_of(known), search.keys_of(given)
    return known.could_be(given) and all(
        theirs[kind] == ours[kind] for kind in theirs.keys() & ours
    )
