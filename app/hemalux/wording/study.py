"""What is said about labels, imports, backups and withdrawals."""

from typing import TYPE_CHECKING

from hemalux.wording.figures import count, people
from hemalux_domain.person import LabelEntry

if TYPE_CHECKING:
    from hemalux_db.importing.image_import import ImportedImages
    from hemalux_db.importing.roster_import import RosterPlan
    from hemalux_db.merging import Merged
    from hemalux_db.verification import Verification

WITHDRAWING = "Clearing every trace. A large study takes a minute."
WITHDRAWAL_LIMITS = "Earlier exports, saved models and backups kept elsewhere are out of its reach."

_MOST_LINES = 50


def label_entry(entry: LabelEntry) -> str:
    what = f"{entry.label.group} ({entry.label.source})" if entry.label else "not known"
    day = f"{entry.at.astimezone():%d %b %Y}"
    return f"{what}, by {entry.author} on {day}{', replaced' * entry.replaced}"


def standing_labels(history: list[LabelEntry]) -> str:
    standing = [entry.label for entry in history if entry.label and not entry.replaced]
    return ", ".join(f"{label.group} ({label.source})" for label in standing)


def withdrawn(person_id: str, models: int) -> str:
    marked = f" Marked {count(models, 'model')} for retraining." * bool(models)
    return f"Withdrew {person_id}.{marked} {WITHDRAWAL_LIMITS}"


def tainted(number: int) -> str:
    return f"It was trained on {people(number)} who later withdrew. Train again, and remove it."


def roster_plan(plan: "RosterPlan") -> list[str]:
    meanings = ", ".join(
        f"'{name}' is {key.replace('_', ' ')}" for key, name in plan.columns.items()
    )
    lines = [
        f"{count(plan.rows, 'row')}: {people(len(plan.new_people))} new, {plan.known} known, "
        f"{count(len(plan.new_labels), 'new label')}.",
        f"Columns: {meanings}.",
    ]
    if plan.ignored:
        lines.append(f"Ignored: {', '.join(plan.ignored)}.")
    if plan.conflicts:
        lines.append(
            f"For {people(plan.conflicts)} a label conflicts, and goes to the review list."
        )
    return (
        lines + [f"Line {line}: {note}" for line, note in sorted(plan.notes.items())][:_MOST_LINES]
    )


def imported_images(done: "ImportedImages") -> str:
    skipped = f" Skipped {count(done.skipped, 'scan')}: here already, or deleted." * bool(
        done.skipped
    )
    return f"Imported {count(done.scans, 'scan')}, and {people(done.people)} new.{skipped}"


def copied(done: "Merged") -> str:
    gone = f" Removed {people(done.withdrawn)} who withdrew." * bool(done.withdrawn)
    pictures = f" Also {count(done.cards, 'card')} and {count(done.samples, 'sample')}."
    return _contents(done) + pictures * bool(done.cards or done.samples) + gone


def verified(found: "Verification") -> str:
    if found.problems:
        advice = "Restore a backup into a new folder. The study's own is backups/automatic.sqlite."
        return "\n".join([*found.problems[:_MOST_LINES], advice])
    return f"All is well: {_contents(found)}"


def _contents(of: "Merged | Verification") -> str:
    return f"{people(of.people)}, {count(of.scans, 'scan')}, {count(of.models, 'model')}."
