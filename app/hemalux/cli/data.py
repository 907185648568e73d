"""Commands that write image sets."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hemalux import wording
from hemalux.cli import output
from hemalux.cli.options import JsonOption, StudyOption, opened
from hemalux_domain.scan import Signal

app = typer.Typer()

Out = Annotated[Path, typer.Argument(help="A new or empty folder.")]


class Format(StrEnum):
    IMAGEFOLDER = "imagefolder"


class Kind(StrEnum):
    FINGER = "finger"


@app.command(rich_help_panel="Data")
def export(
    out: Out,
    folder: StudyOption,
    format: Format = Format.IMAGEFOLDER,
    full_size: Annotated[
        bool, typer.Option("--full-size", help="The full-size frames, not the 32×32 ones.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write the labelled frames as an image set, without names or contacts."""
    from hemalux_db.export import export_study

    with opened(folder) as study, output.progress_bar() as progress:
        done = export_study(study, out, full_size=full_size, progress=progress)
    document = {"out": out, "format": format, "simulated": study.simulated, **asdict(done)}
    output.result(as_json, document, wording.exported(done, out, study.simulated))


@app.command(rich_help_panel="Data")
def simulate(
    out: Out,
    kind: Kind = Kind.FINGER,
    people: Annotated[int, typer.Option(min=1, max=1_000_000)] = 300,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other people.")] = 0,
    signal: Annotated[
        Signal, typer.Option(help="How much a finger's look depends on its group.")
    ] = Signal.NONE,
    frames: Annotated[int, typer.Option(min=1, max=64, help="For each person.")] = 4,
    as_json: JsonOption = False,
) -> None:
    """Write a simulated image set, to test the software with."""
    from hemalux.simulation import simulate_fingers

    with output.progress_bar() as progress:
        done = simulate_fingers(out, people, signal, seed, frames, progress)
    document = {"out": out, "kind": kind, "signal": signal, "simulated": True, **asdict(done)}
    output.result(as_json, document, wording.exported(done, out, simulated=True))
