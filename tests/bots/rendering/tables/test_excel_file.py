import io
import random
from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from bots.rendering.tables.excel_file import excel_file
from tests.support.strategies import displayed_results, quick, result_of


def opened(*results):
    return load_workbook(io.BytesIO(excel_file(results).content))


def test_cells_are_typed_and_keep_their_raw_values():
    row = ("007", "1234.5678", "0.125", "2026-06-01 00:00:00-04", "1 day 02:00:00", "f", 2026, None)
    formats = {"paid": "currency:EUR", "churn": "percent"}
    result = result_of("code #paid #churn @month ~wait ?open #year #gap", [row], formats=formats)
    _, cells = opened(result).active.rows
    assert [(cell.value, cell.number_format) for cell in cells] == [
        ("007", "@"),
        (1234.5678, '"€"#,##0.00'),
        (0.125, "#,##0.0%"),
        (datetime(2026, 6, 1), "yyyy-mm"),
        (timedelta(hours=26), "[h]:mm:ss"),
        (False, "General"),
        (2026, "0"),
        (None, "General"),
    ]


def test_what_excel_would_damage_stays_text():
    rows = [
        ("9007199254740993", "12345678901234567.89", "1850-01-02"),
        ("7", "33.3333333333333333", "2026-01-02"),
    ]
    _, first, second = opened(result_of("#id #amount @day", rows)).active.values
    assert first == rows[0]
    assert (second[0], round(second[1], 12), second[2].year) == ("7", 33.333333333333, 2026)


def test_text_is_never_a_formula_a_link_or_xml():
    texts = ["=1+1", "{=A1}", "https://example.com", "<r><t>a</r>"]
    cells = [cell for [cell] in opened(result_of("=A1", [(each,) for each in texts])).active.rows]
    assert [cell.value for cell in cells] == ["=A1", *texts]
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in cells)


def test_a_file_over_the_limit_is_named_for_the_rows_that_it_holds():
    noise = random.Random(1)
    result = result_of("a", [(noise.randbytes(50).hex(),) for _ in range(400)])
    file = excel_file([result], max_bytes=15_000)
    rows = load_workbook(io.BytesIO(file.content)).active.max_row - 1
    assert len(file.content) <= 15_000 and file.name == f"result-first-{rows}-of-400-rows.xlsx"


@quick(25)
@given(st.lists(displayed_results(), min_size=1, max_size=2))
def test_any_results_open_with_no_formula_and_give_the_same_bytes(results):
    results = [each.model_copy(update={"rows": each.rows[:5]}) for each in results]
    book = opened(*results)
    assert len(book.sheetnames) == len(results) and excel_file(results) == excel_file(results)
    assert all(cell.data_type != "f" for sheet in book for row in sheet.rows for cell in row)
