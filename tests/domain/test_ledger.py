from datetime import UTC, datetime

from hemalux_domain.ledger import EvidenceTest, allowance_for
from hemalux_domain.model_card import Evidence
from hemalux_domain.reading import Question

YES, NO = Evidence(True, 0.001, 999, 100), Evidence(False, 0.4, 999, 100)


def spent(method="optimized", people=100, verdict=NO, day=1):
    return EvidenceTest(datetime(2026, 1, day, tzinfo=UTC), method, people, {Question.ABO: verdict})


def test_retraining_on_a_few_more_people_cannot_turn_no_into_yes():
    allowance = allowance_for([spent()], "optimized", 149)
    assert (allowance.number, allowance.allow(Question.ABO, YES)) == (1, NO)
    assert not allowance.allow(Question.RHD, YES).found


def test_a_standing_yes_is_lost_if_it_no_longer_holds():
    assert allowance_for([spent(verdict=YES)], "optimized", 100).allow(Question.ABO, NO) == NO


def test_growing_by_half_or_a_new_recipe_spends_a_test():
    for method, people in (("optimized", 150), ("paper", 100)):
        allowance = allowance_for([spent()], method, people)
        assert (allowance.number, allowance.allow(Question.ABO, YES)) == (2, YES)


def test_going_back_to_a_recipe_gives_its_old_verdict():
    assert allowance_for([spent(), spent("paper")], "optimized", 100).standing == spent()


def test_after_ten_tests_only_newcomers_count():
    history = [spent(str(day), day=day) for day in range(1, 11)]
    assert allowance_for(history[:9], "new", 100).only_since is None
    assert allowance_for(history, "new", 100).only_since == history[-1].at
