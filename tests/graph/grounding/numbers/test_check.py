from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.grounding.numbers.check import untraced
from graph.grounding.numbers.correction import marked
from graph.grounding.numbers.data.evidence import NumberEvidence
from tools.results import Column, Lineage, QueryResult

TODAY = date(2025, 6, 18)


def result(names, *rows, sql="SELECT * FROM t", truncated=False):
    kinds = ["number" if isinstance(cell, int | float) else "text" for cell in rows[0]]
    columns = [Column(name=n, kind=k) for n, k in zip(names.split(), kinds, strict=True)]
    cells = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return QueryResult(sql=sql, columns=columns, rows=cells, truncated=truncated)


def flagged(text, *results, texts=()):
    return [each.written for each in untraced(text, NumberEvidence(results, texts, TODAY))]


SALES = result(
    "region revenue orders margin",
    ("East", 1812.0, 48, 0.314),
    ("West", 950.5, 31, 0.262),
    ("华北", 123456789, 77, -0.081),
)
MONTHS = result(
    "month revenue", ("2024-01-01", 41200), ("2024-02-01", 46350), ("2024-03-01", 39870)
)
ORDERS = result(
    "id product placed status",
    (17, "iPhone 15", "2024-03-05 14:30:00+08", "paid"),
    (18, "3号线 pass", "2024-04-09 09:05:00+08", "paid"),
    (19, "7-Up 330ml", "2024-04-22 18:00:00+08", "refunded"),
)


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        *(
            (SALES, text)
            for text in (
                "East made $1,812.00, or USD1812, or 1.8k, about 1,800, over 1,500, nearly 2,000.",
                "East made 1 812 and West 950,50 €.",
                "华北为1.23亿元，即12,346万，约1.2亿，1亿2346万，１２３，４５６，７８９元。",
                "华北 made $123.5M, 123 million, 0.12bn.",
                "东部有1800多元，百分之31.4的利润率。",
                "Margins were 31.4%, 26 percent and -8.1%; one fell by 8%.",
                "Margins are 26-31%.",
                "East leads the 3 regions with 48, followed by 31. The highest total is 77.",
                "East and West have 48 and 31 orders. East has 48 orders and the north 77.",
                "West has 31 orders, well short of the leader's 77.",
                "West有31单，北方有77单。",
                "East's margin (31.4%) is 5.2 percentage points above West's (26.2%).",
                "East made 861.50 more than West, 1.9x as much, or 90.6% more.",
                "East averaged 37.75 per order.",
                "There are 156 orders in 3 regions, 52 on average; East has 30.8%.",
                "East and West have 79 orders together.",
                "Top 2:\n1. East\n2) West\n**3.** 华北\n第4名 and #5 and the 6th are missing [7].",
                "Q1 B2B sales, v2.10.4, 5G, SKU-991: https://x.test/9981 `LIMIT 55`\n```\n88\n```",
                "Three regions, twice as many; 三条记录，两倍，一万。",
                "In the last 30 days of 2025, as of June 18.",
            )
        ),
        (MONTHS, "Revenue rose 12.5% in February 2024, then fell 14% in March, by 6,480."),
        (MONTHS, "2024年2月环比增长12.5%，3月下降了6480元，1-3月合计12.7万。"),
        (MONTHS, "From January 1 to March 31, 2024 (Q1 2024), it was 127,420."),
        (ORDERS, "Order 17, an iPhone 15, was placed on March 5th, 2024 at 2:30 PM."),
        (ORDERS, "5 Mar 2024, 3/5/2024, 2024/03/05, 2024-03-05T14:30:00, 2024年3月5日下午2点30分"),
        (ORDERS, "It was placed on 4/22. Two came from 9 to 22 April 2024."),
        (ORDERS, "2 are paid (67%) and 1 is refunded: 3号线 and 7-Up in 330ml."),
        (result("avg_ms", (343719,)), "It lasts 5.7 minutes: 5 minutes 44 seconds, or 5:44."),
        (result("wait", ("2 days 04:30:00",)), "It takes 2 days, 4 hours and 30 minutes."),
        (result("total_cents", (129950,)), "That is $1,299.50."),
        (result("n amount", (10, 187000.0)), "They made **10 payments** totalling **$187,000**."),
        (result("rating", (4.25,)), "It is rated 4.3 out of 5."),
        (result("total", ("$1,204.50",)), "It is 1204.5."),
    ],
)
def test_a_true_answer_passes(rows, text):
    assert flagged(text, rows) == []


