"""The `hemalux` command. Each command imports what it needs when it runs, to start quickly."""

import sys
from typing import Annotated

import typer

from hemalux.cli import data, models, people, scans, window
from hemalux.cli.output import say
from hemalux_domain import __version__
from hemalux_domain.errors import HemaluxError, explain

app = typer.Typer(
    help="Tests whether light through a fingertip predicts blood group. Not for transfusion.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # those print local variables, and so people's names
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (window, people, scans, data, models):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hemalux {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="hemalux")
    except (HemaluxError, OSError) as error:
        say(explain(error))
        sys.exit(1)
