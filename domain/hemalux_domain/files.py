"""Writing that is all or nothing: a reader finds the whole result, or no trace of it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hemalux_domain.errors import InputError

_DRAFTS = ".hemalux-*.part"  # only a crash leaves one behind


def write_whole(path: Path, content: bytes) -> None:
    with new_file(path) as draft:
        draft.write_bytes(content)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a private draft, which is on the disk at `path` when the block ends well."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(_draft_name())
    try:
        draft.touch(mode=0o600)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_page_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page. Give it a name that ends in .html, not {path}.")


def write_page(path: Path, html: bytes) -> None:
    check_page_destination(path)
    write_whole(path, html)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a private draft folder, whose content appears at `path` when the block ends well."""
    existed = path.exists()
    if existed and (not path.is_dir() or any(not e.match(_DRAFTS) for e in path.iterdir())):
        raise InputError(f"{path} already exists and is not empty. Choose a new or empty folder.")
    # An empty folder is filled, not replaced: it may be a mount point or a shell's working folder.
    draft = (path if existed else path.parent) / _draft_name()
    draft.mkdir(mode=0o700, parents=True)
    try:
        yield draft
        if existed:
            for entry in sorted(draft.iterdir(), key=Path.is_file):  # the index files come last
                entry.rename(path / entry.name)
        else:
            draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_name() -> str:
    return _DRAFTS.replace("*", secrets.token_hex(4))
