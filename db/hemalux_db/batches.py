"""Ids in lots small enough for one `IN (…)`."""

from collections.abc import Iterable

_SIZE = 500


def batches(ids: Iterable[str]) -> list[list[str]]:
    ordered = sorted(ids)
    return [ordered[start : start + _SIZE] for start in range(0, len(ordered), _SIZE)]
