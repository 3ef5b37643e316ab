import pytest

from graph.answer import Answer, Step
from tests.support.strategies import result_of

PROBE = result_of("#id name status", [(3, "Acme", "paid"), (12, "Bolt", "void")], show=False)
VALUES = result_of("region", [("East",), ("West",)], show=False)
FIGURES = result_of("#total #share #late", [("1097163.456", "0.3125", 7)], show=False)
MAIN = result_of("@month #orders", [("2026-06-01", 4200)])


@pytest.mark.parametrize(
    ("hidden", "text", "shown"),
    [
        (PROBE, "June 2026 had 4,200 paid orders, the most in 12 months.", False),
        (PROBE, "4,200 orders. Acme is a customer.", True),
        (VALUES, "East had 4,200 orders.", False),
        (VALUES, "The regions are East and West.", True),
        (FIGURES, "4,200 orders.", False),
        (FIGURES, "4,200 orders, worth 1,097,163.", True),
        (FIGURES, "4.200 pedidos, por 1.097.163,46.", True),
        (FIGURES, "4,200 orders, worth $1.1 million.", True),
        (FIGURES, "订单4200笔，金额109.7万。", True),
        (FIGURES, "4,200 orders, 31% of all.", True),
        (FIGURES, "4,200 orders, and 7 were late.", True),
    ],
)
def test_a_look_up_is_shown_only_if_the_sentences_rest_on_it(hidden, text, shown):
    assert Answer(text=text, results=(hidden, MAIN)).shown == (shown, True)


def test_what_the_question_said_needs_no_evidence():
    answer = Answer(text="Acme: 4,200 in 7 days.", question="acme's last 7 days?")
    assert answer.model_copy(update={"results": (PROBE, FIGURES, MAIN)}).shown == (0, 0, 1)


def test_a_calculated_figure_rests_on_its_operands():
    step = Step(node="tools", state="analyzing", tool="calculate", input="1097163.456 / 4200")
    assert Answer(text="261.23 each.", results=(FIGURES, MAIN), steps=(step,)).shown == (1, 1)


def test_an_answer_is_never_left_without_a_table_but_a_question_is():
    assert Answer(text="It is 1,097,163.", results=(FIGURES, VALUES)).shown == (True, False)
    assert Answer(text="There is none.", results=(FIGURES, VALUES)).shown == (False, True)
    assert Answer(text="East or West?", results=(VALUES,), options=("a", "b")).shown == (False,)
