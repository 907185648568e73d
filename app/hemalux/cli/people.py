"""Commands for a study and its people."""

from pathlib import Path
from typing import Annotated

import typer

from hemalux.cli import output
from hemalux.cli.documents import person_document
from hemalux.cli.options import JsonOption, StudyOption, opened
from hemalux_domain.person import Details, LabelSource, parse_age, parse_label, parse_sex
from hemalux_domain.scan import Signal

app = typer.Typer()

Text = Annotated[str | None, typer.Option()]
Age = Annotated[str | None, typer.Option(metavar="YEARS")]
Sex = Annotated[str | None, typer.Option(help="female, male or other.")]
Group = Annotated[str | None, typer.Option(help="Such as A+, 'O neg', AB or unknown.")]
Source = Annotated[
    LabelSource | None, typer.Option(case_sensitive=False, help="Where the group comes from.")
]


@app.command(rich_help_panel="Study")
def init(
    folder: Path,
    simulated: Annotated[bool, typer.Option("--simulated", help="For practice.")] = False,
    signal: Annotated[Signal, typer.Option(help="What the simulated box plants.")] = Signal.NONE,
    as_json: JsonOption = False,
) -> None:
    """Start a study in a new or empty folder."""
    from hemalux_db.study import create_study

    with create_study(folder, simulated=simulated, signal=signal) as study:
        output.result(
            as_json,
            {"study": folder, "study_id": study.id, "simulated": simulated},
            f"Started a {'simulated ' * simulated}study in {folder}.",
        )


@app.command(rich_help_panel="Study")
def enrol(
    folder: StudyOption,
    consent: Annotated[bool, typer.Option("--consent", help="The person has agreed.")] = False,
    name: Text = None,
    contact: Text = None,
    age: Age = None,
    sex: Sex = None,
    blood_group: Group = None,
    label_source: Source = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol a volunteer, and print their id."""
    details = Details(name or "", contact or "", parse_age(age or ""), parse_sex(sex or ""))
    label = parse_label(blood_group or "", label_source)
    with opened(folder) as study:
        person = study.people.enrol(details, label, consent=consent)
    output.result(as_json, person_document(person), person.id)


@app.command(rich_help_panel="Study")
def people(
    folder: StudyOption,
    search: Annotated[str, typer.Option(help="The start of an id, name or contact.")] = "",
    as_json: JsonOption = False,
) -> None:
    """List the people, in the order that they were enrolled."""
    with opened(folder) as study:
        found = [person_document(person) for person in reversed(study.people.find(search))]
    columns = ("person_id", "blood_group", "label_source", "scans", "age", "sex", "name")
    output.table(as_json, found, columns, "Nobody found. Add people with 'hemalux enrol'.")


@app.command(rich_help_panel="Study")
def edit(
    person_id: str,
    folder: StudyOption,
    name: Text = None,
    contact: Text = None,
    age: Age = None,
    sex: Sex = None,
    blood_group: Group = None,
    label_source: Source = None,
    as_json: JsonOption = False,
) -> None:
    """Change a person's details or group. An empty value clears one."""
    with opened(folder) as study:
        person = study.people.get(person_id)
        was, label = person.details, person.label
        details = Details(
            was.name if name is None else name,
            was.contact if contact is None else contact,
            was.age if age is None else parse_age(age),
            was.sex if sex is None else parse_sex(sex),
        )
        if blood_group is not None:
            label = parse_label(blood_group, label_source)
        elif label_source is not None:
            raise typer.BadParameter("Give --blood-group with it.", param_hint="--label-source")
        person = study.people.edit(person.id, details, label)
    output.result(as_json, person_document(person), f"Saved {person.id}.")
