"""Files as people save them give the table that a clean file gives."""

import io
import random
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from tools.sql.duckdb.stored import UnreadableFile

pytestmark = pytest.mark.asyncio(loop_scope="module")

HEADER = "name,day,amount\n"
BODY = "Ann,2025-03-14,6300.00\nBob,2025-04-02,-12.50\nCy,2025-04-03,1000.25\n"
CLEAN = HEADER + BODY
ROWS = (
    ("Ann", "2025-03-14", "6300.00"),
    ("Bob", "2025-04-02", "-12.50"),
    ("Cy", "2025-04-03", "1000.25"),
)


def notes(table):
    return [":".join(filter(None, (note.kind, note.reading))) for note in table.notes]


def names(table):
    return [column.name for column in table.columns]


SAVED = {
    "clean": (CLEAN, []),
    "bom and crlf": ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
    "utf-16 with tabs": (CLEAN.replace(",", "\t").encode("utf-16"), []),
    "sep": ("sep=|\n" + CLEAN.replace(",", "|"), []),
    "spaces": (CLEAN.replace(",", " , "), []),
    "closing commas": (CLEAN.replace("\n", ",,\n"), []),
    "empty rows": ("\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"), []),
    "title": ("Report,,\nMade:,2025-05-01,\n\n" + CLEAN, ["title_rows"]),
    "units": (HEADER + ",,EUR\n" + BODY, ["units_row"]),
    "units and dashes": (HEADER + ",-,$\n" + BODY, ["units_row"]),
    "code fence": (f"```csv\n{CLEAN}```\n", ["title_rows", "footer_rows"]),
    "full width": (CLEAN.replace("6300.00", "６３００．００"), []),
    "total": (CLEAN + "Total,,7287.75\n", ["total_rows:sum_matches"]),
    "wrong total": (CLEAN + "Total,,9\n", ["total_rows:sum_differs"]),
    "unlabelled total": (CLEAN + ",,7287.75\n", ["total_rows:sum_matches"]),
    "total on top": (HEADER + "Total,,7287.75\n" + BODY, ["total_rows:sum_matches"]),
    "subtotals": (
        CLEAN.replace("Cy", "East total,,6287.50\nCy") + "West total,,1000.25\n合计,,7287.75\n",
        ["total_rows:sum_matches"],
    ),
    "footer": (
        CLEAN + "Total,,7287.75\n\nConfidential\nSource: CRM,,\n",
        ["footer_rows", "total_rows:sum_matches"],
    ),
    "repeated header": (CLEAN.replace("Cy", HEADER + "Cy"), ["repeated_header"]),
    "german": (
        "name;day;amount\nAnn;14.03.2025;6.300,00 €\nBob;02.04.2025;-12,50 €\n"
        "Cy;03.04.2025;1.000,25 €\n",
        ["currency:€"],
    ),
    "accounting": (
        HEADER + 'Ann,3/14/2025,"$6,300.00"\nBob,4/2/2025,($12.50)\nCy,4/3/2025," $ 1,000.25 "\n',
        ["currency:$"],
    ),
    "swiss": (
        HEADER
        + 'Ann,14 Mar 2025,6\'300.00\nBob,"April 2, 2025",12.50-\nCy,2025年4月3日,1 000.25\n',
        [],
    ),
}


@pytest.mark.parametrize("form", SAVED)
async def test_a_saved_file_gives_the_clean_table(load, run, form):
    content, expected = SAVED[form]
    [table] = await load(content)
    assert (table.name, names(table), table.rows) == ("deals", ["name", "day", "amount"], 3)
    assert [column.type for column in table.columns] == ["VARCHAR", "DATE", "DECIMAL(18,2)"]
    assert (await run([table], "FROM deals")).rows == ROWS
    assert notes(table) == expected


