"""Commands that check tubes for hemolysis."""

from pathlib import Path
from typing import Annotated

import typer

from hemalux import wording
from hemalux.cli import output
from hemalux.cli.documents import Document, reading_document, reading_lines
from hemalux.cli.options import (
    JsonOption,
    PersonFilter,
    PersonOption,
    StudyOption,
    YesOption,
    confirm,
    opened,
)
from hemalux_domain.images import read_picture
from hemalux_domain.sample import Hemolysis, StoredSample

app = typer.Typer()
sample = typer.Typer(help="Check tubes for hemolysis, and label them.", no_args_is_help=True)
app.add_typer(sample, name="sample", rich_help_panel="Cards and samples")


@sample.command()
def add(
    photo: Path,
    location: StudyOption,
    person_id: PersonOption,
    label: Annotated[
        Hemolysis | None, typer.Option(case_sensitive=False, help="What you see, to train on.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a person's tube with your label, the active model's grade, or both."""
    from hemalux.sample_check import check_sample, keep_sample

    with opened(location) as study:
        checked = check_sample(study, read_picture(photo))
        kept, flagged = keep_sample(study, checked, person_id, label)
    reading, model = checked.reading, checked.model
    document = {"reading": reading and reading_document(reading), "flagged_cards": flagged}
    lines = reading_lines(reading, model) if reading and model else []
    told = wording.sample_kept(kept, kept.person_id, flagged)
    output.result(as_json, _document(kept) | document, *lines, told)


@sample.command("list")
def list_samples(
    location: StudyOption,
    person: PersonFilter = None,
    as_json: JsonOption = False,
) -> None:
    """List the tubes that were kept."""
    with opened(location) as study:
        found = list(map(_document, study.samples.of(person and study.people.get(person).id)))
    columns = ("sample_id", "person_id", "at", "label", "status", "grade")
    output.table(as_json, found, columns, "No samples yet. Keep one with 'hemalux sample add'.")


@sample.command()
def delete(
    sample_id: str, location: StudyOption, yes: YesOption = False, as_json: JsonOption = False
) -> None:
    """Delete a tube's picture, label and grade."""
    with opened(location) as study:
        confirm(f"Delete sample {sample_id}?", yes)
        study.samples.delete(sample_id)
    output.result(as_json, {"deleted": sample_id}, f"Deleted {sample_id}.")


def _document(kept: StoredSample) -> Document:
    return {
        "sample_id": kept.id,
        "person_id": kept.person_id,
        "at": kept.at.isoformat(timespec="seconds"),
        "label": kept.label,
        "status": kept.status,
        "grade": kept.grade,
    }
