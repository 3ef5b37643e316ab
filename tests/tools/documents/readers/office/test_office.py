from datetime import date, datetime, time, timedelta

import docx
import openpyxl
import pptx
import pytest
import xlwt
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tools.documents.readers import Unreadable

SHEET = "xl/worksheets/sheet1.xml"
BODY = "word/document.xml"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
VALUES = [
    (0.1 + 0.2, "General", "0.3"),
    (1234567.5, '#,##0.00" days";[Red]-0', "1,234,567.50 days"),
    (1234.567, "#,##0.00", "1234.567"),
    (13800138000.0, "General", "13800138000"),
    (0.00001, "0.00E+00", "0.00001"),
    (0.07, "0.0%", "7%"),
    (42, "00000", "00042"),
    (True, "General", "TRUE"),
    (date(2026, 3, 1), 'yyyy"年"m"月"d"日"', "2026-03-01"),
    (datetime(2026, 3, 1, 9, 30), "m/d/yy h:mm", "2026-03-01 09:30:00"),
    (time(9, 30), "h:mm", "09:30:00"),
]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def with_body(xml):
    return lambda part: part.replace("<w:body>", f"<w:body>{xml}")


def test_values_read_alike_from_new_and_old_workbooks(reading):
    new, old = workbook(), xlwt.Workbook()
    sheet = old.add_sheet("Sheet")
    for row, (value, code, _) in enumerate(VALUES):
        new.active.cell(row + 3, 2, value).number_format = code
        sheet.write(row + 2, 1, value, xlwt.easyxf(num_format_str=code))
    expected = [("\n".join(text for *_, text in VALUES), "sheet Sheet, rows 3-13")]
    assert reading("a.xlsx", new).passages == expected
    assert reading("a.xls", old).passages == expected
    assert reading("misnamed.xls", new).passages == expected
    assert reading("misnamed.xlsx", old).passages == expected


def test_other_calendars(reading, edited):
    book = workbook([date(2026, 3, 1), timedelta(hours=30)])
    book.epoch = openpyxl.utils.datetime.MAC_EPOCH
    book.active["A1"].number_format = "mm-dd-yy"
    chinese = {"xl/styles.xml": lambda xml: xml.replace('numFmtId="14"', 'numFmtId="31"')}
    assert reading("a.xlsx", edited(book, chinese)).passages[0].text == "2026-03-01 | 30:00:00"


def test_merged_cells_under_a_title_and_two_header_rows(reading):
    rows = [["Plan"], ["Region", "Q1", None, "Q2"], [None, "plan", "real", "plan", "real"]]
    rows += [["East" if n == 0 else None, n, n, n, n] for n in range(99)]
    new, old = workbook(*rows), xlwt.Workbook()
    for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:E2", "A4:A102"):
        new.active.merge_cells(cells)
    sheet = old.add_sheet("Sheet", cell_overwrite_ok=True)
    sheet.merge(1, 2, 0, 0)
    sheet.merge(1, 1, 1, 2)
    sheet.merge(1, 1, 3, 4)
    sheet.merge(3, 101, 0, 0)
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    passages = reading("a.xlsx", new).passages
    head = "Plan\nRegion | Q1 | Q1 | Q2 | Q2\nRegion | plan | real | plan | real\nEast | "
    assert len(passages) > 1 and all(text.startswith(head) for text, _ in passages)
    assert reading("a.xls", old).passages == passages


def test_formulas_without_values_are_named_and_comments_read(reading):
    book = workbook(["a", "=1+1"])
    book.active["A1"].comment = openpyxl.comments.Comment("Provisional", "")
    document = reading("a.xlsx", book)
    assert document.passages[1] == ("A1: Provisional", "sheet Sheet, notes")
    assert "no saved value" in document.warnings[0]


def test_a_huge_sparse_sheet_with_odd_styles(reading, edited):
    book = workbook(["near"])
    book.active["XFD1048576"] = "far"
    merge = '</sheetData><mergeCells><mergeCell ref="A1:XFC1048575"/></mergeCells>'
    changes = {
        SHEET: lambda xml: xml.replace("</sheetData>", merge),
        "xl/styles.xml": lambda xml: xml.replace("</fills>", "<fill/></fills>"),
    }
    passages = reading("a.xlsx", edited(book, changes)).passages
    assert passages == [("near\n | far", "sheet Sheet, rows 1-1048576")]


def test_a_small_file_cannot_name_endless_text(reading):
    book = workbook(["x" * 30_000, 0], *([None, n] for n in range(4000)))
    book.active.merge_cells("A1:A4001")
    with pytest.raises(Unreadable, match="more cells or text"):
        reading("a.xlsx", book)


def test_a_zip_bomb_is_refused(reading, edited):
    bomb = edited(workbook(["a"]), {SHEET: lambda xml: xml + " " * 3_000_000})
    with pytest.raises(Unreadable, match="unpacks to more than the limit of 2 MB"):
        reading("a.xlsx", bomb, max_bytes=100_000)