@pytest.mark.parametrize(
    ("cells", "values", "expected"),
    [
        ("00123|45678", "00123|45678", []),
        ("+4930123456|+4930123457", "+4930123456|+4930123457", []),
        ("9007199254740993|1", "9007199254740993|1", []),
        ("12345678901234567890123|1", "12345678901234567890123|1", []),
        ("12.5%|-3%|0", "0.125|-0.030|0.000", ["percent"]),
        ("12%|3", "12%|3", ["kept_as_text:mixed_units"]),
        ("$5|€6", "$5|€6", ["kept_as_text:mixed_currencies"]),
        ("1,5|2.5", "1,5|2.5", ["kept_as_text:mixed_number_formats"]),
        ("1|2|pending", "1|2|pending", ["kept_as_text:stray_text"]),
        ("1|N/A|-|#DIV/0!| ", "1||||", ["null_markers"]),
        ("NA|DE|NULL", "NA|DE|", []),
        ("2.500|1.250", "2.500|1.250", ["ambiguous_number:decimal_point"]),
        ("2.500|1.250.000", "2500|1250000", []),
        ("0.500|1.250", "0.500|1.250", []),
        ("1,23,456|−5", "123456|-5", []),
        ("1.5e3|-2E-2", "1500|-0.02", []),
        ("12E345|11E2", "12E345|11E2", ["kept_as_text:stray_text"]),
        ("1.23457E+15", "1234570000000000", ["rounded_numbers"]),
        ("TRUE|false", "t|f", []),
        ("03/04/2025|05/04/2025", "2025-03-04|2025-05-04", ["ambiguous_date:month_first"]),
        ("03/04/2025|13/04/2025", "2025-04-03|2025-04-13", []),
        ("13/04/2025|04/13/2025", "13/04/2025|04/13/2025", ["kept_as_text:invalid_dates"]),
        ("2025-02-30|2025-02-01", "2025-02-30|2025-02-01", ["kept_as_text:invalid_dates"]),
        ("03/04/25", "2025-03-04", ["ambiguous_date:month_first", "two_digit_year:1969-2068"]),
        ("3/14/2025 1:05 PM|3/15/2025", "2025-03-14 13:05:00|2025-03-15 00:00:00", []),
        ("2025-03-14T12:00:00Z", "2025-03-14 08:00:00-04", []),
        ("2025-03-14 12:00:00.5 UTC", "2025-03-14 08:00:00.5-04", []),
        ("25:00:01|1:00:00", "25:00:01|01:00:00", []),
        ("1.2.3|1.10.4", "1.2.3|1.10.4", []),
    ],
)
async def test_a_column_is_read_or_the_doubt_is_noted(load, run, cells, values, expected):
    [table] = await load("k,v\n" + "".join(f'x,"{cell}"\n' for cell in cells.split("|")))
    rows = (await run([table], "SELECT v FROM deals")).rows
    assert "|".join(cell or "" for (cell,) in rows) == values
    assert notes(table) == expected
    assert all(note.column == "v" for note in table.notes)


@pytest.mark.parametrize(
    ("content", "header", "rows", "expected"),
    [
        ("a,A,,a_2\nx,y,z,w\n", "a|A_3|column_3|a_2", 1, []),
        ("a,b\n", "a|b", 0, []),
        ("Ann,1\nBob,2\n", "column_1|column_2", 2, ["no_header"]),
        ("area,2024,2025\nEast,1,2\nWest,3,5\n", "area|2024|2025", 2, []),
        (",name,city\nx,Ann,Rome\ny,Bob,Oslo\n", "column_1|name|city", 2, []),
        ("area,Sold,,Paid,\n,Q1,Q2,Q1,Q2\nE,1,2,3,4\nW,1,2,3,4\n",
         "area|Sold Q1|Sold Q2|Paid Q1|Paid Q2", 2, []),
        ("a,b,c\nx,1\ny,2,3\nz,6,300,4\n", "a|b|c|column_4", 3, ["short_rows", "long_rows"]),
        ("firm,land,n\nBP,UK,5\nEni,IT,7\nTotal,FR,9\n", "firm|land|n", 3, ["total_row_kept"]),
        ("firm,n\nBP,5\nTotal Care,5\nEni,7\n", "firm|n", 3, []),
        ("name,n\nAnn,5\nBob,6\nCy,\n", "name|n", 3, []),
        ("price\n1,5\n2,25\n", "price", 2, []),
        ('a,b\n"Big" deal,1\n"two\nlines",2\n', "a|b", 2, []),
    ],
)  # fmt: skip
async def test_the_header_and_the_rows_are_found(load, content, header, rows, expected):
    [table] = await load(content)
    assert ("|".join(names(table)), table.rows, notes(table)) == (header, rows, expected)


@pytest.mark.parametrize("last_row", ["", 'a,1,"two\nlines",extra\n'])
async def test_every_row_of_a_large_file_decides_the_type(load, run, last_row):
    rows = "some long enough name,2,x\n" * 60_000
    [table] = await load(f"Report\n\nname,n,note\n{rows}b,1.5,x\n{last_row}")
    total = "120002.5" if last_row else "120001.5"
    assert (await run([table], "SELECT sum(n) FROM deals")).rows == ((total,),)


async def test_generated_amounts_keep_their_exact_sum(load, run):
    rng = random.Random(1)
    for group, mark in [(",", "."), (".", ","), ("\u202f", ","), ("'", "."), ("", ",")]:
        amounts = [Decimal(rng.randint(-(10**n), 10**n)).scaleb(-2) for n in range(1, 20)] * 3
        form = rng.choice(["-{}", "({})", "{}-", "-€{}", "EUR -{}"])
        texts = [f"{abs(each):,}".translate({44: group, 46: mark}) for each in amounts]
        cells = [form.format(t) if a < 0 else t for a, t in zip(amounts, texts, strict=True)]
        [table] = await load("k;v\n" + "".join(f"x;{cell}\n" for cell in cells))
        assert (await run([table], "SELECT sum(v) FROM deals")).rows == ((str(sum(amounts)),),)


