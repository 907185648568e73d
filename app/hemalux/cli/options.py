"""Options that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hemalux_domain.errors import InputError

if TYPE_CHECKING:
    from hemalux_db.study import Study

StudyOption = Annotated[Path, typer.Option("--study", help="The study's folder.", readable=False)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
CameraOption = Annotated[
    str | None,
    typer.Option("--camera", metavar="INDEX|VIDEO|sim", help="By default, the station's own."),
]
LaserOption = Annotated[
    str | None,
    typer.Option("--laser", metavar="PORT|sim|none", help="'none' is a steady lamp."),
]


def opened(folder: Path) -> "Study":
    from hemalux_db.study import open_study

    return open_study(folder)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(f"{question} This cannot be undone. Add --yes to go ahead.")
    typer.confirm(f"{question} This cannot be undone.", abort=True, err=True)
