import pytest

from hemalux_domain.errors import InputError
from hemalux_domain.person import Details, Sex, parse_age, parse_label, parse_sex


@pytest.mark.parametrize(("text", "age"), [("34", 34), (" 34.0", 34), ("34,5", 34), ("NA", None)])
def test_ages_are_whole_years(text, age):
    assert parse_age(text) == age


@pytest.mark.parametrize("text", ["-3", "121", "old", "1e2", ".5", "9" * 5000])
def test_impossible_ages_are_refused(text):
    with pytest.raises(InputError, match="not an age"):
        parse_age(text)


def test_sex_is_read_in_its_usual_spellings():
    assert [parse_sex(text) for text in ("F", " male ", "")] == [Sex.FEMALE, Sex.MALE, None]


def test_a_label_needs_its_source():
    with pytest.raises(InputError, match="lab, card or self"):
        parse_label("A+", None)


def test_name_and_contact_stay_out_of_anything_that_is_logged():
    assert "secret" not in repr(Details(name="secret", contact="secret"))


def test_a_name_cannot_hold_terminal_escapes():
    with pytest.raises(InputError, match="not text"):
        Details(name="a\x1b[2J")