@pytest.mark.parametrize(
    ("rows", "text", "wrong"),
    [
        (SALES, "East made $1,821.00.", "1,821.00"),
        (SALES, "East made about 1,600.", "1,600"),
        (SALES, "East made over 1,900.", "1,900"),
        (SALES, "East made 18.1k.", "18.1k"),
        (SALES, "华北为12.3亿元。", "12.3亿"),
        (SALES, "华北有７８单。", "７８"),
        (SALES, "East's margin is 34.1%.", "34.1%"),
        (SALES, "There are 165 orders in total.", "165"),
        (SALES, "There are 4 regions.", "4"),
        (SALES, "The total is `4200`.", "4200"),
        (MONTHS, "Revenue rose 15% in February.", "15%"),
        (MONTHS, "That was in 2020.", "2020"),
        (ORDERS, "It was placed on March 6, 2024.", "March 6, 2024"),
        (ORDERS, "下单日期是2024年4月5日。", "2024年4月5日"),
        (ORDERS, "It was placed at 14:03.", "14:03"),
        (ORDERS, "There are 18 orders.", "18"),
        (ORDERS, "We sold 15 phones.", "15"),
        (result("avg_ms", (343719,)), "It lasts 7.5 minutes.", "7.5"),
        (SALES, "West has 48 orders.", "48"),
        (SALES, "I found 31 rows.", "31"),
    ],
)
def test_a_wrong_number_is_found(rows, text, wrong):
    assert flagged(text, rows) == [wrong]


def test_a_number_typed_into_a_query_is_no_finding_but_a_threshold_may_be_repeated():
    typed = result("total", (4200,), sql="SELECT 4200 AS total")
    assert flagged("It is 4,200.", typed) == ["4,200"]
    filtered = result("n", (12,), sql="SELECT count(*) FROM t WHERE total > 500 LIMIT 20")
    assert flagged("12 are above 500, with a limit of 20.", filtered) == []


def test_questions_documents_and_older_results_are_evidence():
    texts = ["Who are the top seven above 2.5k?", "The fee is 0.035 from 4 May 2021."]
    text = "These 7 passed 2,500. The fee is 3.5% since 2021-05-04. East made 1,812."
    assert flagged(text, MONTHS, SALES, texts=texts) == []
    assert flagged(text, MONTHS) == ["7", "2,500", "3.5%", "2021-05-04", "1,812"]


def test_a_small_number_from_an_earlier_turn_needs_a_word_that_points_back():
    now = result("n", (4,), sql="SELECT count(*) FROM concerts")
    before = result("n", (6,), sql="SELECT count(*) FROM singers")
    evidence = NumberEvidence([now, before], [], TODAY, fresh=1)
    assert [each.written for each in untraced("There are 6 concerts.", evidence)] == ["6"]
    assert untraced("There are 4 concerts for 6 singers. 之前的 6 位。", evidence) == []
    assert flagged("有 4 场演唱会和 6 位歌手。", now, before) == []


def test_two_results_can_be_compared():
    now, before = result("sum", (5400,)), result("sum", (4800,))
    assert flagged("It is 5,400, up 12.5% on last year.", now, before) == []
    assert flagged("It is 5,400, up 15.2% on last year.", now, before) == ["15.2%"]


def test_thousands_of_unseen_rows_do_not_make_every_number_true():
    many = result("name n", *((f"c{n}x", n) for n in range(10_000)), truncated=True)
    assert flagged("More than 10,000 rows; the first 30 are shown. c512x has 512.", many) == []
    assert flagged("c7x has 512.", many) == ["512"]


def test_the_nearest_real_value_is_named():
    [found] = untraced("West made 905.5.", NumberEvidence([SALES], [], TODAY))
    assert (found.start, found.end, found.nearest) == (10, 15, "950.5")