def test_xml_entities_are_refused(reading, edited):
    entity = {SHEET: lambda xml: '<!DOCTYPE x [<!ENTITY a "aaaa">]>' + xml}
    with pytest.raises(Unreadable, match="XML entities"):
        reading("a.xlsx", edited(workbook(["a"]), entity))


@pytest.mark.parametrize(
    ("name", "stream", "cause"),
    [("a.docx", "EncryptedPackage", "password"), ("a.ppt", "PowerPoint Document", r"\.pptx")],
)
def test_compound_files_are_told_by_their_streams(reading, name, stream, cause):
    data = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512, b"\0") + f"{stream}\0".encode("utf-16-le")
    with pytest.raises(Unreadable, match=cause):
        reading(name, data)


def test_an_old_workbook_with_a_password(reading, tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("Sheet").write(0, 0, "a")
    book.save(tmp_path / "a.xls")
    # The record after the first becomes FILEPASS.
    data = (tmp_path / "a.xls").read_bytes().replace(b"\xe1\0\2\0", b"\x2f\0\2\0", 1)
    with pytest.raises(Unreadable, match="password"):
        reading("a.xls", data)


def test_word_reads_as_if_changes_were_accepted(reading, edited):
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    body = (
        f"<w:p>{run('Pay ')}<w:del><w:r><w:delText>5</w:delText></w:r></w:del>"
        f"<w:moveFrom>{run('moved')}</w:moveFrom><w:ins>{run('7')}</w:ins>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
        '<w:r><w:instrText>PAGE</w:instrText><w:endnoteReference w:id="4"/></w:r>'
        f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
        f"<w:sdt><w:sdtContent><w:p>{run('Chosen')}</w:p></w:sdtContent></w:sdt>"
    )
    link = f'<Relationship Id="n" Type="{LINKS}/endnotes" Target="/word/notes.xml"/></Rel'
    changes = {
        BODY: with_body(body),
        "word/_rels/document.xml.rels": lambda xml: xml.replace("</Rel", link),
        "word/notes.xml": f'<w:endnotes xmlns:w="{WORD}"><w:endnote w:id="4">'
        f"<w:p>{run('Gross')}</w:p></w:endnote></w:endnotes>",
    }
    assert reading("a.docx", edited(docx.Document(), changes)).passages == [
        ("Pay 7 [1]\n\nBoxed\n\nChosen", "body"),
        ("[1] Gross", "endnotes"),
    ]


def test_word_headings_numbers_and_nested_tables(reading, edited):
    document = docx.Document()
    document.add_heading("Leave", 1)
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Grade", "Days", "A", ""], strict=True):
        cell.text = text
    inner = table.cell(1, 1).add_table(1, 2)
    inner.cell(0, 0).text, inner.cell(0, 1).text = "summer", "10"
    document.add_heading("Steps", 2)
    for step in ("Ask", "Wait"):
        document.add_paragraph(step, "List Number")
    expected = [
        ("Leave\nGrade | Days\nA | summer, 10", "Leave"),
        ("Steps\n1. Ask\n\n2. Wait", "Leave > Steps"),
    ]
    assert reading("a.docx", document).passages == expected
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    changes = {BODY: lambda xml: xml.replace(WORD, strict)}
    assert reading("misnamed.doc", edited(document, changes)).passages == expected
    changes = {
        "word/numbering.xml": lambda xml: xml.replace('"decimal"', '"chineseCounting"').replace(
            '"%1."', '"第%1条"'
        )
    }
    assert "第二条 Wait" in reading("a.docx", edited(document, changes)).passages[1].text


def test_a_superscript_does_not_join_the_number_before_it(reading):
    pieces = ["$500", "1", " on the 3", "rd"]
    word, slides = docx.Document(), pptx.Presentation()
    line = word.add_paragraph()
    title = slides.slides.add_slide(slides.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    for number, piece in enumerate(pieces):
        line.add_run(piece).font.superscript = bool(number % 2)
        shown = title.add_run()
        shown.text = piece
        shown.font._rPr.set("baseline", "30000" if number % 2 else "0")
    page = b"<p>$500<sup>1</sup> on the 3<sup>rd</sup>"
    for name, content in {"a.docx": word, "a.pptx": slides, "a.html": page}.items():
        assert [each.text for each in reading(name, content).passages] == ["$500^1 on the 3rd"]


def test_slides(reading):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Results"
    data = CategoryChartData(number_format="0%")
    data.categories = ["East", "West"]
    data.add_series("Growth", [0.07, 0.2])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    group = slide.shapes.add_group_shape().shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, 9, 9).text = "Deep\vinside"
    slide.notes_slide.notes_text_frame.text = "Smile"
    assert reading("a.pptx", deck).passages == [
        ("Results\nCategory | Growth\nEast | 7%\nWest | 20%", "slide 2"),
        ("Results\nDeep\ninside\n\nNotes: Smile", "slide 2"),
    ]
