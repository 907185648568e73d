"""Keeping an unattended kiosk to its public pages."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QLineEdit

from hemalux.ui.jobs import Jobs
from hemalux.ui.widgets.sheets import Sheet, SheetStack
from hemalux.ui.widgets.text_entry import TextEntry
from hemalux_db.pin import Pin
from hemalux_domain.errors import StudyError

IDLE_MS = 120_000

_ACTIVITY = {
    QEvent.Type.KeyPress,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.TouchBegin,
    QEvent.Type.Wheel,
}


class Lock(QObject):
    """A study with a PIN starts locked, and locks again when nobody has touched it for a while."""

    engaged = Signal()
    left_alone = Signal()
    """It was idle, or told to lock: with or without a PIN, and locked already or not."""

    def __init__(self, pin: Pin, sheets: SheetStack, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._pin, self._sheets, self._jobs = pin, sheets, jobs
        self.locked = pin.is_set()
        self._idle = QTimer(self, singleShot=True, interval=IDLE_MS)
        self._idle.timeout.connect(self._engage_once_free)
        self._idle.start()

    def watch(self, window: QWindow) -> None:
        window.installEventFilter(self)

    def engage(self) -> None:
        try:
            locked = self._pin.is_set()
        except StudyError:  # a study that cannot be asked may well have a PIN
            locked = True
        if locked and not self.locked:
            self.locked = True
            self.engaged.emit()
        self.left_alone.emit()

    def _engage_once_free(self) -> None:
        """Asking for the PIN during a long write would freeze the window until its end."""
        self._jobs.start(lambda job: self._pin.is_set(), ended=self.engage, quiet=True)

    def guard(self, action: Callable[[], object]) -> None:
        """Do it now, or once the PIN has been given."""
        if not self.locked:
            action()
            return
        entry = TextEntry(self._sheets, "PIN", digits=True)
        entry.line.setEchoMode(QLineEdit.EchoMode.Password)

        def unlocked(result: None) -> None:
            sheet.dismiss()
            self.locked = False
            self._idle.start()
            action()

        def accept(sheet: Sheet) -> None:
            typed = entry.line.text()
            entry.line.clear()
            sheet.work(self._jobs, lambda job: self._pin.check(typed), unlocked)

        sheet = Sheet("Enter the PIN", entry, "Unlock", accept)
        entry.line.returnPressed.connect(sheet.accept.click)
        self._sheets.open(sheet, entry)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _ACTIVITY:
            self._idle.start()
        return False