@pytest.mark.parametrize(("language", "word"), [("en", "trace"), ("zh", "核对")])
def test_each_untraced_number_is_marked_and_the_mark_explained(language, word):
    text = "East made **1,821**, West 950.5, in 9 orders."
    body, line = marked(text, untraced(text, NumberEvidence([SALES], [], TODAY)), language).split(
        "\n\n"
    )
    assert body == "East made **1,821 (?)**, West 950.5, in 9 (?) orders."
    assert "(?)" in line and word in line
    assert marked(text, [], language) == text


PIECES = [
    *"0123456789０,.-/:% \n万亿年月日点分倍`²٣",
    "May ",
    "about ",
    "e99",
    "k",
    "2024",
    " total ",
]
SOUP = st.lists(st.sampled_from([*PIECES, "NaN", "9" * 400, " hours "]), max_size=25).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(SOUP, SOUP, SOUP, st.sampled_from(["number", "text"]))
def test_any_text_gives_ordered_spans_of_itself(text, cell, source, kind):
    odd = QueryResult(sql=source, columns=[Column(name="a", kind=kind)], rows=[[cell], [None]])
    found = untraced(text, NumberEvidence([odd, SALES], [source], TODAY))
    assert all(text[each.start : each.end] == each.written != "" for each in found)
    assert all(a.end <= b.start for a, b in pairwise(found))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-1e12, 1e12), st.integers(0, 4))
def test_any_rounding_of_a_cell_passes(value, places):
    assert flagged(f"It is {value:,.{places}f}.", result("x", (value,))) == []


CUT = result(
    "order_no status amount",
    *((n, "paid" if n % 4 else "late", 3 + n % 7) for n in range(1, 10_001)),
    truncated=True,
)
LONG = result("name kind amount", *((f"c{n}x", "ab"[n % 2] * 3, 1001 + n * 7) for n in range(500)))


@pytest.mark.parametrize(
    ("text", "table", "written"),
    [
        ("There are 10,000 orders in total.", CUT, "10,000"),
        ("The count is 10000.", CUT, "10000"),
        ("We had 10k orders.", CUT, "10k"),
        ("一共有 1万 笔订单。", CUT, "1万"),
        ("They come to 59,998 in total.", CUT, "59,998"),
        ("2,500 orders are late.", CUT, "2,500"),
        ("75% of the orders are paid.", CUT, "75%"),
        ("The average is 5.9998.", CUT, "5.9998"),
        ("There are 30 customers in total.", LONG, "30"),
        ("The total is 33,075.", LONG, "33,075"),
        ("Kind aaa totals 16,485.", LONG, "16,485"),
        ("There are 3 regions in total.", SALES.model_copy(update={"sql": "… LIMIT 3;"}), "3"),
    ],
)
def test_a_count_or_total_of_part_of_a_result_is_marked(text, table, written):
    assert flagged(text, table) == [written]


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("There are more than 10,000 orders, and I list the first 30.", CUT),
        ("The result was cut off at 10,000 rows. There are at least 10,000 orders.", CUT),
        ("订单超过 1万 笔，这里只显示前 30 笔。", CUT),
        ("The first 3 come to 15 in total.", CUT),
        ("There are 500 customers, with 1,373,750 in total. Kind aaa totals 686,000.", LONG),
        ("The first 30 come to 33,075 in total.", LONG),
        ("Here are the top 3 regions.", SALES.model_copy(update={"sql": "… LIMIT 3"})),
    ],
)
def test_a_part_may_be_counted_where_the_answer_says_so(text, table):
    assert flagged(text, table) == []


def test_a_real_count_stands_beside_a_result_that_was_cut_off():
    assert flagged("There are 10,000 orders in total.", result("count", (10_000,)), CUT) == []


def test_the_tools_note_on_a_cut_off_result_is_no_count():
    told = ["The query returned more than 10,000 rows. Columns: id."]
    assert flagged("There are 10,000 orders.", texts=told) == ["10,000"]
    assert flagged("There are over 10,000 orders.", texts=told) == []


CHANGE = result(
    "dimension value before after change share",
    ("country", "Germany", 18400, 14200, -4200, 0.84),
    ("country", "France", 9100, 8500, -600, 0.12),
    ("country", "other", 22500, 22300, -200, 0.04),
)


