"""Ids that stations make alone, that never collide, and that a person can read out and type."""

import secrets

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's base 32: no I, L, O or U
_LOOK_ALIKES = str.maketrans("OIL", "011")


def new_id(kind: str, blocks: int = 3) -> str:
    """Such as `P-7K3M-9QXD-2F4A`. The letter in front keeps spreadsheets from seeing a number."""
    return "-".join([kind, *("".join(_letter() for _ in range(4)) for _ in range(blocks))])


def tidy_id(typed: str) -> str:
    """An id as it is stored, from the way that someone typed it."""
    return typed.strip().upper().translate(_LOOK_ALIKES)


def _letter() -> str:
    return secrets.choice(_ALPHABET)
