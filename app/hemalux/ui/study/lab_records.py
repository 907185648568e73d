"""One person's gel cards and samples, and deleting one that was filed wrongly."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from hemalux import wording
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.widgets.controls import button, column, label, panel, row, scrolling
from hemalux_domain.gel.card import KeptWell, StoredCard
from hemalux_domain.person import Person


def show_lab_records(kiosk: Kiosk, person: Person, changed: Callable[[], object]) -> None:
    def after() -> None:
        kiosk.sheets.dismiss_all()
        changed()

    study = kiosk.study
    with kiosk.reporting():
        cards = study.cards.of(person.id)
        rows = [card_record(kiosk, each, study.cards.wells(each.id), after) for each in cards]
        for each in study.samples.of(person.id):
            delete = partial(study.samples.delete, each.id)
            rows.append(_record(kiosk, "sample", wording.about_sample(each), delete, after))
        nothing = [] if rows else [label("None yet. Use the Card and Sample pages.")]
        title = f"Cards and samples of {person.details.name or person.id}"
        kiosk.sheets.show(title, scrolling(panel(column(*rows, *nothing, None)), title))


def card_record(
    kiosk: Kiosk, stored: StoredCard, wells: list[KeptWell], changed: Callable[[], object]
) -> QWidget:
    grades = ", ".join(f"{w.role.shown} {w.grade.symbol if w.grade else '?'}" for w in wells)
    delete = partial(kiosk.study.cards.delete, stored.id)
    return _record(kiosk, "card", f"{wording.about_card(stored)}\n{grades}", delete, changed)


def _record(
    kiosk: Kiosk, kind: str, text: str, delete: Callable[[], object], changed: Callable[[], object]
) -> QWidget:
    def then(result: object) -> None:
        changed()
        kiosk.tell(f"Deleted the {kind}.")

    def ask() -> None:
        loss = "Its label goes with it. " * (kind == "card") + "This cannot be undone."
        start = partial(kiosk.jobs.start, lambda job: delete(), then)
        kiosk.sheets.confirm(f"Delete this {kind}?", f"{text}\n{loss}", "Delete", start)

    return panel(row((label(f"{kind.title()}: {text}"), 1), button(f"Delete the {kind}…", ask)))
