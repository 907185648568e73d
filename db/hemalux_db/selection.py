"""A study's labelled scans, wells and tubes, for training or an export. No name is read here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from sqlalchemy import select

from hemalux_db.labels import stored_label
from hemalux_db.pictures import pixels_of
from hemalux_db.schema import card, person, sample, scan, well
from hemalux_db.study import Study
from hemalux_domain.cohort import Cohort, LabelledPicture, Member, Selection, as_scored
from hemalux_domain.errors import InputError, StudyError
from hemalux_domain.images import shrink
from hemalux_domain.person import Label, Sex
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_domain.scan import StoredScan
from hemalux_domain.task import Task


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


def labelled_pictures(
    study: Study, task: Task, selection: Selection, step: str, progress: Progress
) -> Iterator[LabelledPicture]:
    """The wells that were confirmed, or the tubes that were labelled by eye."""
    if selection.label_sources:
        raise InputError("Only blood groups have a source. Leave out --label-source.")
    owner, images, label = (sample, sample, sample.c.label)
    if task is Task.GEL:
        owner, images, label = (card, well, well.c.grade)
    about = (owner.c.person_id, owner.c.at, owner.c.station, label.label("label"))
    query = select(images.c.id, *about).where(label.is_not(None)).order_by(owner.c.at, images.c.id)
    with study.database.reading() as connection:
        rows = connection.execute(query.join(card) if task is Task.GEL else query).all()
    rows = [row for row in rows if selection.takes_scan(row.station, row.at.astimezone().date())]
    if not rows:
        kind, page = ("wells", "Card") if task is Task.GEL else ("tubes", "Sample")
        among = f", among {selection}" if str(selection) else ""
        raise StudyError(f"This study has no labelled {kind}{among}. Add some on the {page} page.")
    for row in tracked(rows, step, progress):
        with study.database.reading() as connection:
            image = connection.execute(select(images).where(images.c.id == row.id)).first()
        if image:  # unless it was deleted meanwhile
            day = row.at.astimezone().date()
            yield LabelledPicture(row.person_id, row.label, pixels_of(image), day, row.station)


def picture_cohort(study: Study, task: Task, selection: Selection, progress: Progress) -> Cohort:
    pictures = [
        Member(
            each.person_id,
            each.label,
            shrink(each.pixels, task.frame_size)[None],
            each.day.toordinal() if each.day else None,
            each.station,
        )
        for each in labelled_pictures(study, task, selection, "Reading the study", progress)
    ]
    return Cohort(as_scored(pictures), False, study.simulated, selection=str(selection), task=task)
