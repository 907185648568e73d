"""What the window and the command line say about readings and models, so that both say the same."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from hemalux_domain.blood_group import INDIAN_RHD, Abo, Rhd
from hemalux_domain.cohort import Exported
from hemalux_domain.model_card import MIN_NAMED, MIN_NAMED_IN_CLASS, ModelCard, Target
from hemalux_domain.person import Person
from hemalux_domain.reading import Answer, Question, Reading, Record, Status, class_name
from hemalux_domain.scan import Problem, StoredScan

if TYPE_CHECKING:
    from hemalux_hardware.checks import Check

RESEARCH_ONLY = "For research only. Not for transfusion."
UNPROVEN = "Unproven prediction"
SIMULATED_READING = "Simulated: this says nothing about any real person."
SIMULATED_MODEL = "Simulated: these figures test the software, and say nothing about the method."

HOW_TO_GET_A_MODEL = "On the Models page, train one on this study or add one from a file."

QUESTION_TITLES = {Question.ABO: "ABO", Question.RHD: "RhD", Question.CLASS: "Class"}


def headline(reading: Reading) -> str:
    return {
        Status.NAMED: reading.label or "",
        Status.INCONCLUSIVE: "Inconclusive",
        Status.NO_EVIDENCE: "No evidence",
        Status.UNFAMILIAR: "Unfamiliar image",
    }[reading.status]


def subheading(reading: Reading) -> str:
    if reading.status is Status.UNFAMILIAR:
        return "No prediction can be made"
    if reading.status is Status.NO_EVIDENCE:
        return "This model has not beaten guessing"
    first, *others = reading.answers
    if reading.status is Status.INCONCLUSIVE:
        return f"Still possible: {', '.join(first.possible)}"
    if first.question is not Question.ABO:
        return ""
    if others and others[0].status is Status.NAMED:
        return class_name(Question.RHD, others[0].top)
    return "RhD not determined"


def explanation(reading: Reading, card: ModelCard) -> str:
    if reading.status is Status.UNFAMILIAR:
        return (
            "This is unlike the images that the model was trained on. "
            "Check the finger and the light, and use the same kind of camera."
        )
    if reading.status is Status.NO_EVIDENCE:
        return f"What to collect next: {' '.join(what_to_collect(card))}"
    target = card.targets[0]
    if reading.status is Status.NAMED:
        right = target.naming.named - target.naming.wrong
        return f"Answers this sure were right for {right} of {target.naming.named} unseen people."
    if target.may_name:
        return "The model has evidence, but it is not sure enough about this image."
    return "The model beats guessing, but has not been right often enough to name anyone."


def is_proven(reading: Reading) -> bool:
    """Whether every part of the prediction is named."""
    return all(answer.status is Status.NAMED for answer in reading.answers)


def record(question: Question, of: Record) -> str:
    return (
        f"right for {of.right} of {of.people} unseen people; "
        f"always guessing {class_name(question, of.commonest)} gets {of.commonest_people}"
    )


def answer_record(answer: Answer) -> str:
    return f"{QUESTION_TITLES[answer.question]}: {record(answer.question, answer.record)}."


def verdict(target: Target) -> str:
    if not target.evidence.found:
        return "No evidence"
    return "Has evidence, and may name" if target.may_name else "Has evidence, but may not name"


def findings(target: Target) -> list[str]:
    evidence, naming = target.evidence, target.naming
    lines = [f"It was {record(target.question, target.record)}."]
    if not evidence.comparable_people:
        lines.append("No day held people of one sex and of two classes, so nothing can be tested.")
    else:
        lines.append(
            f"Against {evidence.shuffles} shuffles of the labels within day, station and sex, "
            f"p = {evidence.p_value:.3f}. Evidence needs 0.001."
        )
    if target.may_name:
        lines.append(
            f"When at least 90% sure, it was wrong {naming.wrong} times in {naming.named}."
        )
    elif evidence.found:
        lines += naming.obstacles
    return lines


def caveats(card: ModelCard) -> list[str]:
    origin = card.provenance
    lines = [SIMULATED_MODEL] if card.simulated else []
    if not origin.people_identified:
        lines.append(
            "The images had no person_id, so each counted as one person. "
            "If anyone gave several, these figures are too good."
        )
    if origin.copies:
        lines.append(f"Left out {people(origin.copies)} whose frames copy someone else's.")
    if origin.unlabelled:
        lines.append(f"Left out {people(origin.unlabelled)} whose label is not known.")
    if card.blood_groups and len(card.targets) == 1:
        lines.append("RhD is not predicted: training needs both positive and negative people.")
    if card.blood_groups and card.targets[0].evidence.found:
        lines.append("What was not recorded, such as ancestry or skin tone, could explain it.")
    return lines


def what_to_collect(card: ModelCard) -> list[str]:
    """The least that could change the verdict. More people may well confirm "no evidence"."""
    first, so_far = card.targets[0], card.provenance.people
    lines = []
    if not first.may_name:
        have = dict(zip(first.classes, first.people_by_class, strict=True))
        wanted = 2 * MIN_NAMED_IN_CLASS  # a model is not sure of everyone
        short = {
            name: wanted - have.get(name, 0)
            for name in (Abo if card.blood_groups else first.classes)
            if have.get(name, 0) < wanted
        }
        more = max(math.ceil(so_far / 2), MIN_NAMED - so_far, sum(short.values()))
        among = ", ".join(f"{count} {name}" for name, count in short.items())
        lines.append(f"At least {more} more people" + (f", among them {among}." if short else "."))
        if first.evidence.comparable_people < first.record.people / 2:
            lines.append("Mix the groups on each day.")
    if card.blood_groups:
        rhd = [dict(zip(t.classes, t.people_by_class, strict=True)) for t in card.targets[1:]]
        lacking = MIN_NAMED - (rhd[0][Rhd.NEGATIVE] if rhd else 0)
        if lacking > 0:
            volunteers = math.ceil(lacking / INDIAN_RHD[Rhd.NEGATIVE] / 10) * 10
            lines.append(
                f"For RhD, {lacking} more negative people (about {volunteers:,} people in India)."
            )
    return lines


def about(person: Person) -> str:
    """Age, sex and label, in a line."""
    details, label = person.details, person.label
    age = None if details.age is None else f"{details.age} years"
    group = f"{label.group} ({label.source})" if label else "group not known yet"
    return " · ".join(part for part in (age, details.sex, group) if part)


def about_scan(scan: StoredScan) -> str:
    when = f"{scan.started_at.astimezone():%d %b %Y, %H:%M}"
    rate = f" · pulse {scan.pulse_bpm:.0f}" if scan.pulse_bpm else ""
    return f"{when} · {scan.hand} {scan.digit} · {scan.rig.kind}{rate}"


def pulse(bpm: float | None) -> str:
    return "No clear pulse." if bpm is None else f"Pulse {bpm:.0f} a minute."


def same_frames(owner: str) -> str:
    return f"{owner} has the very same frames. One of the two is misfiled: move or delete it."


def rejections(problems: dict[Problem, int]) -> str:
    causes = ", ".join(f"{problem} {number}" for problem, number in problems.items())
    return f"{count(sum(problems.values()), 'scan')} rejected{': ' * bool(causes)}{causes}."


def check(done: "Check") -> str:
    mark = {"passed": "✓", "warning": "!", "failed": "✕"}[done.verdict]
    return f"{mark} {done.name}: {done.message}"


def set_up_outcome(ready: bool, saved: bool) -> str:
    if not ready:
        return "Not ready. Nothing was saved."
    return "Ready, and saved." if saved else "Ready. The simulated box needs no saving."


def station_settings(camera: str | None, laser: str | None, exposure_ms: float | None) -> str:
    if camera is None:
        return "No devices are saved yet."
    light = "a steady lamp" if laser == "none" else f"the laser on {laser}"
    exposure = "its own exposure" if exposure_ms is None else f"{exposure_ms:.3g} ms"
    return f"Saved: camera {camera} at {exposure}, with {light}."


def chance(probability: float) -> str:
    """Rounding must not turn near certainty into certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def exported(done: Exported, folder: Path, simulated: bool) -> str:
    frames = count(done.frames, "simulated frame" if simulated else "frame")
    text = f"Wrote {frames} of {people(done.people)} to {folder}."
    if done.unlabelled:
        text += f" Left out {people(done.unlabelled)} whose group is not known."
    return text


def people(number: int) -> str:
    return count(number, "person", "people")


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