async def test_gbk_and_chinese_names(load, run):
    text = "城市,销售额\n北京,100\n上海,250\n广州,50\n合计,400\n"
    [table] = await load(text.encode("gbk"), "销售 数据.csv")
    assert (await run([table], "SELECT max(城市), sum(销售额) FROM 销售_数据")).rows == (
        ("广州", "400"),
    )
    assert [note.kind for note in table.notes] == ["encoding", "total_rows"]


async def test_table_names_are_safe_and_unique(load):
    for file, name in [("Deals.CSV", "deals_2"), ("r1.csv", "r1_file"), ('../";.csv', "data")]:
        assert [each.name for each in await load(CLEAN, file, taken=["deals"])] == [name]


async def test_a_workbook(load, run):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet("Q1 East")
        sheet.merge_range("B2:E2", "Report")
        sheet.write_row("B4", ["area", "day", "share", "paid"])
        sheet.merge_range("B5:B6", "East")
        sheet.write_column("C5", [date(2025, 3, 4)] * 2, book.add_format({"num_format": 14}))
        sheet.write_column("D5", [0.125, 0.1 + 0.2], book.add_format({"num_format": "0%"}))
        sheet.write("E5", 1.234)
        sheet.write_formula("E6", "=E5*2", None, 2.468)
        sheet.write("B7", "Total")
        sheet.write_formula("E7", "=SUM(E5:E6)", None, 3.702)
        book.add_worksheet("Empty")
        book.add_worksheet("Cover").write("A1", "Exported on Monday")
        book.add_worksheet("西区").write_column("A1", ["n", 1])
    east, west = await load(saved.getvalue(), "deals.xlsx")
    assert (east.name, west.name) == ("deals_q1_east", "deals_西区")
    assert (await run([east], "FROM deals_q1_east")).rows == (
        ("East", "2025-03-04", "0.125", "1.234"),
        ("East", "2025-03-04", "0.300", "2.468"),
    )
    assert notes(east) == ["merged_cells", "title_rows", "total_rows:sum_matches"]


async def test_what_a_workbook_does_not_give_is_noted(load):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [("a", "b"), (1, "=A2*2"), (2, "#DIV/0!")]:
        book.active.append(row)
    book.create_sheet("Secret").sheet_state = "hidden"
    book.save(saved)
    [table] = await load(saved.getvalue(), "deals.xlsm")
    assert (table.name, notes(table)) == (
        "deals",
        ["unsaved_formulas", "error_cells", "hidden_sheet"],
    )


async def test_the_other_formats(duck, load, run, tmp_path):
    book, xls, parquet = xlwt.Workbook(), io.BytesIO(), io.BytesIO()
    sheet = book.add_sheet("One")
    sheet.write(0, 0, "at")
    sheet.write(1, 0, datetime(2025, 3, 4, 5, 6), xlwt.easyxf(num_format_str="M/D/YY h:mm"))
    book.save(xls)
    pq.write_table(pa.table({"code": ["1"], "paid": [Decimal("1.10")], "tags": [[1]]}), parquet)
    lines = '{"id": 9007199254740993, "a": {"b": 1.250}}\n\n{"id": 2, "tags": ["x"]}\n'
    tables = [
        *await load(xls.getvalue(), "x.xls"),
        *await load(parquet.getvalue(), "p.parquet"),
        *await load(lines, "j.jsonl"),
        await duck.load_rows([["k", "v"], ["a", "$1,200.50"], ["b", None]], "pasted", tmp_path),
    ]
    assert (await run(tables, "FROM x")).rows == (("2025-03-04 05:06:00",),)
    assert (await run(tables, "FROM p")).rows == (("1", "1.10", "[1]"),)
    assert (await run(tables, "SELECT id, a_b, tags FROM j")).rows == (
        ("9007199254740993", "1.250", None),
        ("2", None, '["x"]'),
    )
    assert (await run(tables, "SELECT sum(v) FROM pasted")).rows == (("1200.50",),)
    assert [notes(table) for table in tables] == [[], [], [], ["currency:$"]]


@pytest.mark.parametrize(
    ("content", "name", "problem", "line"),
    [
        ("", "a.csv", "empty", None),
        ("\n,,\n", "a.csv", "empty", None),
        ('a,b\n1,"open\n2,x\n3,"y"\n', "a.csv", "open_quote", 2),
        ('{"a": 1}\n{"a": \n', "a.jsonl", "bad_json", 2),
        (b"PK\x03\x04 cut", "a.xlsx", "damaged", None),
        (CLEAN, "a.parquet", "damaged", None),
        (b"\x89PNG\r\n\x1a\n" + bytes(200), "a.csv", "encoding", None),
        (CLEAN, "a.doc", "unsupported", None),
    ],
)
async def test_a_bad_file_is_named_and_leaves_nothing(load, tmp_path, content, name, problem, line):
    with pytest.raises(UnreadableFile, match=name) as caught:
        await load(content, name)
    assert (caught.value.problem, caught.value.line) == (problem, line)
    assert not list(tmp_path.glob("tables/*"))
