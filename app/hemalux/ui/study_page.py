"""Study: who is in it, and the export."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from hemalux import wording
from hemalux.ui import file_dialogs
from hemalux.ui.controls import Choice, button, card, column, field, label, row, table
from hemalux.ui.job_bar import JobBar
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.page import Page
from hemalux.ui.people_list import PeopleList
from hemalux.ui.person_panel import PersonPanel
from hemalux.ui.sheets import Sheet
from hemalux_db.export import export_study
from hemalux_db.rejections import RejectionRate
from hemalux_domain.blood_group import Abo, BloodGroup, Rhd
from hemalux_domain.scan import Problem


class StudyPage(Page):
    title = "Study"

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__(kiosk)
        self._heading = label("", "title")
        self.export = button("Export…", self._ask_export)
        self.rejections = button("Rejections…", self._ask_rejections)
        self.counts: dict[str, QLabel] = {}
        names = [str(BloodGroup(abo, rhd)) for rhd in Rhd for abo in Abo]
        tiles = [(self._tile(name), 2) for name in names]
        tiles += [(self._tile(name), 3) for name in ("ABO only", "Not known")]
        self.job_bar = JobBar(kiosk.jobs)
        self.people = PeopleList(kiosk)
        self.panel = PersonPanel(kiosk)
        self.setLayout(
            column(
                row((self._heading, 1), self.rejections, self.export),
                card(row(*tiles, spacing=0)),
                self.job_bar,
                (row((self.people, 6), (self.panel, 5), spacing=12), 1),
            )
        )
        self.people.chosen.connect(lambda: self.panel.show_person(self.people.person))
        self.panel.changed.connect(self.refresh)
        self.job_bar.busy_changed.connect(self.export.setDisabled)

    def enter(self) -> None:
        self.refresh()
        self.people.setFocus()

    def leave(self) -> None:
        # Someone left chosen is one tap from being given the next volunteer's scan.
        self.people.reset()

    def refresh(self) -> None:
        self.people.refresh()
        self.kiosk.jobs.start(lambda job: self.kiosk.study.people.count_by_group(), self._counted)

    def _tile(self, name: str) -> QLabel:
        tile = self.counts[name] = label(f"{name}\n")
        tile.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return tile

    def _counted(self, groups: Counter[BloodGroup | None]) -> None:
        counts: Counter[str] = Counter()
        for group, people in groups.items():
            counts["Not known" if group is None else str(group) if group.rhd else "ABO only"] += (
                people
            )
        for name, tile in self.counts.items():
            tile.setText(f"{name}\n{counts[name]:,}")
        self._heading.setText(f"{self.kiosk.study.name}: {wording.people(groups.total())}")

    def _ask_rejections(self) -> None:
        rejections = self.kiosk.study.rejections
        self.kiosk.jobs.start(
            lambda job: (rejections.by_problem(), rejections.rates()),
            lambda found: self._show_rejections(*found),
        )

    def _show_rejections(self, problems: dict[Problem, int], rates: list[RejectionRate]) -> None:
        rows = [
            (
                f"{r.trait}: {r.value}",
                r.people,
                r.people_rejected,
                r.never_scanned,
                r.attempts,
                r.rejected,
            )
            for r in rates
        ]
        headings = ("Who", "People", "Ever rejected", "Never stored", "Attempts", "Rejected")
        body = column(label(wording.rejections(problems)), table("Rejections", headings, rows))
        self.kiosk.sheets.show("Whom the rig fails", body)

    def _ask_export(self) -> None:
        size = Choice("Frames", {False: "32×32, as models see them", True: "Full size"})
        size.set_value(False)
        about = label("Writes the labelled frames as an image set, without names or contacts.")

        def accept(sheet: Sheet) -> None:
            full_size = bool(size.value())
            sheet.dismiss()
            self._export(full_size)

        sheet = Sheet("Export", column(about, field("Frames", size)), "Choose where…", accept)
        self.kiosk.sheets.open(sheet, sheet.accept)

    def _export(self, full_size: bool) -> None:
        study = self.kiosk.study
        if out := file_dialogs.to_save(self, "Name a new folder", f"{study.name}-export"):
            self.job_bar.run(
                lambda job: export_study(study, out, full_size=full_size, progress=job.progress),
                lambda done: self.kiosk.tell(wording.exported(done, out, study.simulated)),
            )
