"""People whose labels conflict. They stay out of training and exports until that is settled."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from hemalux import wording
from hemalux.ui.controls import button, card, column, label, panel, refill, row, scrolling
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.page import Page
from hemalux_domain.person import Label, LabelEntry, Person

_MOST_SHOWN = 20


class ReviewTab(Page):
    title = "Review"

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__(kiosk)
        self._summary = label()
        self._area = scrolling(QWidget(), "Conflicting labels")
        self.setLayout(column(self._summary, (self._area, 1)))

    def enter(self) -> None:
        people = self.kiosk.study.people

        def find() -> tuple[int, list[tuple[Person, list[LabelEntry]]]]:
            found = people.in_conflict()
            return len(found), [(each, people.history(each.id)) for each in found[:_MOST_SHOWN]]

        self.kiosk.jobs.start(lambda job: find(), lambda found: self._show(*found))

    def _show(self, total: int, conflicts: list[tuple[Person, list[LabelEntry]]]) -> None:
        self._summary.setText(
            f"Labels disagree for {wording.people(total)}, left out of training and exports. "
            "Check the records or test again, then keep the right one."
            if total
            else "No labels conflict. A result that disagrees with an earlier one will wait here."
        )
        content = panel(column(*(self._conflict(*each) for each in conflicts), None))
        refill(self._area, content)

    def _conflict(self, person: Person, history: list[LabelEntry]) -> QWidget:
        def keep(text: str, known: Label | None) -> QPushButton:
            return button(text, partial(self._settle, person, known))

        choices = [
            row(
                (label(wording.label_entry(entry)), 1),
                keep(f"Keep {entry.label.group}", entry.label),
            )
            for entry in history
            if entry.label and not entry.replaced
        ]
        who = label(" · ".join(filter(None, (person.details.name, person.id))), "heading")
        return card(column(row((who, 1), keep("Keep none", None)), *choices, spacing=6))

    def _settle(self, person: Person, known: Label | None) -> None:
        def then(settled: Person) -> None:
            self.kiosk.tell(f"Settled {settled.id}: {wording.about(settled)}.")
            self.enter()

        self._area.setFocus()
        people = self.kiosk.study.people
        self.kiosk.jobs.start(lambda job: people.label(person.id, known, settling=True), then)
