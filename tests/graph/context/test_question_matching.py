import pytest

from graph.context.question_matching import words_of


@pytest.mark.parametrize(
    "forms",
    ["purchase purchases purchased", "status statuses", "category categories", "churn churning"],
)
def test_the_forms_of_a_word_are_one(forms):
    assert len(set(words_of(forms))) == 1
