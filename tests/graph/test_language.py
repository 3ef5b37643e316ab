import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.downloads import NotDownloaded
from config.messages import languages
from graph.language import Phrase, language_of
from graph.question import Question, Rerun

ASKED = {
    "en": (
        "Which region sold most?",
        "Is 华东 above target?",
        "How did 数据中台 do in 华东?",
        'Count "智能助手的销售是多少"',
        "orders from さくら銀行 last week",
        "revenue for El Corte Inglés",
        # The bot does not speak these.
        "vendas por região",
        "faturamento por cliente",
        "lista dei clienti con debiti",
        "nombre de visites en mai",
        "gibt es offene Rechnungen",
        "华东 매출 보여줘",
        "продажи по регионам",
    ),
    "zh": (
        "查询最新三条销售记录",
        "sales_data 有多少行",
        "Order Items 的 Unit Price 是多少",
        "top 3 华东地区产品销售额",
        "哪個地區賣得最好",
        "さくら銀行的餘額是多少",
        "帮助",
    ),
    "ja": ("売上が一番多い地域は？", "地域別売上", "华东の売上は？", "具体的な数字を", "ヘルプ"),
    "es": (
        "¿ventas por región?",
        "ventas por mes",
        "top 5 productos",
        "averías por máquina",
        "coste de envío",
        "y en 华东 cuánto?",
        "ayuda",
    ),
}


@pytest.mark.parametrize("language", ASKED)
def test_a_questions_own_words_decide_its_language_in_any_thread(language):
    found = {
        (text, thread): language_of(text, thread)
        for text in ASKED[language]
        for thread in (None, *languages())
    }
    assert [case for case, each in found.items() if each != language] == []


@pytest.mark.parametrize("text", ["promo codes en bloc", "Del Monte shipments", "custo por lead"])
def test_one_word_that_spanish_shares_does_not_make_a_question_spanish(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "text",
    ["2025?", "华东?", "ok", "トヨタ？", "El Salvador", "Buenos Aires", "top 10", "<@U1>", ""],
)
def test_names_and_values_keep_the_threads_language(text):
    assert tuple(language_of(text, thread) for thread in languages()) == languages()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_has_a_language(text):
    assert language_of(text) in languages()


def test_the_setting_comes_before_a_schedule_or_a_press_and_those_before_the_words():
    def language(**more):
        return Question(
            id="1", thread_id="t", asker="a", place="p", text="By month", **more
        ).language

    rerun = Rerun(schedule="s", language="ja")
    assert language(thread_language="zh") == "en"
    assert language(thread_language="zh", chosen=True) == "zh"
    assert language(rerun=rerun) == "ja"
    assert language(rerun=rerun, fixed_language="es") == "es"


def test_a_platform_written_for_the_first_release_can_say_why_a_download_failed():
    error = NotDownloaded(Phrase("It is gone.", "文件已删除。"))
    assert (str(error), error.why("zh"), error.why("ja")) == (
        "It is gone.",
        "文件已删除。",
        "It is gone.",
    )
