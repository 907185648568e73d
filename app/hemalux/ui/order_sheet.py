"""Asking what to audit, train or compare."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtWidgets import QWidget

from hemalux import wording
from hemalux.training import TrainingOrder
from hemalux.ui import file_dialogs
from hemalux.ui.controls import Choice, column, field, label, menu
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.selection_form import SelectionForm
from hemalux.ui.sheets import Sheet
from hemalux_domain.cohort import Selection
from hemalux_domain.ledger import TESTS_IN_A_STUDY
from hemalux_ml.recipes import DEFAULT_RECIPE, PAPER_RECIPES, RECIPES


def ask_order(
    kiosk: Kiosk,
    parent: QWidget,
    action: Literal["Audit", "Train", "Compare"],
    then: Callable[[TrainingOrder], object],
) -> None:
    study = kiosk.study
    source = Choice("Data", {False: "This study", True: "A folder of images…"})
    source.set_value(False)
    body = column(field("Data", source))
    recipes, summary = menu("Recipe"), label("", "muted")
    if action == "Train":
        for name in RECIPES:
            recipes.addItem(name, [name])
    else:
        recipes.addItem("the paper's three networks", [DEFAULT_RECIPE, *PAPER_RECIPES])
        for name in list(RECIPES)[1:]:
            recipes.addItem(name, [DEFAULT_RECIPE, name])

    def describe() -> None:
        names = recipes.currentData()
        text = RECIPES[names[-1]].summary if len(names) <= 2 else "This takes many minutes."
        if not source.value():
            with kiosk.reporting():
                spent = wording.count(len(study.evidence.tests()), "evidence test")
                text += (
                    f"\nThe study has spent {spent} of {TESTS_IN_A_STUDY}. A new recipe costs one."
                )
        summary.setText(text)

    def accept(sheet: Sheet) -> None:
        with kiosk.reporting():
            elsewhere, names = source.value(), tuple(recipes.currentData())
            selection = Selection() if elsewhere or action == "Audit" else narrowing.read()
            sheet.dismiss()
            if data := file_dialogs.folder(parent, "An image set") if elsewhere else study.location:
                real_only = action == "Train" and not study.simulated
                then(TrainingOrder(data, names, selection=selection, real_only=real_only))

    if action != "Audit":
        caption = "Recipe" if action == "Train" else f"Compare {DEFAULT_RECIPE} with"
        narrowing = SelectionForm(kiosk)
        body.addLayout(column(narrowing, field(caption, recipes), summary))
        source.changed.connect(lambda: narrowing.setEnabled(not source.value()))
        recipes.currentIndexChanged.connect(describe)
        source.changed.connect(describe)
        describe()
    sheet = Sheet(action, body, action, accept)
    kiosk.sheets.open(sheet, sheet.accept)
