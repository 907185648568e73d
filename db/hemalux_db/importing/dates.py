"""A column of dates, in whichever spelling the person or their spreadsheet used."""

import re
from collections.abc import Collection
from datetime import date, timedelta

from hemalux_domain.errors import InputError

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTHS = {
    name[:end]: str(month) for month, name in enumerate(_MONTH_NAMES, 1) for end in (3, 4, None)
}
_FIRST_YEAR = 1900
_FIRST_SHORT_YEAR = 1969  # so "68" is 2068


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
    day_first = {text: _parse(text, day_first=True) for text in texts}
    # Nobody writes the month first with dots.
    month_first = {
        text: None if re.match(r"\d\d?\.\d", text) else _parse(text, day_first=False)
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


def _parse(text: str, *, day_first: bool) -> date | None:
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    compact = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)
    words = re.findall(r"\d+|[a-z]{3,}", compact.lower())
    if len(words) < 3:
        return None
    first, second, third = words[:3]  # any more is the time of day
    if len(first) == 4 and first.isdecimal():
        return _date(first, second, third)
    if second in _MONTHS or (day_first and first not in _MONTHS):
        return _date(third, second, first)
    return _date(third, first, second)


def _date(year: str, month: str, day: str) -> date | None:
    month = _MONTHS.get(month, month)
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    try:
        full_year = int(year)
        if len(year) == 2:
            full_year = _FIRST_SHORT_YEAR + (full_year - _FIRST_SHORT_YEAR) % 100
        return date(full_year, int(month), int(day)) if full_year >= _FIRST_YEAR else None
    except ValueError:
        return None
