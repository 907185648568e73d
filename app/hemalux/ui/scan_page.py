"""Scan: record one enrolled person's finger."""

from functools import partial
from itertools import zip_longest

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QSizePolicy

from hemalux import wording
from hemalux.rigs import replay_rig
from hemalux.scanning import scan_person
from hemalux.slip import read_slip
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.page import Page
from hemalux.ui.widgets import file_dialogs
from hemalux.ui.widgets.controls import Choice, button, card, column, field, label, panel, row
from hemalux.ui.widgets.live_view import LiveView
from hemalux.ui.widgets.pictures import FrameGrid
from hemalux.ui.widgets.text_entry import TextEntry
from hemalux.ui.widgets.volunteer_sheets import ask_consent, show_slip
from hemalux_domain.errors import InputError
from hemalux_domain.ids import is_person_id
from hemalux_domain.person import Person
from hemalux_domain.scan import Digit, Hand, Rejection, StoredScan
from hemalux_hardware.procedure import ScanPlan
from hemalux_hardware.rig import Rig

_SCANNER_ENTER_MS = 250
_MATCHES_SHOWN = 3


class ScanPage(Page):
    title = "Scan"
    enrol_wanted = Signal()
    reading_wanted = Signal(StoredScan)

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__(kiosk)
        self.person: Person | None = None
        self._outcome: StoredScan | Rejection | None = None
        self._who, self._about = label("", "title"), label("", "muted")
        self.live = LiveView(kiosk)
        self._heading, self._text = label("", "heading"), label()
        self.hand = Choice("Hand", {hand: hand.title() for hand in (Hand.LEFT, Hand.RIGHT)})
        self.digit = Choice("Digit", {digit: digit.title() for digit in Digit})
        self._placement = panel(column(field("Hand", self.hand), field("Digit", self.digit)))
        self.frames = FrameGrid(columns=6, rows=3)

        self.start = button("Start the scan", self._start, "primary")
        self.cancel = button("Cancel", self.live.cancel, "danger")
        self.next = button("Next volunteer", self.enrol_wanted.emit, "primary")
        self.video = button("Use a video…", lambda: kiosk.lock.guard(self._replay))
        self.again = button("Scan again", self._again)
        self.reading = button("Reading", lambda: self.reading_wanted.emit(self._outcome))
        self.search = button("Search by name…", lambda: kiosk.lock.guard(self._unlocked))
        self._found: list[Person] = []
        self.matches = [button("", partial(self._take_match, n)) for n in range(_MATCHES_SHOWN)]
        for match in self.matches:  # a long name is cut, and does not widen the page
            match.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.slip = button("Slip", self._show_slip)
        self.photo = button("Slip's photo…", lambda: kiosk.lock.guard(self._open_photo))
        self.slip_id = TextEntry(kiosk.sheets, "Whose finger")
        self.slip_id.line.textChanged.connect(self._look_up)
        QShortcut(Qt.Key.Key_Escape, self, self.live.cancel)

        side = column(
            *(self._heading, self._text, self.slip_id, *self.matches),
            *(self._placement, self.frames, None),
            *(self.start, self.cancel, self.next),
            row(self.video, self.again, self.reading, self.slip, self.search, self.photo),
        )
        self.setLayout(
            column(
                column(self._who, self._about, spacing=0),
                (row((self.live, 3), (card(side), 2), spacing=12), 1),
            )
        )
        kiosk.scanning.connect(self._refresh)
        kiosk.lock.engaged.connect(self.slip_id.line.clear)
        kiosk.lock.engaged.connect(self._refresh)
        self._refresh()

    def set_person(self, person: Person | None) -> None:
        self.person, self._outcome = person, None
        self.slip_id.line.clear()
        self.hand.set_value(ScanPlan.hand)
        self.digit.set_value(ScanPlan.digit)

    def enter(self) -> None:
        self._refresh()

    def leave(self) -> None:
        # A person left selected is how the next finger gets the wrong label.
        self.set_person(None)

    def _show_slip(self) -> None:
        assert self.person
        show_slip(self.kiosk, self.person)

    def _open_photo(self) -> None:
        if path := file_dialogs.to_open(self, "A photo of a slip", file_dialogs.PICTURES):
            self.kiosk.jobs.start(lambda job: read_slip(path), self.slip_id.line.setText)

    def _look_up(self, typed: str) -> None:
        """A barcode scanner types the id and then Enter, which must not start the laser."""
        if is_person_id(typed):
            QTimer.singleShot(_SCANNER_ENTER_MS, self, lambda: self._choose(typed))
        self._found = []
        if len(typed.strip()) > 1 and not self.kiosk.lock.locked:
            with self.kiosk.reporting():
                self._found = self.kiosk.study.people.find(typed, _MATCHES_SHOWN + 1)
        self._refresh()

    def _unlocked(self) -> None:
        self._look_up(self.slip_id.line.text())

    def _take_match(self, place: int) -> None:
        self.set_person(self._found[place])
        self._refresh()

    def _show_matches(self) -> None:
        """Only once all of them fit, so that a namesake is never hidden behind the one shown."""
        shown = self._found if len(self._found) <= _MATCHES_SHOWN else []
        for match, person in zip_longest(self.matches, shown):
            match.setVisible(person is not None)
            if person:
                text = f"{wording.about_details(person.details)}\n{person.id}".strip()
                match.setText(text.replace("&", "&&"))
                match.setAccessibleName(text)

    def _choose(self, person_id: str) -> None:
        with self.kiosk.reporting():
            if self.slip_id.line.text() == person_id:
                self.slip_id.line.selectAll()
                self.set_person(self.kiosk.study.people.get(person_id))
                self._refresh()

    def _start(self) -> None:
        with self.kiosk.reporting():
            self._scan(self.kiosk.rig())

    def _replay(self) -> None:
        if video := file_dialogs.to_open(
            self, "A video of this person's finger", file_dialogs.VIDEOS
        ):
            self._scan(replay_rig(video))

    def _scan(self, rig: Rig) -> None:
        hand, digit, person = self.hand.value(), self.digit.value(), self.person
        assert hand and digit and person
        if person.consent_id is None:
            ask_consent(self.kiosk, lambda: self._record_consent(person))
            return
        plan = ScanPlan(hand=hand, digit=digit, real_time=True)
        study, station = self.kiosk.study, self.kiosk.station
        self._outcome = None
        self.live.run(
            rig.kind,
            lambda watch: scan_person(study, station, rig, person.id, plan, watch),
            self._scanned,
            plan.duration_s,
        )

    def _record_consent(self, person: Person) -> None:
        def then(consented: Person) -> None:
            if self.person is person:
                self.person = consented
                self._refresh()

        self.kiosk.jobs.start(lambda job: self.kiosk.study.people.record_consent(person.id), then)

    def _scanned(self, outcome: StoredScan | Rejection) -> None:
        self._outcome = outcome
        self._refresh()
        with self.kiosk.reporting():
            if isinstance(outcome, StoredScan) and (
                owner := self.kiosk.study.scans.other_owner(outcome)
            ):
                raise InputError(wording.same_frames(owner))

    def _again(self) -> None:
        self._outcome = None
        self._refresh()

    def _refresh(self) -> None:
        person, outcome, running = self.person, self._outcome, self.live.running
        stored = outcome if isinstance(outcome, StoredScan) else None
        locked = self.kiosk.lock.locked
        self.slip_id.line.setPlaceholderText("A slip's id" if locked else "A slip's id, or a name")
        self._show_matches()
        ready = person is not None and not running and not stored
        self._who.setText(f"Scan of {person.details.name or person.id}" if person else "Scan")
        self._about.setText(f"{person.id} · {wording.about(person)}" if person else "Nobody chosen")
        heading, text = self._words()
        self._heading.setText(heading)
        self._text.setText(text)
        if not running:
            self.live.rest("The camera's picture shows here during a scan.")
        if stored:
            self.live.show_still(stored.frames[len(stored.frames) // 2], stored.rig.kind)
        self.frames.show_frames(stored.frames if stored else None)

        for widgets, shown in (
            ((self._placement, self.start, self.video), ready),
            ((self.cancel,), running),
            ((self.frames, self.again, self.reading, self.slip), stored is not None),
            ((self.next,), person is None or stored is not None),
            ((self.photo, self.slip_id), person is None),
            ((self.search,), person is None and locked),
        ):
            for widget in widgets:
                widget.setVisible(shown)
        if self.isVisible():
            waiting = self.next if person else self.slip_id
            (self.cancel if running else self.start if ready else waiting).setFocus()

    def _words(self) -> tuple[str, str]:
        if len(self._found) > _MATCHES_SHOWN:
            return "Whose finger?", "Several people match. Type more of the name, contact or id."
        if self.person is None:
            return "Whose finger?", "Enrol the next volunteer, or find one who is already enrolled."
        if self.live.running:
            return "Scanning", "Keep the finger still, and press only lightly."
        if isinstance(self._outcome, Rejection):
            return "✕ Not stored", self._outcome.advice
        if self._outcome:
            scan = self._outcome
            return (
                "✓ Stored",
                f"{scan.hand} {scan.digit}. ".capitalize() + f"{wording.pulse(scan.pulse_bpm)}",
            )
        if self.person.consent_id is None:
            return "Consent first", "This person was imported. Starting shows the consent text."
        return "Ready", "Put the finger in the box, then start."
