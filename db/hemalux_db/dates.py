"""A column of dates, in whichever spelling the person or their spreadsheet used."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

from hemalux_domain.errors import InputError

_UNAMBIGUOUS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y")


def parse_dates(texts: Collection[str]) -> dict[str, date | None]:
    """Each distinct text's date, or None if it is not one.

    The whole column settles whether the day or the month comes first. If it cannot, it is refused.
    """
    first, *others = date_readings(texts)
    for other in others:
        raise ambiguous(next(text for text in first if first[text] != other[text]))
    return first


def parse_day(text: str) -> date:
    day = parse_dates([text])[text]
    if day is None:
        raise InputError(f"'{text}' is not a date. Write it as 2026-03-31.")
    return day


def date_readings(texts: Collection[str]) -> list[dict[str, date | None]]:
    """One way to read the column, or two where the day could come before or after the month."""
    day_first = {text: _parse(text, _UNAMBIGUOUS + _DAY_FIRST) for text in texts}
    # Nobody writes the month first with dots.
    month_first = {
        text: None if re.match(r"\d\d?\.\d", text) else _parse(text, _UNAMBIGUOUS + _MONTH_FIRST)
        for text in day_first
    }
    differing = [text for text in day_first if day_first[text] != month_first[text]]
    fitting = [way for way in (day_first, month_first) if all(way[text] for text in differing)]
    if not fitting:
        raise ambiguous(differing[0])
    return fitting if differing else fitting[:1]


def ambiguous(text: str) -> InputError:
    return InputError(
        f"In the date '{text}' the day could come before or after the month. "
        "Write dates as 2026-03-31."
    )


def _parse(text: str, formats: tuple[str, ...]) -> date | None:
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    compact = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)
    words = " ".join(
        re.findall(r"\d+|[A-Za-z]{3,}", re.sub(r"(?i)sept\b", "sep", compact))[:3]
    )  # any more is the time of day
    for spelling in formats:
        with suppress(ValueError):
            found = datetime.strptime(words, spelling).date()  # noqa: DTZ007
            if found.year >= 1900:
                return found
    return None