@pytest.mark.parametrize(
    ("rows", "text", "wrong"),
    [
        (CHANGE, "Germany accounts for 4,200 of the 5,000 drop (84%).", []),
        (CHANGE, "Sales fell 10%, from 50,000 to 45,000. 德国减少 4,200，占降幅的 84%。", []),
        (CHANGE, "France accounts for 4,200 of the 5,000 drop.", ["4,200"]),
        (CHANGE, "Germany rose by 4,200.", ["4,200"]),
        (MONTHS, "3月环比增长14%。", ["14%"]),
        (MONTHS, "March was the lowest at 39,870, and January the highest at 41,200.", ["41,200"]),
        (SALES, "West has 17 more orders than East.", ["17"]),
        (result("age", ("904 days 11:58:58.074029",)), "It is 904 d 12 h, or 2.5 years.", []),
    ],
)
def test_labels_directions_and_extremes_are_checked(rows, text, wrong):
    assert flagged(text, rows) == wrong


def test_columns_that_are_periods_are_ordered_by_year_first():
    quarters = result("term q4_2025 q1_2026", ("annual", 400112, 312663))
    assert flagged("Revenue fell by 87,449.", quarters) == []
    assert flagged("Revenue rose by 87,449.", quarters) == ["87,449"]


TICKETS = result(
    "month tickets wait_hours",
    ("2026-08-01", 1120, 19.5),
    ("2026-09-01", 1305, 22.8),
    ("2026-10-01", 1490, 27.1),
    ("2026-11-01", 1275, 18.2),
)
BRIDGES = result("bridge span_m", ("North", 1400), ("Mill", 900), ("Abbey", 350))


@pytest.mark.parametrize(
    ("rows", "text", "right", "wrong"),
    [
        (SALES, "{} sold the most.", "华北", "West"),
        (BRIDGES, "{} is the shortest.", "Abbey", "Mill"),
        (BRIDGES, "Mill is {} than Abbey.", "longer", "shorter"),
        (BRIDGES, "At 1,400 m, {} is the longest.", "North", "Abbey"),
        (BRIDGES, "{} is 550 m longer than Abbey.", "Mill", "North"),
        (TICKETS, "Tickets {} in November.", "fell", "rose"),
        (TICKETS, "Tickets {} from 1,490 to 1,275.", "dropped", "climbed"),
        (TICKETS, "Tickets are {} 14.4% on October.", "down", "up"),
        (TICKETS, "Tickets rose by 185 in {}.", "October", "November"),
        (TICKETS, "November was 8.9 hours {} than October.", "faster", "slower"),
        (TICKETS, "{}的工单最多，有 1,490 件。", "十月", "九月"),
        (TICKETS, "11 月比 10 月{} 215 件。", "少", "多"),
        (MONTHS, "The change in March was {}14%.", "-", "+"),
    ],
)
def test_one_word_makes_a_true_clause_false(rows, text, right, wrong):
    assert flagged(text.format(right), rows) == []
    assert flagged(text.format(wrong), rows) != []


@pytest.mark.parametrize(
    "text",
    [
        "North (1,400) and Mill (900) have the longest spans. All 3 are listed below.",
        "North is 500 m longer than Mill (1,400 vs 900).",
        "Abbey is the most practical, and the cheapest bridge is Mill.",
        "That covers the latest 12 months. Shall I send it at 09:00, or only those over 777 m?",
        "If Abbey were the longest, it would not be lower than Mill.",
    ],
)
def test_wording_that_is_not_clearly_wrong_passes(text):
    assert flagged(text, BRIDGES) == []


def test_the_ends_and_the_range_of_a_long_result_were_seen():
    days = result("name n", *((f"c{n}x", 9137 if n == 50 else 1000 + n) for n in range(90)))
    assert flagged("It goes from 1,000 to 1,089, with a peak of 9,137.", days) == []


def test_a_total_over_an_earlier_result_that_was_cut_off_is_marked():
    total = result("total", (59998,), sql="SELECT sum(amount) FROM r1")
    total = total.model_copy(update={"lineage": Lineage(cut_off={"r1": 10_000})})
    assert flagged("The orders come to 59,998.", total) == ["59,998"]
    assert flagged("The first 10,000 orders come to 59,998.", total) == []


