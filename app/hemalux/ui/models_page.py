"""Models: train, look at the evidence, and choose the one that gives readings."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from hemalux import training, wording
from hemalux.child_process import run_in_child
from hemalux.models import add_model, add_model_from, save_model
from hemalux.ui import file_dialogs, theme
from hemalux.ui.controls import (
    Choice,
    button,
    card,
    column,
    field,
    label,
    panel,
    row,
    scroll_by_touch,
    scrolling,
)
from hemalux.ui.evidence_view import evidence_view
from hemalux.ui.job_bar import JobBar
from hemalux.ui.jobs import Job
from hemalux.ui.kiosk import Kiosk
from hemalux.ui.page import Page
from hemalux.ui.sheets import Sheet
from hemalux_db.models import StoredModel
from hemalux_ml.model_file import SUFFIX
from hemalux_ml.recipes import DEFAULT_RECIPE, RECIPES


class ModelsPage(Page):
    title = "Models"

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__(kiosk)
        self.models: list[StoredModel] = []
        self.train = button("Train…", self._ask_training, "primary")
        self.add = button("Add from a file…", self._add)
        self.install_hint = label(training.NEEDS_THE_EXTRA, "warning")
        self.install_hint.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.job_bar = JobBar(kiosk.jobs)
        self.list = QListWidget()
        scroll_by_touch(self.list, "Models")
        self.evidence = scrolling(QWidget(), "The model's evidence")
        self.use = button("Use for readings", self._use)
        self.save = button("Save to a file…", self._save)
        self.remove = button("Remove…", self._remove)
        self._actions = panel(row(self.use, self.save, None, self.remove))
        detail = card(column((self.evidence, 1), self._actions))
        self.setLayout(
            column(
                row((label("Models", "title"), 1), self.add, self.train),
                self.install_hint,
                self.job_bar,
                (row((self.list, 1), (detail, 2), spacing=12), 1),
            )
        )
        self.list.currentRowChanged.connect(self._show)
        self.job_bar.busy_changed.connect(self.train.setDisabled)

    @property
    def model(self) -> StoredModel:
        return self.models[self.list.currentRow()]

    def enter(self) -> None:
        able = training.can_train()
        self.install_hint.setVisible(not able)
        self.train.setEnabled(able and self.job_bar.job is None)
        self._refresh()
        (self.list if self.models else self.train if able else self.add).setFocus()

    def _refresh(self, chosen_id: str | None = None) -> None:
        self.list.clear()
        with self.kiosk.reporting():
            self.models = self.kiosk.study.models.all()
        for model in self.models:
            verdict = wording.verdict(model.card.targets[0])
            self.list.addItem(f"{'★ Active: ' * model.active}{model.name}\n{verdict}")
        ranks = [(model.card.id == chosen_id, model.active) for model in self.models]
        self.list.setCurrentRow(ranks.index(max(ranks)) if ranks else -1)
        self._show(self.list.currentRow())

    def _show(self, place: int) -> None:
        self._actions.setVisible(place >= 0)
        if place < 0:
            view = panel(column(label("No models yet", "lead"), label(_FIRST_STEPS), None))
        else:
            view = evidence_view(self.model)
            self.use.setEnabled(not self.model.active)
        view.setObjectName("scrolled")
        self.evidence.setWidget(view)
        theme.space_out(view)

    def _ask_training(self) -> None:
        source = Choice("Learn from", {False: "This study", True: "A folder of images…"})
        recipe = Choice("Recipe", {name: name for name in RECIPES})
        summary = label("", "muted")
        recipe.changed.connect(
            lambda: summary.setText(RECIPES[recipe.value() or DEFAULT_RECIPE].summary)
        )
        source.set_value(False)
        recipe.set_value(DEFAULT_RECIPE)

        def accept(sheet: Sheet) -> None:
            elsewhere, name = source.value(), recipe.value() or DEFAULT_RECIPE
            sheet.dismiss()
            folder = (
                file_dialogs.folder(self, "An image set") if elsewhere else self.kiosk.study.folder
            )
            if folder:
                self._train(folder, name)

        body = column(field("Learn from", source), field("Recipe", recipe), summary)
        sheet = Sheet("Train a model", body, "Train", accept)
        self.kiosk.sheets.open(sheet, sheet.accept)

    def _train(self, folder: Path, recipe: str) -> None:
        study = self.kiosk.study
        order = training.TrainingOrder(folder, recipe, real_only=not study.simulated)
        name = f"{folder.resolve().name}, {datetime.now().astimezone():%d %b %H.%M}"

        def work(job: Job) -> StoredModel:
            return add_model(
                study, run_in_child(partial(training.train_model, order), job.progress), name
            )

        self.job_bar.run(work, partial(self._added, "Trained"))

    def _add(self) -> None:
        if path := file_dialogs.to_open(self, "Add a model", file_dialogs.MODELS):
            study = self.kiosk.study
            self.kiosk.jobs.start(
                lambda job: add_model_from(study, path), partial(self._added, "Added")
            )

    def _added(self, verb: str, model: StoredModel) -> None:
        self._refresh(model.card.id)
        self.kiosk.tell(f"{verb} '{model.name}'. {'It now gives the readings.' * model.active}")

    def _use(self) -> None:
        self._change(self.kiosk.study.models.activate, "It now gives the readings.")

    def _save(self) -> None:
        suggestion = f"{self.model.name}{SUFFIX}"
        if path := file_dialogs.to_save(self, "Save the model", suggestion, file_dialogs.MODELS):
            self._change(partial(save_model, self.kiosk.study, path=path), f"Wrote {path}.")

    def _remove(self) -> None:
        self.kiosk.sheets.confirm(
            "Remove this model?",
            f"'{self.model.name}' will be gone, unless it was saved to a file.",
            "Remove",
            lambda: self._change(self.kiosk.study.models.remove, "Removed the model."),
        )

    def _change(self, change: Callable[[str], object], done: str) -> None:
        model_id = self.model.card.id

        def then(result: object) -> None:
            self._refresh(model_id)
            self.kiosk.tell(done)
            self.list.setFocus()

        self.kiosk.jobs.start(lambda job: change(model_id), then)


_FIRST_STEPS = (
    "Scan volunteers whose groups are known, then train on them. "
    "Or add a model that was trained elsewhere."
)
