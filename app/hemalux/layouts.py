"""The card layouts that this station knows: the shipped ones, and the laboratory's own."""

from pathlib import Path

import hemalux_assets
from hemalux import station
from hemalux_db.importing.tables import read_text
from hemalux_domain.errors import InputError
from hemalux_domain.files import write_whole
from hemalux_domain.gel.layout import DEFAULT_LAYOUT, Layout, parse_layout

_MOST_BYTES = 100_000


def layout_names() -> list[str]:
    """The default first."""
    return sorted(_files(), key=lambda name: (name != DEFAULT_LAYOUT, name))


def find_layout(name: str) -> Layout:
    if (file := _files().get(name.strip().casefold())) is None:
        raise InputError(
            f"There is no layout '{name}'. Choose from {', '.join(layout_names())}, "
            "or add your own with 'hemalux gel add-layout'."
        )
    return _read(file)


def add_layout(file: Path) -> Layout:
    """It is named after its file, and replaces an earlier one of that name."""
    layout = _read(file)
    if (hemalux_assets.layout_folder() / f"{layout.name}.toml").exists():
        raise InputError(f"'{layout.name}' is a shipped layout. Give your file another name.")
    write_whole(_own_folder() / f"{layout.name}.toml", _text(file).encode())
    return layout


def _read(file: Path) -> Layout:
    if not file.is_file() or file.stat().st_size > _MOST_BYTES:
        raise InputError(f"There is no layout at {file}. Give a small TOML file.")
    return parse_layout(file.stem, _text(file))


def _text(file: Path) -> str:
    """TOML has no place for the no-break spaces that come with text from a web page."""
    return read_text(file).replace("\N{NO-BREAK SPACE}", " ")


def _files() -> dict[str, Path]:
    folders = (_own_folder(), hemalux_assets.layout_folder())
    return {file.stem.casefold(): file for folder in folders for file in folder.glob("*.toml")}


def _own_folder() -> Path:
    return station.home() / "layouts"
