"""The one image decoder and the one way to make a frame. Pixels are RGB, 8 bits."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, PngImagePlugin

from hemalux_domain.errors import InputError

Pixels = NDArray[np.uint8]
"""Height × width × RGB, or a stack of those."""

FRAME_SIDE = 32
MAX_PIXELS = 80_000_000
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
_SIMULATED_KEY = "hemalux:simulated"


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    simulated: bool


def read_picture(path: Path) -> Picture:
    if not path.is_file():
        raise InputError(f"There is no picture at {path}. Check the file's name.")
    with path.open("rb") as file:
        return _decode(file, str(path))


def decode_picture(content: bytes) -> Picture:
    return _decode(io.BytesIO(content), "The stored image")


def _decode(file: io.BufferedIOBase, name: str) -> Picture:
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # Pillow's own size limit, and odd EXIF
            Image.open(file, formats=_FORMATS) as image,  # type: ignore[arg-type]
        ):
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            return Picture(_rgb(image, name), _SIMULATED_KEY in image.info)
    except Image.DecompressionBombError:
        raise InputError(
            f"{name} has more than {MAX_PIXELS // 10**6} megapixels. Scale it down and try again."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise InputError(
            f"{name} is damaged or is not a picture. Use a PNG, JPEG, TIFF, BMP or WebP file."
        ) from None


def _rgb(image: Image.Image, name: str) -> Pixels:
    if image.mode in ("I", "F"):
        raise InputError(f"{name} has 32-bit pixels of no fixed range. Save it with 8 or 16 bits.")
    if image.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # what nobody can see must not reach a model
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def encode_png(pixels: Pixels, *, simulated: bool) -> bytes:
    notes = PngImagePlugin.PngInfo()
    if simulated:
        notes.add_text(_SIMULATED_KEY, "true")
        notes.add_text("Comment", "Simulated by Hemalux. Not a real person.")
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", pnginfo=notes, compress_level=1)
    return buffer.getvalue()


def shrink(pixels: Pixels, size: tuple[int, int] = (FRAME_SIDE, FRAME_SIDE)) -> Pixels:
    """The whole picture as a frame of this height and width. Every frame is made here."""
    if pixels.shape[:2] == size:
        return pixels
    image = Image.fromarray(pixels)
    return np.asarray(image.resize(size[::-1], Image.Resampling.BICUBIC, reducing_gap=2.0))


def brightness(pixels: Pixels) -> NDArray[np.uint8]:
    return pixels.max(axis=-1)  # type: ignore[no-any-return]


def equalised(frames: Pixels) -> Pixels:
    """Each frame with an even histogram of brightness. Hue and saturation stay, and so redness."""
    results = np.empty_like(frames)
    for result, frame in zip(results, frames, strict=True):
        levels = brightness(frame)
        ranks = np.cumsum(np.bincount(levels.ravel(), minlength=256)) / levels.size
        gains = 255 * ranks / np.maximum(np.arange(256), 1)
        result[:] = (frame * gains[levels, None]).round()
    return results
