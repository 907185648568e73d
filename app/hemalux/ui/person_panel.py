"""One person on the Study page: their details and scans, and putting either right."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from hemalux import wording
from hemalux.ui.controls import button, card, column, label, panel, row
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.people_list import PeopleList
from hemalux.ui.person_form import PersonForm
from hemalux.ui.pictures import FrameGrid
from hemalux.ui.sheets import Sheet
from hemalux_domain.errors import InputError
from hemalux_domain.person import Person
from hemalux_domain.scan import StoredScan


class PersonPanel(QWidget):
    changed = Signal()
    scan_wanted = Signal(Person)

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__()
        self._kiosk = kiosk
        self._person: Person | None = None
        self._scans: list[StoredScan] = []
        self._place = 0
        self._name, self.about = label("", "heading"), label("", "muted")
        self.scan = button("Scan", lambda: self.scan_wanted.emit(self._person), "primary")
        self.edit = button("Edit…", self._edit)
        self._actions = panel(row(self.scan, self.edit, None))
        self.caption, self.frames = label("", "muted"), FrameGrid()
        self.earlier = button("‹", lambda: self._show_scan(self._place - 1))
        self.later = button("›", lambda: self._show_scan(self._place + 1))
        self.earlier.setAccessibleName("Earlier scan")
        self.later.setAccessibleName("Later scan")
        self.move_scan = button("Move scan…", self._move)
        self.delete_scan = button("Delete scan…", self._delete)
        self._scan_box = panel(
            column(
                self.caption,
                self.frames,
                row(self.earlier, self.later, None, self.move_scan, self.delete_scan, spacing=6),
                spacing=6,
            )
        )
        self.setLayout(
            row(card(column(self._name, self.about, self._actions, self._scan_box, None)))
        )
        self.show_person(None)

    def show_person(self, person: Person | None) -> None:
        self._person, self._scans = person, []
        self._actions.setVisible(person is not None)
        if person is None:
            self._name.setText("Nobody chosen")
            self.about.setText("Choose a person to see their frames.")
        else:
            with self._kiosk.reporting():
                self._scans = self._kiosk.study.scans.of(person.id)
            self._name.setText(person.details.name or person.id)
            notes = (
                wording.about(person),
                person.details.contact,
                "" if self._scans else "No scans yet.",
            )
            self.about.setText("\n".join(filter(None, notes)))
        self._scan_box.setVisible(bool(self._scans))
        if self._scans:
            self._show_scan(len(self._scans) - 1)

    def _show_scan(self, place: int) -> None:
        self._place, scan = place, self._scans[place]
        self.caption.setText(f"Scan {place + 1} of {len(self._scans)} · {wording.about_scan(scan)}")
        self.frames.show_frames(scan.frames)
        self.earlier.setEnabled(place > 0)
        self.later.setEnabled(place < len(self._scans) - 1)

    def _edit(self) -> None:
        person, kiosk = self._person, self._kiosk
        assert person
        form = PersonForm(kiosk.sheets)
        form.fill(person.details, person.label)

        def accept(sheet: Sheet) -> None:
            with kiosk.reporting():
                details, known = form.read()
                self._change(
                    lambda: kiosk.study.people.edit(person.id, details, known), "Saved.", sheet
                )

        kiosk.sheets.open(Sheet(f"Edit {person.id}", form, "Save", accept, wide=True), form.age)

    def _move(self) -> None:
        scan, kiosk = self._scans[self._place], self._kiosk
        people = PeopleList(kiosk)
        people.refresh()

        def accept(sheet: Sheet) -> None:
            owner = people.person
            if owner is None or owner.id == scan.person_id:
                kiosk.report(InputError("Choose the other person first."))
            else:
                done = f"Moved the scan to {owner.details.name or owner.id}."
                self._change(lambda: kiosk.study.scans.move(scan.id, owner.id), done, sheet)

        kiosk.sheets.open(Sheet("Whose finger is this?", people, "Move the scan", accept), people)

    def _delete(self) -> None:
        scan, scans = self._scans[self._place], self._kiosk.study.scans
        self._kiosk.sheets.confirm(
            "Delete this scan?",
            f"{self._name.text()}: {wording.about_scan(scan)}.\nThis cannot be undone.",
            "Delete",
            lambda: self._change(lambda: scans.delete(scan.id), "Deleted the scan."),
        )

    def _change(self, change: Callable[[], object], done: str, sheet: Sheet | None = None) -> None:
        def then(result: object) -> None:
            if sheet:
                sheet.dismiss()
            self.changed.emit()
            self._kiosk.tell(done)
            self.scan.setFocus()

        busy = sheet or self
        busy.setEnabled(False)
        self._kiosk.jobs.start(lambda job: change(), then, ended=lambda: busy.setEnabled(True))
