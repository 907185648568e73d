"""Bringing a roster into a study: all of it or none, and harmless to repeat."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection, func, select

from hemalux_db import search
from hemalux_db.batches import batches
from hemalux_db.labels import add_labels, standing_labels, stored_label
from hemalux_db.people import WITH_SCAN_COUNT, add_people, to_person
from hemalux_db.roster import Roster, RosterRow
from hemalux_db.schema import label as label_table
from hemalux_db.schema import person, tombstone
from hemalux_db.study import Study
from hemalux_domain.errors import InputError
from hemalux_domain.ids import derived_id
from hemalux_domain.person import Details, Label, agreed_label

_PROBLEMS_SHOWN = 200


@dataclass
class RosterPlan:
    """What importing would do, or did."""

    rows: int
    columns: dict[str, str]
    ignored: list[str]
    problems: dict[int, str]
    notes: dict[int, str]
    new_people: dict[str, Details] = field(default_factory=dict)
    new_labels: list[tuple[str, Label]] = field(default_factory=list)
    conflicts: int = 0
    """New labels that disagree with one the person has. They go to the review list."""
    known: int = 0
    """Rows about people who are in the study already."""

    def problem_lines(self) -> list[str]:
        lines = [
            f"Line {line}: {text}" if line else text for line, text in sorted(self.problems.items())
        ]
        more = [f"And {len(lines) - _PROBLEMS_SHOWN} more."] * (len(lines) > _PROBLEMS_SHOWN)
        return lines[:_PROBLEMS_SHOWN] + more

    def refuse_if_bad(self) -> None:
        if self.problems:
            raise InputError("\n".join(["Nothing was imported.", *self.problem_lines()]))


def preview_roster(study: Study, roster: Roster) -> RosterPlan:
    with study.database.reading() as connection:
        return _plan(connection, study.id, roster)


def import_roster(study: Study, roster: Roster) -> RosterPlan:
    """Imported people have not consented yet. People who are known keep their details."""
    with study.trail.changing() as change:
        plan = _plan(change.connection, study.id, roster)
        plan.refuse_if_bad()
        add_people(change, plan.new_people, "imported from a roster")
        add_labels(change, plan.new_labels)
    return plan


def _plan(connection: Connection, secret: str, roster: Roster) -> RosterPlan:
    plan = RosterPlan(
        len(roster.rows), roster.columns, roster.ignored, dict(roster.problems), dict(roster.notes)
    )
    finder = _Finder(connection, secret, roster.rows)
    # A sheet of ids and groups is a lab's results. An id that nobody has is then a typing error.
    results_only = not {
        "name",
        "first_name",
        "last_name",
        "phone",
        "email",
        "age",
        "born",
        "sex",
    } & set(roster.columns)
    results_only &= any(row.label for row in roster.rows)
    labels: dict[str, list[Label]] = defaultdict(list)
    for row in roster.rows:
        try:
            person_id = finder.find(row)
            if person_id in finder.withdrawn:
                plan.notes[row.line] = "This person has withdrawn, and is left out."
                continue
            if person_id in finder.people:
                plan.known += person_id not in plan.new_people
            elif results_only:
                raise InputError(f"Nobody in the study has the id '{row.details.reference}'.")
            else:
                plan.new_people[person_id] = row.details
                finder.add(person_id, row.details)
            if row.label and row.label not in labels[person_id]:
                labels[person_id].append(row.label)
                if person_id in plan.new_people and not agreed_label(labels[person_id]):
                    raise InputError("An earlier row gives this person another group.")
        except InputError as error:
            plan.problems[row.line] = str(error)

    for some in batches(labels):
        standing, ever = standing_labels(connection, some), defaultdict(list)
        for stored in connection.execute(
            select(label_table).where(label_table.c.person_id.in_(some))
        ):
            ever[stored.person_id].append(stored_label(stored.blood_group, stored.label_source, ""))
        for person_id in some:
            # One that was imported before, and then settled away, does not come back.
            fresh = [label for label in labels[person_id] if label not in ever[person_id]]
            plan.new_labels += [(person_id, label) for label in fresh]
            plan.conflicts += bool(fresh) and not agreed_label([*standing[person_id], *fresh])
    return plan


class _Finder:
    """Whom a row is about: by Hemalux id, else by the site's own id, else by name or contact."""

    def __init__(self, connection: Connection, secret: str, rows: list[RosterRow]) -> None:
        self._secret = secret
        self.withdrawn = set(connection.scalars(select(tombstone.c.id)))
        self.people: dict[str, Details] = {}
        self._by_key: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        for column, keys in (
            (person.c.id, {row.person_id or self._id_for(row.details) for row in rows}),
            (func.lower(person.c.reference), {row.details.reference.lower() for row in rows}),
            (person.c.name_key, {search.name_key(row.details.name) for row in rows}),
            (person.c.contact_key, {search.contact_key(row.details.contact) for row in rows}),
        ):
            for some in batches(filter(None, keys)):
                for found in map(
                    to_person, connection.execute(WITH_SCAN_COUNT.where(column.in_(some)))
                ):
                    if found.id not in self.people:
                        self.add(found.id, found.details)

    def add(self, person_id: str, details: Details) -> None:
        self.people[person_id] = details
        for key in _keys(details):
            self._by_key[key].append(person_id)

    def find(self, row: RosterRow) -> str:
        """Someone new gets the id that this row would always get, so a withdrawal holds."""
        details, own_id = row.details, self._id_for(row.details)
        if row.person_id:
            if row.person_id not in self.people and row.person_id not in self.withdrawn:
                raise InputError(f"Nobody in the study has the id {row.person_id}.")
            return self._same_name(row.person_id, details)
        keys = _keys(details)
        if details.reference and (ids := self._by_key[keys[0]]):
            return self._same_name(self._only(ids), details)
        if own_id in self.people or own_id in self.withdrawn:
            return own_id
        key = next((key for key in keys if key[0] != "reference"), None)
        ids = [i for i in (self._by_key[key] if key else ()) if _agree(self.people[i], details)]
        return self._only(ids) if ids else own_id

    def _id_for(self, details: Details) -> str:
        keys = _keys(details)
        who = keys[:1] if details.reference else [*keys, details.age, str(details.sex)]
        return derived_id("P", self._secret, repr(who))

    def _same_name(self, person_id: str, details: Details) -> str:
        """A mistyped id would give the result to someone else."""
        known = self.people.get(person_id, Details())
        names = [set(search.words(each.name)) for each in (known, details)]
        if all(names) and not (names[0] <= names[1] or names[1] <= names[0]):
            raise InputError(f"Its id belongs to {person_id}, who has another name.")
        return person_id

    @staticmethod
    def _only(ids: list[str]) -> str:
        if len(ids) > 1:
            raise InputError(f"It could be {' or '.join(ids[:3])}. Add a person_id column.")
        return ids[0]


def _keys(details: Details) -> list[tuple[str, str | None]]:
    keys = {
        "reference": details.reference.lower(),
        "name": search.name_key(details.name),
        "contact": search.contact_key(details.contact),
    }
    return [(kind, key) for kind, key in keys.items() if key]


def _agree(known: Details, given: Details) -> bool:
    theirs, ours = dict(_keys(known)), dict(_keys(given))
    return known.could_be(given) and all(
        theirs[kind] == ours[kind] for kind in theirs.keys() & ours.keys()
    )