def test_no_nearest_value_is_offered_for_a_derived_figure_or_another_row():
    for text in ("East made 905.5.", "East made 1,790 more than West."):
        [found] = untraced(text, NumberEvidence([SALES], [], TODAY))
        assert found.nearest is None


DAYS = result(
    "day users",
    ("2024-09-30", 31240),
    ("2024-10-02", 33912),
    ("2024-10-05", 17654),
    sql="SELECT * FROM t WHERE day BETWEEN '2024-09-30' AND '2024-10-06'",
)
HOURS = result("hour calls", (10, 342), (14, 318), (11, 297))
LATENCY = result("phase p95_ms", ("before", 1284.5), ("after", 742))
EMAIL = result("open_rate click_rate", (34.4, 2.8))
GIFT = result("donor amount", ("Ames", 1250), sql="SELECT * FROM t ORDER BY 2 DESC LIMIT 1")
WAIT = result("n worst", (23, 310), sql="SELECT count(*) AS n, max(wait) AS worst FROM t")
LOSSES = result("quarter profit", ("2024-Q1", -4126), ("2024-Q2", -2389))


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (DAYS, "Last week (Sep 29–Oct 7) peaked at 33,912 and ended at 17,654, as of October 9."),
        (DAYS, "截至10月9日，最高为33,912。"),
        (HOURS, "The busiest hour is 10–11 am, with 342. Next is 2–3 pm, with 318."),
        (SALES, "East made 1,812 in August 2024, by 09:30."),
        (DAYS, "Users rose from 31,240 on Sep 30 to 33,912 on Oct 2."),
        (result("tenure", ("28 years 7 mons 6 days",)), "It is 28 years and 7 months."),
        (SALES, "East has 31.4%, short of the 75% that a steady pace would imply."),
        (SALES, "West has fewer orders but a fair margin, 26.2% against -8.1%."),
        (SALES, "West is lower: East has 48 orders against 31."),
        (SALES, "East's margin is 31.4%, above West's 26.2%. West is behind East (31 vs. 48)."),
        (TICKETS, "Tickets rose, from 1,120 in August to 1,490, then fell to 1,275."),
        (TICKETS, "Tickets rose again: 1,490 in October, 1,305 in September, 1,120 in August."),
        (TICKETS, "Waits were better in November: 18.2 hours vs. 27.1."),
        (TICKETS, "The wait fell by 8.9 hours from 27.1, and tickets are up 155 from 1,120."),
    ],
)
def test_the_frame_of_an_answer_and_a_true_comparison_pass(rows, text):
    assert flagged(text, rows) == []


@pytest.mark.parametrize(
    ("rows", "text", "right", "wrong"),
    [
        (DAYS, "The peak was on October {}.", "2", "3"),
        (DAYS, "There were 33,912 users on {}.", "Wednesday", "Saturday"),
        (LATENCY, "Latency {} from 1.28 s to 742 ms.", "fell", "rose"),
        (SALES, "The first region's margin is {} (31.4% vs. 26.2%).", "higher", "lower"),
        (SALES, "East's margin is {} than West's.", "better", "worse"),
        (SALES, "West's margin was 26.2%, {} East's 31.4%.", "below", "above"),
        (LOSSES, "Losses {} from 4,126 to 2,389.", "narrowed", "widened"),
        (MONTHS, "收入{}，从2月的46,350到3月的39,870。", "走低", "走高"),
        (
            EMAIL,
            "It had a {} click rate.",
            "34.4% open rate and a 2.8%",
            "2.8% open rate and a 34.4%",
        ),
        (SALES, "East made 1,812 in August {}.", "2024", "2014"),
        (LOSSES, "No. Losses {} from 4,126 to 2,389.", "fell", "rose"),
        (GIFT, "The {} gift was $1,250.", "largest", "smallest"),
        (WAIT, "The {} wait was 310.", "longest", "shortest"),
    ],
)
def test_a_word_that_its_own_figures_contradict_is_found(rows, text, right, wrong):
    assert flagged(text.format(right), rows) == []
    assert flagged(text.format(wrong), rows) != []


