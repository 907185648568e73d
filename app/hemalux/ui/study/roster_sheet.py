"""A roster's preview. Nothing is imported until it has been seen."""

from datetime import datetime
from pathlib import Path

from hemalux import wording
from hemalux.ui.jobs import Job
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.widgets.controls import Choice, column, field, label, menu, panel, row, scrolling
from hemalux.ui.widgets.person_form import SOURCES
from hemalux.ui.widgets.sheets import Sheet
from hemalux_db.importing.roster import HEADINGS, Roster, read_roster
from hemalux_db.importing.roster_import import RosterPlan, import_roster, preview_roster
from hemalux_domain.person import LabelSource

_EXAMPLES = 5


class RosterSheet(Sheet):
    def __init__(self, kiosk: Kiosk, path: Path) -> None:
        self.source = Choice("Source", SOURCES)
        self.heading, self.meaning = menu("A column of the file"), menu("What it means")
        self._preview = label("Reading…")
        mapping = row((self.heading, 1), label("is", wrap=False), (self.meaning, 1))
        body = column(
            row(
                (field("Where its groups come from", self.source), 1),
                (field("The column", mapping), 1),
                spacing=20,
            ),
            scrolling(panel(column(self._preview, None)), "Preview"),
        )
        super().__init__(path.name, body, "Import", lambda sheet: self._import(), wide=True)
        self._kiosk, self._path = kiosk, path
        self._roster: Roster | None = None
        self._meanings: dict[str, str] = {}
        self.source.set_value(LabelSource.SELF)
        for key in ("ignore", *HEADINGS):
            self.meaning.addItem(key.replace("_", " "), key)
        self.source.changed.connect(self._read)
        self.heading.currentIndexChanged.connect(self._show_meaning)
        self.meaning.activated.connect(self._remap)
        self._read()

    def _read(self) -> None:
        source, meanings = self.source.value() or LabelSource.SELF, dict(self._meanings)
        study, today = self._kiosk.study, datetime.now().astimezone().date()

        def work(job: Job) -> tuple[Roster, RosterPlan]:
            roster = read_roster(self._path, source, today, meanings, job.progress)
            return roster, preview_roster(study, roster, job.progress)

        self.accept.setEnabled(False)
        self.problem.clear()
        self.work(self._kiosk.jobs, work, lambda found: self._show(*found))

    def _show(self, roster: Roster, plan: RosterPlan) -> None:
        self._roster = roster
        if not self.heading.count():
            self.heading.addItems([*roster.columns.values(), *roster.ignored])
        new = [wording.about_details(each) for each in list(plan.new_people.values())[:_EXAMPLES]]
        lines = [
            *plan.problem_lines(),
            *wording.roster_plan(plan),
            *(f"New: {each}" for each in new),
        ]
        self._preview.setText("\n".join(lines))
        self.problem.setText(
            "Nothing can be imported until that is put right." * bool(plan.problems)
        )
        self.accept.setEnabled(not plan.problems)

    def _show_meaning(self) -> None:
        meanings = {name: key for key, name in self._roster.columns.items()} if self._roster else {}
        self.meaning.setCurrentIndex(
            self.meaning.findData(meanings.get(self.heading.currentText(), "ignore"))
        )

    def _remap(self) -> None:
        self._meanings[self.heading.currentText()] = self.meaning.currentData()
        self._read()

    def _import(self) -> None:
        roster, kiosk = self._roster, self._kiosk
        assert roster

        def then(plan: RosterPlan) -> None:
            self.dismiss()
            kiosk.tell(f"Imported {wording.roster_plan(plan)[0]}")

        self.work(kiosk.jobs, lambda job: import_roster(kiosk.study, roster, job.progress), then)
