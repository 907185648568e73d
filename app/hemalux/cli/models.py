"""Commands that train models, use them, and keep them in a study."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hemalux.cli import output
from hemalux.cli.documents import card_document, card_lines, reading_document, reading_lines
from hemalux.cli.options import JsonOption, StudyOption, YesOption, confirm, opened
from hemalux_ml.recipes import DEFAULT_RECIPE, RECIPES

app = typer.Typer()
model_app = typer.Typer(help="The models that a study keeps.", no_args_is_help=True)
app.add_typer(model_app, name="model", rich_help_panel="Models")


class Task(StrEnum):
    FINGER = "finger"


@app.command(rich_help_panel="Models")
def train(
    source: Annotated[Path, typer.Argument(metavar="SET", help="A study or an image set.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    task: Task = Task.FINGER,
    recipe: Annotated[str, typer.Option(help=f"One of: {', '.join(RECIPES)}.")] = DEFAULT_RECIPE,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    weights: Annotated[
        Path | None, typer.Option(help="A folder with model.safetensors, in place of a download.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model and test it on people it never saw. A study keeps a copy."""
    from hemalux.training import TrainingOrder, train_model
    from hemalux_db.location import is_study
    from hemalux_ml.model_file import check_destination, write_model_file

    check_destination(out)
    with output.progress_bar() as progress:
        file = train_model(TrainingOrder(source, recipe, seed, weights), progress)
    write_model_file(out, file)
    lines = [*card_lines(file.card), f"Wrote {out}."]
    if is_study(source):
        from hemalux.models import add_model

        with opened(source) as study:
            active = add_model(study, file, out.stem).active
        lines.append(
            "It is the study's active model."
            if active
            else f"To read with it, run: hemalux model use {file.card.id} --study {source}"
        )
    output.result(as_json, {"model": out, "task": task, **card_document(file.card)}, *lines)


@app.command(rich_help_panel="Models")
def predict(
    model_path: Annotated[Path, typer.Argument(metavar="MODEL")],
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...")],
    as_json: JsonOption = False,
) -> None:
    """Give a reading for each picture."""
    from hemalux.predicting import read_pictures
    from hemalux_ml.model import Model
    from hemalux_ml.model_file import read_model_file

    model = Model(read_model_file(model_path))
    readings = zip(images, read_pictures(model, [Path(name) for name in images]), strict=True)
    if as_json:
        output.result(as_json, [reading_document(reading, name) for name, reading in readings])
    else:
        texts = ("\n  ".join([name, *reading_lines(each, model.card)]) for name, each in readings)
        print("\n\n".join(texts))


@model_app.command("list")
def list_models(folder: StudyOption, as_json: JsonOption = False) -> None:
    """List the study's models, newest first."""
    with opened(folder) as study:
        found = [
            {"name": each.name, "active": each.active, **card_document(each.card)}
            for each in study.models.all()
        ]
    columns = ("model_id", "active", "people", "evidence", "may_name", "simulated", "name")
    output.table(as_json, found, columns, "No models yet. Train one with 'hemalux train'.")


@model_app.command()
def show(file: Path, as_json: JsonOption = False) -> None:
    """Show a model file's evidence."""
    from hemalux_ml.model_file import read_model_file

    card = read_model_file(file).card
    output.result(as_json, card_document(card), *card_lines(card))


@model_app.command()
def add(file: Path, folder: StudyOption, as_json: JsonOption = False) -> None:
    """Add a model from a file. A study's first becomes the active one."""
    from hemalux.models import add_model_from

    with opened(folder) as study:
        added = add_model_from(study, file)
    document = {"model_id": added.card.id, "active": added.active}
    output.result(as_json, document, f"Added {added.card.id}{', now active' * added.active}.")


@model_app.command()
def use(model_id: str, folder: StudyOption, as_json: JsonOption = False) -> None:
    """Choose the model that gives readings."""
    with opened(folder) as study:
        study.models.activate(model_id)
    output.result(as_json, {"model_id": model_id, "active": True}, f"{model_id} is now active.")


@model_app.command()
def save(model_id: str, file: Path, folder: StudyOption, as_json: JsonOption = False) -> None:
    """Save one of the study's models to a file."""
    from hemalux.models import save_model

    with opened(folder) as study:
        save_model(study, model_id, file)
    output.result(as_json, {"model_id": model_id, "model": file}, f"Wrote {file}.")


@model_app.command()
def remove(
    model_id: str, folder: StudyOption, yes: YesOption = False, as_json: JsonOption = False
) -> None:
    """Remove a model from the study."""
    with opened(folder) as study:
        confirm(f"Remove model {model_id}?", yes)
        study.models.remove(model_id)
    output.result(as_json, {"removed": model_id}, f"Removed {model_id}.")
