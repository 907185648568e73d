"""A model on disk: a zip of its card, its network and its report. It holds no pickle."""

import io
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hemalux_domain.errors import ModelError
from hemalux_domain.files import write_whole
from hemalux_domain.model_card import ModelCard, decode_card, encode_card

SUFFIX = ".hemalux"
MAX_MODEL_BYTES = 700_000_000

_CARD = "card.json"
_NETWORK = "network.onnx"
_REPORT = "report.html"


@dataclass(frozen=True)
class ModelFile:
    card: ModelCard
    network: bytes
    report: bytes = b""
    """The evidence report, as HTML."""

    def encode(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:  # weights hardly compress, and load faster
            archive.writestr(zipfile.ZipInfo(_CARD), encode_card(self.card))
            archive.writestr(zipfile.ZipInfo(_NETWORK), self.network)
            archive.writestr(zipfile.ZipInfo(_REPORT), self.report, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()


def read_model_file(path: Path) -> ModelFile:
    if not path.is_file():
        raise ModelError(f"There is no model file at {path}. Make one with 'hemalux train'.")
    return _unzip(path, str(path))


def write_model_file(path: Path, file: ModelFile) -> None:
    check_destination(path)
    write_whole(path, file.encode())


def check_destination(path: Path) -> None:
    """A model may replace an earlier model, but a slip of the keys must destroy nothing else."""
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        if _CARD in archive.namelist():
            return
    raise ModelError(f"{path} exists and is not a model. Choose another name for the file.")


def decode_model_file(content: bytes) -> ModelFile:
    return _unzip(io.BytesIO(content), "The stored model")


def _unzip(source: Path | io.BytesIO, name: str) -> ModelFile:
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
                raise ModelError(
                    f"{name} is over {MAX_MODEL_BYTES // 10**6} MB. Train a smaller network."
                )
            return ModelFile(
                decode_card(archive.read(_CARD)), archive.read(_NETWORK), archive.read(_REPORT)
            )
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError):
        raise ModelError(
            f"{name} is damaged or is not a Hemalux model. Copy it again, or train a new one."
        ) from None
