"""Numbers in words."""

from hemalux_ml.intervals import wilson


def chance(probability: float) -> str:
    """Rounding must not turn near certainty into certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def people(number: int) -> str:
    return count(number, "person", "people")


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def share(part: int, whole: int, independence: float = 1.0) -> str:
    """With its 95% interval."""
    low, high = wilson(part, whole, independence)
    return f"{part / whole:.1%} ({100 * low:.1f}–{high:.1%})" if whole else "–"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else figure(p)


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