NOVEMBER = result(
    "revenue",
    (148230,),
    sql="SELECT sum(n) FROM t WHERE day >= '2024-11-01' AND day < '2024-12-01'",
)
IN_WAN = result("branch deposits_wan", ("杭州", 4583.1), ("宁波", 3019.2))
STATES = result("state tax", ("CA", 84312.67), ("TX", 47908.21), ("NY", 39215.88))
CHANNELS = result("channel revenue", ("online", 48900), ("offline", 73500))
CRASHES = result("platform crashes", ("Android", 540), ("iOS", 180))


@pytest.mark.parametrize(
    ("rows", "text", "right", "wrong"),
    [
        (NOVEMBER, "Revenue in {} was $148,230.", "November", "September"),
        (NOVEMBER, "{}收入为 148,230 元。", "11月", "10月"),
        (IN_WAN, "杭州的存款为 {} 元。", "4583.1万", "4583.1亿"),
        (STATES, "We owe {} $47,908.21.", "Texas", "New York"),
        (
            CHANNELS,
            "{}。",
            "线上收入 48,900 元，线下 73,500 元",
            "线下收入 48,900 元，线上 73,500 元",
        ),
        (
            CRASHES,
            "{}.",
            "Android has 3 times as many as iOS",
            "iOS has 3 times as many as Android",
        ),
    ],
)
def test_periods_units_and_labels_in_other_words_are_checked(rows, text, right, wrong):
    assert flagged(text.format(right), rows) == []
    assert flagged(text.format(wrong), rows) != []


def test_a_figure_may_be_compared_with_a_target_from_the_question():
    sites = result("site on_time_pct", ("Leeds", 96.2), ("Bristol", 91.4))
    asked = ["Are we meeting the 95% target?"]
    assert flagged("Bristol is 3.6 points below the target.", sites, texts=asked) == []
    assert flagged("Bristol is 3.6 points above the target.", sites, texts=asked) != []


def test_an_empty_result_supports_none_and_nothing_else():
    empty = MONTHS.model_copy(update={"rows": ()})
    assert flagged("There were 0 orders, so none is the highest.", empty) == []
    assert flagged("Revenue rose to 4,321.", empty) == ["4,321"]


LOANS = result(
    "facility drawn maturity",
    ("Revolver", 3500000, "2028-03-31"),
    ("Term loan", 14250000, "2029-09-30"),
)
PLANTS = result("plant output", ("合肥工厂", 36218), ("佛山工厂", 45872))
MEMBERS = result("is_member aov", ("t", 87.46), ("f", 58.13))
YEARS = result("year parcels", (2024, 34060), (2025, 31097))
CHURN = result("plan churn_pct", ("Basic", 6.4), ("Pro", 2.9), ("Team", 4.1))


@pytest.mark.parametrize(
    ("rows", "text", "right", "wrong"),
    [
        (LOANS, "The Revolver matures in {}.", "March 2028", "September 2029"),
        (PLANTS, "{}的产量是 36,218 台。", "合肥", "佛山"),
        (MEMBERS, "{} spend $58.13 an order.", "Non-members", "Members"),
        (YEARS, "Parcels were 8.7% {} than a year earlier, at 31,097.", "lower", "higher"),
        (CHURN, "Pro has the {} churn, at 2.9%.", "best", "worst"),
    ],
)
def test_labels_and_words_are_understood_in_more_than_their_plainest_form(rows, text, right, wrong):
    assert flagged(text.format(right), rows) == []
    assert flagged(text.format(wrong), rows) != []


def test_a_figure_that_stands_in_for_the_calculators_output_is_found():
    stores = result("kind daily_sales", ("own", 9427), ("franchise", 6158))
    evidence = NumberEvidence([stores], [], TODAY, 1, [("(9427 / 6158 - 1) * 100", "53.0854")])
    assert untraced("Own stores sell 53% more, 9,427 against 6,158.", evidence) == []
    [found] = untraced("Own stores sell 35% more, 9,427 against 6,158.", evidence)
    assert found.written == "35%"


def test_the_calculators_total_of_the_rows_that_were_seen_is_no_total():
    seen = [str(1001 + n * 7) for n in range(10)]
    evidence = NumberEvidence([LONG], [], TODAY, 1, [(" + ".join(seen), "10325")])
    assert [each.written for each in untraced("The total is 10,325.", evidence)] == ["10,325"]
