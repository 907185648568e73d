"""Bringing a roster into a study: all of it or none, and harmless to repeat."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from hemalux_db.batches import batches
from hemalux_db.labels import add_labels, standing_labels, stored_label
from hemalux_db.people import add_people
from hemalux_db.roster import Roster, RosterRow
from hemalux_db.roster_matching import Finder
from hemalux_db.schema import label as label_table
from hemalux_db.study import Study
from hemalux_domain.errors import InputError
from hemalux_domain.person import Details, Label, LabelSource, agreed_label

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
    finder = Finder(connection, secret, roster.rows)
    found: dict[int, str | None] = {}
    for row in roster.rows:
        try:
            if (person_id := finder.find(row)) is None and finder.has_withdrawn(row):
                plan.notes[row.line] = "Left out: someone with this name or id has withdrawn."
            else:
                found[row.line] = person_id
        except InputError as error:
            plan.problems[row.line] = str(error)

    # In a sheet of results, a row that finds nobody is most likely a typing error.
    tested = any(row.label and row.label.source is not LabelSource.SELF for row in roster.rows)
    results = tested and any(found.values())
    nameless = not set(roster.columns) & {"name", "first_name", "last_name", "phone", "email"}
    only_groups = not set(roster.columns) & {"age", "born", "sex"} and any(
        r.label for r in roster.rows
    )
    earlier: dict[str, RosterRow] = {}
    labels: dict[str, dict[Label, int]] = defaultdict(dict)
    for row in (row for row in roster.rows if row.line in found):
        known = found[row.line]
        person_id = known or finder.id_for(row.details)
        first = earlier.setdefault(person_id, row)
        if row.details.reference and not known:
            first = earlier.setdefault(f"id {row.details.reference.lower()}", row)
        if not known and nameless and (results or only_groups):
            plan.problems[row.line] = f"Nobody in the study has the id '{row.details.reference}'."
        elif row.as_written != first.as_written and not (known and row.has_id and first.has_id):
            plan.problems[row.line] = (
                f"It cannot be told from line {first.line}. Give two people different ids, "
                "or remove one of the rows."
            )
        elif known:
            plan.known += 1
        else:
            plan.new_people[person_id] = row.details
            if results:
                plan.notes[row.line] = (
                    "It matches nobody, so it is someone new. Check the spelling."
                )
        if row.label:
            labels[person_id].setdefault(row.label, row.line)
    _plan_labels(connection, plan, labels)
    return plan


def _plan_labels(
    connection: Connection, plan: RosterPlan, labels: dict[str, dict[Label, int]]
) -> None:
    for some in batches(labels):
        standing, ever = standing_labels(connection, some), defaultdict(list)
        for row in connection.execute(select(label_table).where(label_table.c.person_id.in_(some))):
            ever[row.person_id].append(stored_label(row.blood_group, row.label_source, ""))
        for person_id in some:
            fresh = [label for label in labels[person_id] if label not in ever[person_id]]
            plan.new_labels += [(person_id, label) for label in fresh]
            plan.conflicts += bool(fresh) and not agreed_label([*standing[person_id], *fresh])
            for label, line in labels[person_id].items():
                if label not in fresh and label not in standing[person_id]:
                    plan.notes[line] = (
                        "This label was settled away before. If it is a new test, add it by hand."
                    )
