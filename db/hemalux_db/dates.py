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
    day_first = {text: _parse(text, _UNAMBIGUOUS + _DAY_FIRST) for text in texts}
    # Nobody writes the month first with dots.
    month_first = {
        text: None if re.match(r"\d\d?\.\d", text) else _parse(text, _UNAMBIGUOUS + _MONTH_FIRST)
        for text in day_first
    }
    differing = [text for text in day_first if day_first[text] != month_first[text]]
    fitting = [way for way in (day_first, month_first) if all(way[text] for text in differing)]
    if differing and len(fitting) != 1:
        raise InputError(
            f"In the date '{differing[0]}' the day could come before or after the month. "
            "Write dates as 2026-03-31."
        )
    return fitting[0]


def _parse(text: str, formats: tuple[str, ...]) -> date | None:
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    compact = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)
    words = " ".join(re.findall(r"\d+|[A-Za-z]{3,}", compact)[:3])  # any more is the time of day
    for spelling in formats:
        with suppress(ValueError):
            found = datetime.strptime(words, spelling).date()  # noqa: DTZ007
            if found.year >= 1900:
                return found
    return None
