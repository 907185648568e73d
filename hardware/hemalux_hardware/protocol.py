"""The laser board's line protocol, as bytes. docs/hardware.md describes it."""

import binascii
import re
from dataclasses import dataclass

VERSION = 1
BAUD = 115200

_REPLY = re.compile(rb"((\d{1,3}) (OK|ERR)((?: [!-)+-~]+)*))\*([0-9A-F]{4})\r?\n")


@dataclass(frozen=True)
class Reply:
    number: int
    """The number of the request that this answers."""
    ok: bool
    words: tuple[str, ...]


def encode_line(number: int, *words: str | int) -> bytes:
    body = " ".join(str(word) for word in (number, *words)).encode("ascii")
    return b"%s*%04X\n" % (body, _checksum(body))


def decode_reply(line: bytes) -> Reply | None:
    """None for anything but one whole, undamaged reply."""
    match = _REPLY.fullmatch(line)
    if not match or int(match[5], 16) != _checksum(match[1]):
        return None
    return Reply(int(match[2]), match[3] == b"OK", tuple(match[4].decode("ascii").split()))


def _checksum(body: bytes) -> int:
    return binascii.crc_hqx(body, 0)  # CRC-16/XMODEM, which avr-libc has too
