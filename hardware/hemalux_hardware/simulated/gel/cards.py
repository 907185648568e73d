"""Simulated people's cards: loose wells of every grade to train on, or a card as it would react."""

from collections.abc import Iterator

import numpy as np

from hemalux_domain.blood_group import Abo, BloodGroup, Rhd
from hemalux_domain.gel.grade import Grade
from hemalux_domain.gel.layout import Dye, Layout, Role
from hemalux_domain.images import Pixels
from hemalux_hardware.simulated.gel.photos import CardPhoto, card_photo, column_photo
from hemalux_hardware.simulated.gel.reaction import TEXTBOOK, draw_reaction
from hemalux_hardware.simulated.gel.well import draw_make

WELLS_ON_A_CARD = 6

# The rare grades are far commoner than in a laboratory, so that a grader meets enough of them.
_GRADE_SHARES = (0.3, 0.05, 0.07, 0.13, 0.14, 0.16, 0.09, 0.03, 0.03)
_DYE_SHARES = (0.62, 0.16, 0.16, 0.06)


def _any_wells(rng: np.random.Generator) -> tuple[list[Grade], list[Dye]]:
    """Dyes fall apart from grades, so that colour tells a model nothing."""
    grades = rng.choice(list(Grade), WELLS_ON_A_CARD, p=_GRADE_SHARES)
    dyes = rng.choice(list(Dye), WELLS_ON_A_CARD, p=_DYE_SHARES)
    return list(map(Grade, grades)), list(map(Dye, dyes))


def loose_columns(rng: np.random.Generator) -> Iterator[tuple[Grade, Pixels]]:
    make = draw_make(rng)
    for grade, dye in zip(*_any_wells(rng), strict=True):
        yield grade, column_photo(draw_reaction(grade, rng), dye, make, rng)


def any_card(rng: np.random.Generator) -> CardPhoto:
    """Small, in any light, and with any grades: for learning where wells are."""
    grades, dyes = _any_wells(rng)
    reactions = [draw_reaction(grade, rng) for grade in grades]
    return card_photo(reactions, dyes, rng, pitch_px=rng.uniform(36, 60))


def typing_card(layout: Layout, group: BloodGroup, rng: np.random.Generator) -> CardPhoto:
    """A fair photo of a card that has reacted plainly. Each of its samples has this group."""
    a, b = group.abo in (Abo.A, Abo.AB), group.abo in (Abo.B, Abo.AB)
    reacts = {
        Role.ANTI_A: a,
        Role.ANTI_B: b,
        Role.ANTI_AB: a or b,
        Role.ANTI_D: group.rhd is Rhd.POSITIVE,
        Role.CELLS_A1: not a,
        Role.CELLS_B: not b,
    }
    strong = (Grade.THREE, Grade.FOUR, Grade.FOUR)
    grades = [
        strong[rng.integers(3)] if reacts.get(well.role) else Grade.NEGATIVE
        for well in layout.wells
    ]
    return card_photo(
        [TEXTBOOK[grade] for grade in grades],
        [well.dye for well in layout.wells],
        rng,
        harshness=0.4,
    )
