"""What needs a second look: labels that conflict, and cards from hemolysed samples."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from hemalux import wording
from hemalux.ui.jobs import Job
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.page import Page
from hemalux.ui.study.lab_records import card_record
from hemalux.ui.widgets.controls import button, card, column, label, panel, refill, row, scrolling
from hemalux_domain.gel.card import KeptWell, StoredCard
from hemalux_domain.person import Label, LabelEntry, Person

_MOST_SHOWN = 20

_Conflict = tuple[Person, list[LabelEntry]]
_Flagged = tuple[Person, StoredCard, list[KeptWell]]


class ReviewTab(Page):
    title = "Review"

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__(kiosk)
        self._summary = label()
        self._area = scrolling(QWidget(), "Conflicting labels")
        self.setLayout(column(self._summary, (self._area, 1)))

    def enter(self) -> None:
        people, cards = self.kiosk.study.people, self.kiosk.study.cards

        def find(job: Job) -> tuple[int, list[_Conflict], list[_Flagged]]:
            found, flagged = people.in_conflict(), [c for c in cards.flagged() if c.group]
            conflicts = [(each, people.history(each.id)) for each in found[:_MOST_SHOWN]]
            shown = [
                (people.get(c.person_id), c, cards.wells(c.id)) for c in flagged[-_MOST_SHOWN:]
            ]
            return len(found), conflicts, shown

        self.kiosk.jobs.start(find, lambda found: self._show(*found))

    def _show(self, total: int, conflicts: list[_Conflict], flagged: list[_Flagged]) -> None:
        self._summary.setText(
            f"Labels disagree for {wording.people(total)}, left out of training and exports. "
            "Check the records or test again, then keep the right one."
            if total
            else "No labels conflict. A result that disagrees with an earlier one waits here, "
            "and so does a group that was read from a hemolysed sample."
        )
        parts = [self._conflict(*each) for each in conflicts]
        parts += [
            card(column(_who(person), card_record(self.kiosk, stored, wells, self.enter)))
            for person, stored, wells in flagged
        ]
        refill(self._area, panel(column(*parts, None)))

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
        return card(column(row((_who(person), 1), keep("Keep none", None)), *choices, spacing=6))

    def _settle(self, person: Person, known: Label | None) -> None:
        def then(settled: Person) -> None:
            self.kiosk.tell(f"Settled {settled.id}: {wording.about(settled)}.")
            self.enter()

        self._area.setFocus()
        people = self.kiosk.study.people
        self.kiosk.jobs.start(lambda job: people.label(person.id, known, settling=True), then)


def _who(person: Person) -> QWidget:
    return label(" · ".join(filter(None, (person.details.name, person.id))), "heading")
