"""Enrol: consent, details and the known group."""

from collections.abc import Callable

from PySide6.QtCore import Signal

from hemalux import wording
from hemalux.ui import theme
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.page import Page
from hemalux.ui.widgets.controls import button, column, label, row
from hemalux.ui.widgets.person_form import PersonForm
from hemalux.ui.widgets.sheets import Sheet
from hemalux.ui.widgets.volunteer_sheets import ask_consent, show_slip
from hemalux_domain.person import Details, Label, Person


class EnrolPage(Page):
    title = "Enrol"
    scan_wanted = Signal(Person)

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__(kiosk)
        self._saving = False
        self.consent = button(
            " Consent: show the text, and record that the volunteer agrees",
            self._ask_consent,
            "tick",
        )
        self.consent.setCheckable(True)
        self.consent.setIcon(theme.icon("unticked", theme.TEXT, "ticked"))
        self.form = PersonForm(kiosk.sheets)
        self.enrol_and_scan = button("Enrol and scan", lambda: self._enrol(scan=True), "primary")
        self.enrol_only = button("Enrol only", lambda: self._enrol(scan=False))
        self.clear = button("Clear", self._reset)
        self._hint = label("", "muted")
        self.setLayout(
            column(
                label("Enrol a volunteer", "title"),
                self.consent,
                (self.form, 1),
                row(self.enrol_and_scan, self.enrol_only, (self._hint, 1), self.clear),
            )
        )
        self._refresh()

    def enter(self) -> None:
        self.consent.setFocus()

    def leave(self) -> None:
        self.consent.setChecked(False)  # it must not carry over to whoever comes next
        self._refresh()

    def _ask_consent(self) -> None:
        def agreed() -> None:
            self.consent.setChecked(True)
            self._refresh()

        wanted = self.consent.isChecked()
        self.consent.setChecked(False)
        self._refresh()
        if wanted:
            ask_consent(self.kiosk, agreed)

    def _enrol(self, *, scan: bool) -> None:
        with self.kiosk.reporting():
            details, known = self.form.read()
            if alike := self.kiosk.study.people.look_alikes(details):
                self._ask_if_returning(alike[0], lambda: self._save(details, known, scan))
            else:
                self._save(details, known, scan)

    def _ask_if_returning(self, earlier: Person, enrol_anew: Callable[[], None]) -> None:
        def returning(sheet: Sheet) -> None:
            sheet.dismiss()
            self.kiosk.lock.guard(scan_them)

        def scan_them() -> None:
            self._reset()
            self.scan_wanted.emit(earlier)

        def someone_else() -> None:
            sheet.dismiss()
            enrol_anew()

        when = f"{earlier.enrolled_at.astimezone():%d %b %Y}"
        text = f"{wording.about_details(earlier.details)} was enrolled on {when}, as {earlier.id}."
        if self.kiosk.lock.locked:  # or a passer-by could look anyone up by their number
            text = "Someone like this is enrolled. Use their slip on the Scan page, or the PIN."
        body = column(label(text), button("This is someone else: enrol them", someone_else))
        sheet = Sheet("Enrolled before?", body, "Yes, scan them", returning)
        self.kiosk.sheets.open(sheet)

    def _save(self, details: Details, known: Label | None, scan: bool) -> None:
        consent, people = self.consent.isChecked(), self.kiosk.study.people
        self._set_saving(True)
        self.kiosk.jobs.start(
            lambda job: people.enrol(details, known, consent=consent),
            lambda person: self._enrolled(person, scan),
            ended=lambda: self._set_saving(False),
        )

    def _enrolled(self, person: Person, scan: bool) -> None:
        self._reset()
        if scan and self.isVisible():
            self.scan_wanted.emit(person)
        else:
            self.kiosk.tell(f"Enrolled {person.details.name or 'a volunteer'} as {person.id}.")
            show_slip(self.kiosk, person)

    def _reset(self) -> None:
        self.form.fill(Details(), None)
        self.consent.setChecked(False)
        self.consent.setFocus()
        self._refresh()

    def _set_saving(self, saving: bool) -> None:
        self._saving = saving
        self.form.setEnabled(not saving)  # what is typed now would be wiped
        self._refresh()

    def _refresh(self) -> None:
        consented = self.consent.isChecked()
        self._hint.setText("" if consented else "Record consent first.")
        for action in (self.enrol_and_scan, self.enrol_only):
            action.setEnabled(consented and not self._saving)  # a double tap enrols once
