"""What is said about recipes side by side."""

from typing import TYPE_CHECKING

from hemalux.wording.figures import figure, share
from hemalux.wording.models import QUESTION_TITLES

if TYPE_CHECKING:
    from hemalux.report.comparison import Comparison


def comparison_verdict(comparison: "Comparison") -> list[str]:
    first, *others = comparison.recipes
    lines = [
        f"{QUESTION_TITLES[comparison.question]}, on the same {comparison.tested} people set aside "
        f"from {comparison.people}. Guessing the commonest gets {comparison.commonest_people}."
    ]
    if not any(each.evidence for each in comparison.recipes):
        lines.append("No recipe has beaten guessing, so their order means nothing.")
    else:
        for other in others:
            clear = (other.mcnemar_p or 0) <= 0.05 / len(others)  # Bonferroni
            word = "better" if first.right > other.right else "worse"
            relation = f"is {word} than" if clear else "cannot be told from"
            lines.append(f"{first.recipe} {relation} {other.recipe}.")
    if not comparison.people_identified:
        lines.append("The images had no person_id, so each image counted as one person.")
    return lines


def comparison_tables(comparison: "Comparison") -> tuple[list[list[str]], list[list[str]]]:
    """Overall, and by class. The first row of each is its headings."""
    overall = [
        ["Recipe", "Epochs", "Seconds", "Accuracy (95% interval)", "Loss", "Evidence", "Paired p"]
    ]
    by_class = [["Recipe and class", "People", "Precision", "Recall", "F1"]]
    for each in comparison.recipes:
        cost = [str(each.epochs or "–"), f"{each.seconds:.0f}"]
        quality = [share(each.right, comparison.tested), figure(each.loss)]
        tests = ["yes" if each.evidence else "no", figure(each.mcnemar_p)]
        overall.append([each.recipe, *cost, *quality, *tests])
        by_class += [
            [
                f"{each.recipe}: {name}",
                str(own.people),
                *map(figure, (own.precision, own.recall, own.f1)),
            ]
            for name, own in each.classes.items()
        ]
    return overall, by_class
