"""A study's labelled scans, on their way to training or to an export. No name is read here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from sqlalchemy import select

from hemalux_db.labels import stored_label
from hemalux_db.schema import person, scan
from hemalux_db.study import Study
from hemalux_domain.cohort import Cohort, Member, Selection
from hemalux_domain.errors import StudyError
from hemalux_domain.person import Label, Sex
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_domain.scan import StoredScan


@dataclass(frozen=True, eq=False)
class Subject:
    person_id: str
    label: Label
    sex: Sex | None
    age: int | None
    enrolled_at: datetime
    scans: list[StoredScan]


class Subjects:
    """Gives one person's scans at a time, so memory does not grow with the study."""

    def __init__(self, study: Study, selection: Selection, step: str, progress: Progress) -> None:
        self._study, self._selection, self._step, self._progress = study, selection, step, progress
        columns = ("id", "blood_group", "label_source", "sex", "age", "enrolled_at", "in_conflict")
        query = select(*(person.c[name] for name in columns)).where(
            person.c.id.in_(select(scan.c.person_id))
        )
        with study.database.reading() as connection:
            rows = connection.execute(query.order_by(person.c.enrolled_at, person.c.id)).all()
        self.in_conflict = [row.id for row in rows if row.in_conflict]
        self.unlabelled = sum(row.blood_group is None for row in rows)
        """People with scans and no settled label."""
        self._rows = [
            row for row in rows if row.blood_group and selection.takes_label(row.label_source)
        ]

    def __iter__(self) -> Iterator[Subject]:
        found = False
        for row in tracked(self._rows, self._step, self._progress):
            scans = [
                s
                for s in self._study.scans.of(row.id)
                if self._selection.takes_scan(s.station, s.day)
            ]
            if scans and (label := stored_label(row.blood_group, row.label_source, "")):
                found = True
                yield Subject(
                    row.id, label, row.sex and Sex(row.sex), row.age, row.enrolled_at, scans
                )
        if not found:
            among = f", among {self._selection}" if str(self._selection) else ""
            raise StudyError(
                f"Nobody in this study has both a scan and a known blood group{among}. "
                "Scan some volunteers, and record their groups."
            )


def study_cohort(
    study: Study, selection: Selection | None = None, progress: Progress = quietly
) -> Cohort:
    subjects = Subjects(study, selection or Selection(), "Reading the study", progress)
    conflicts = {
        person_id: tuple(
            str(e.label.group)
            for e in study.people.history(person_id)
            if e.label and not e.replaced
        )
        for person_id in subjects.in_conflict
    }
    return Cohort(
        tuple(map(_member, subjects)),
        True,
        study.simulated,
        True,
        subjects.unlabelled,
        conflicts,
        str(selection or ""),
    )


def _member(subject: Subject) -> Member:
    def visit(of: StoredScan) -> tuple[date | None, str, str]:
        rig = " ".join(filter(None, (of.rig.kind, of.rig.camera.size, of.hand, of.digit)))
        return of.day, of.station, of.rig.imported_from or rig

    scans = subject.scans
    day, station, rig = first = visit(scans[0])
    return Member(
        person_id=subject.person_id,
        label=str(subject.label.group),
        frames=np.concatenate(
            [each.frames for each in sorted(scans, key=lambda s: visit(s) != first)]
        ),
        day=day.toordinal() if day else None,
        station=station,
        sex=subject.sex,
        age=subject.age,
        rig=rig,
        detector_v=scans[0].detector_v,
        first_visit=sum(len(each.frames) for each in scans if visit(each) == first),
        enrolled_at=subject.enrolled_at,
    )
