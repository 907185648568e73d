"""A long job's progress, with the means to cancel it."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from hemalux.ui.controls import button, card, column, label, row
from hemalux.ui.jobs import Job, Jobs

T = TypeVar("T")


class JobBar(QWidget):
    """Hidden unless its job is running."""

    busy_changed = Signal(bool)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.job: Job | None = None
        self._step = label()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", self._cancel)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._poll)
        self.setLayout(row(card(row((column(self._step, self._bar), 1), self.cancel, spacing=20))))
        self.hide()

    def run(self, work: Callable[[Job], T], then: Callable[[T], object]) -> None:
        self.job = self._jobs.start(work, then, ended=self._ended)
        self._poll()
        self._timer.start()
        self.show()
        self.cancel.setFocus()
        self.busy_changed.emit(True)

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _poll(self) -> None:
        if self.job:
            self._step.setText(f"{self.job.step}…")
            self._bar.setValue(round(1000 * self.job.done))

    def _ended(self) -> None:
        self.job = None
        self._timer.stop()
        self.busy_changed.emit(False)
        self.hide()
