"""A passage says what its document shows: no more, and nothing else."""

import io
import random
import re
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
import xlwt
from lxml import etree
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font
from pptx.chart.data import XyChartData
from pptx.enum.chart import XL_CHART_TYPE

FAULTS = Path(__file__).parents[3] / "data" / "faults"
MATH = "http://schemas.openxmlformats.org/officeDocument/2006/math"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"


@pytest.fixture
def text(reading):
    return lambda name, content: "\n".join(each.text for each in reading(name, content).passages)


@pytest.fixture
def word(text, edited):
    def read(body, styles=""):
        changes = {"word/document.xml": lambda xml: xml.replace("<w:body>", f"<w:body>{body}")}
        if styles:
            changes["word/styles.xml"] = lambda xml: xml.replace(
                "</w:styles>", f"{styles}</w:styles>"
            )
        return text("a.docx", edited(docx.Document(), changes))

    return read


def run(words, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def blank_slide(layout=6):
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[layout])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("struck_out.docx", "The meal allowance is ~~40~~ 55 euros."),
        ("equation.docx", "Overtime pays 3/2 of the rate."),
        ("word_symbol.docx", "Contract renewed: ☐ Yes ☑ No"),
        (
            "merged_across.xlsx",
            "Plan | Basic | Team | Premium\n"
            "Seats | 1 | 10 | 100\nSupport | phone | phone | phone\nTrial | yes",
        ),
        ("slide_order.pptx", "Approved\n\nLisbon office\n\nRejected\n\nOslo office"),
        ("cell_unit.xlsx", "Vendor | Quote\nAlder | $1,200\nBirch | ¥1,200"),
    ],
)
def test_samples(text, name, expected):
    assert text(name, (FAULTS / name).read_bytes()) == expected


# Each kind of run as Word, PowerPoint, Excel, old Excel and HTML write it.
KINDS = {
    "": ("", "", {}, "", "{}"),
    "~": ("<w:strike/>", 'strike="sngStrike">', {"strike": True}, "struck_out on", "<s>{}</s>"),
    "^": (
        '<w:vertAlign w:val="superscript"/>',
        'baseline="30000">',
        {"vertAlign": "superscript"},
        "escapement superscript",
        "<sup>{}</sup>",
    ),
    "_": (
        '<w:vertAlign w:val="subscript"/>',
        'baseline="-25000">',
        {"vertAlign": "subscript"},
        "escapement subscript",
        "<sub>{}</sub>",
    ),
    "*": (
        '<w:rFonts w:ascii="Wingdings"/>',
        '><latin typeface="Wingdings"/>',
        {"rFont": "Wingdings"},
        "name Wingdings",
        '<font face="Wingdings">{}</font>',
    ),
}


@pytest.fixture
def in_every_format(text, word):
    """Reads pieces of text, each of which may start with the sign of its kind."""

    def read(pieces):
        pieces = [(p[1:], KINDS[p[0]]) if p[0] in KINDS else (p, KINDS[""]) for p in pieces]
        deck, slide = blank_slide()
        line = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]._p
        for words, kind in pieces:
            xml = f'<r xmlns="{DRAWING}"><rPr {kind[1] or ">"}</rPr><t>{words}</t></r>'
            line.append(etree.fromstring(xml))
        new, old = openpyxl.Workbook(), xlwt.Workbook()
        new.active["A1"] = CellRichText([TextBlock(InlineFont(**k[2]), w) for w, k in pieces])
        rich = [(words, xlwt.easyfont(kind[3])) for words, kind in pieces]
        old.add_sheet("Sheet").write_rich_text(0, 0, rich)
        page = "".join(kind[4].format(words) for words, kind in pieces)
        return {
            word(f"<w:p>{''.join(run(words, kind[0]) for words, kind in pieces)}</w:p>"),
            text("a.pptx", deck),
            text("a.xlsx", new),
            text("a.xls", old),
            text("a.html", page),
            text("a.md", page),
        }

    return read


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["Pay ", "~4", "~0", "55", " or ", "~none", "."], "Pay ~~40~~ 55 or ~~none~~."),
        (["55", "~40 ", "euros"], "55 ~~40~~ euros"),
        (["~40", "^1"], "~~40~~ ^1"),
        (["$500", "^1", "^2", " on the 3", "^rd"], "$500^12 on the 3rd"),
        (["10", "^2", "5 and 2", "^n+1", " or 5%", "^3"], "10^2 5 and 2^(n+1) or 5%^3"),
        (["101", "_2", " of H", "_2", "O"], "101_2 of H₂O"),
        (["1", "^1", "/", "_2", " cups"], "1 1/2 cups"),
        (["*¨", " Yes ", "*\uf0fe", " No ", "\ue123"], "☐ Yes ☑ No \ufffd"),
    ],
)
def test_runs_read_alike_in_every_format(in_every_format, pieces, expected):
    assert in_every_format(pieces) == {expected}


def test_digits_in_different_formats_never_join(text):
    rng = random.Random(1)
    lines = []
    for _ in range(200):
        kinds = [rng.choice(["", "~", "^", "_"])]
        for _ in range(rng.randrange(1, 6)):
            kinds.append(rng.choice([k for k in ("", "~", "^", "_") if k != kinds[-1]]))
        lines.append([(str(rng.randrange(1000)), kind) for kind in kinds])
    page = "".join("<p>" + "".join(KINDS[k][4].format(n) for n, k in line) for line in lines)
    assert re.findall(r"\d+", text("a.html", page)) == [n for line in lines for n, _ in line]


@pytest.mark.parametrize("sentence", ["The old rule held. ", "旧的规定有效。"])
def test_struck_text_stays_struck_in_each_passage(reading, sentence):
    passages = reading("a.html", f"<p>New. <del>{sentence * 200}</del> New.").passages
    assert len(passages) > 2
    assert all(re.sub(r"~~[^~]+~~|New\.|\s", "", each.text) == "" for each in passages)


def test_word_styles_strike_raise_and_hide(word):
    def style(name, content):
        return f'<w:style w:styleId="{name}">{content}</w:style>'

    styles = (
        style("Old", "<w:rPr><w:strike/></w:rPr>")
        + style("Older", '<w:basedOn w:val="Old"/>')
        + style("Secret", "<w:rPr><w:vanish/></w:rPr>")
        + style("Mark", '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>')
        + style(
            "Grid", '<w:tblStylePr w:type="firstRow"><w:rPr><w:dstrike/></w:rPr></w:tblStylePr>'
        )
    )
    styled = {name: f'<w:rStyle w:val="{name}"/>' for name in ("Older", "Secret", "Mark")}
    row = f"<w:tr>{f'<w:tc><w:p>{run(7)}</w:p></w:tc>' * 2}</w:tr>"
    off, moved = '<w:strike w:val="0"/>', '<w:position w:val="8"/>'
    body = (
        f"<w:p>{run(1, styled['Older'])}{run(2)}{run(9, styled['Secret'])}{run(3, styled['Mark'])}"
        f"{run(' 8')}{run(1, moved)}</w:p>"
        f'<w:p><w:pPr><w:pStyle w:val="Older"/></w:pPr>{run(4)}{run(5, off)}'
        f"{run(' 6', styled['Older'])}</w:p>"
        f'<w:tbl><w:tblPr><w:tblStyle w:val="Grid"/></w:tblPr>{row * 2}</w:tbl>'
    )
    assert word(body, styles) == "~~1~~ 2^3 8^1\n~~4~~ 5 6\n~~7~~ | ~~7~~\n7 | 7"


def test_a_deleted_list_item_is_not_counted(word):
    item = '<w:p><w:pPr><w:pStyle w:val="ListNumber"/>{}</w:pPr>{}</w:p>'
    deleted = item.format("<w:rPr><w:del/></w:rPr>", f"<w:del>{run('Old')}</w:del>")
    assert word(deleted + item.format("", run("New"))) == "1. New"


def test_a_header_that_no_page_shows_is_left_out(text):
    document = docx.Document()
    section = document.sections[0]
    section.header.add_paragraph("Final")
    section.first_page_header.add_paragraph("Draft")
    section.even_page_footer.add_paragraph("Even")
    assert text("a.docx", document) == "Final"
    section.different_first_page_header_footer = True
    document.settings.odd_and_even_pages_header_footer = True
    assert text("a.docx", document).split() == ["Final", "Draft", "Even"]


def test_notes_and_text_boxes_keep_their_formats(text, word):
    box = f"<w:txbxContent><w:p>{run(40, '<w:dstrike/>')}{run(55)}</w:p></w:txbxContent>"
    assert word(f"<w:p><w:r>{box}</w:r></w:p>") == "~~40~~ 55"
    document = docx.Document()
    document.sections[0].header.paragraphs[0].add_run("Old").font.strike = True
    comment = document.add_comment(document.add_paragraph().add_run("Body"))
    comment.paragraphs[0].add_run("Wrong").font.strike = True
    assert text("a.docx", document).split() == ["Body", "~~Old~~", "~~Wrong~~"]


def test_a_list_may_override_the_form_of_its_numbers(text, edited):
    document = docx.Document()
    document.add_paragraph("Ask", "List Number")
    override = (
        '<w:lvlOverride w:ilvl="0"><w:lvl w:ilvl="0"><w:start w:val="3"/>'
        '<w:numFmt w:val="upperLetter"/><w:lvlText w:val="(%1)"/></w:lvl></w:lvlOverride></w:num>'
    )
    changes = {"word/numbering.xml": lambda xml: xml.replace("</w:num>", override)}
    assert text("a.docx", edited(document, changes)) == "(C) Ask"


def field(data="", instruction="", result=None):
    mark = '<w:r><w:fldChar w:fldCharType="{}"><w:ffData>{}</w:ffData></w:fldChar></w:r>'
    shown = "" if result is None else mark.format("separate", "") + run(result)
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return mark.format("begin", data) + code + shown + mark.format("end", "")


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run("Yes"), "☐ Yes"),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☑"),
        (field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "☐"),
        (
            field(
                '<w:ddList><w:result w:val="1"/>'
                '<w:listEntry w:val="A"/><w:listEntry w:val="B"/></w:ddList>'
            ),
            "B",
        ),
        (
            field("<w:textInput/>", result="12") + field("<w:textInput/>", result="\u2002"),
            "12 [not filled in]",
        ),
        (field(instruction=r'SYMBOL 179 \f "Symbol"'), "≥"),
        (run(1) + field(instruction=r"EQ \f(1,2)"), "1 1/2"),
        (field(instruction="REF total", result="15"), "15"),
        (control("<w:showingPlcHdr/>", run("0.00")), "[not filled in: 0.00]"),
        (control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("☒")), "☒"),
        (control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("R")), "☑"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="0052"/></w:r>', "☑"),
        (run(1) + '<w:r><w:sym w:font="Odd" w:char="F041"/></w:r>' + run(2), "1\ufffd2"),
        (run("5 m", "") + run("m", '<w:rFonts w:ascii="Symbol"/>'), "5 mμ"),
        (
            "".join(
                f"<w:r><w:ruby><w:rt>{run(a)}</w:rt><w:rubyBase>{run(b)}</w:rubyBase></w:ruby></w:r>"
                for a, b in [("běi", "北"), ("jīng", "京")]
            ),
            "北京(běi jīng)",
        ),
    ],
)
def test_word_fields_and_symbols(word, xml, expected):
    assert word(f"<w:p>{xml}</w:p>") == expected


def omml(source):
    """Bare text becomes a run."""
    runs = re.sub(r">([^<>]+)<", r"><r><t>\1</t></r><", f'<oMath xmlns="{MATH}">{source}</oMath>')
    return runs.replace("<oMath ", f'<oMath xmlns:m="{MATH}" ')


@pytest.mark.parametrize(
    ("office", "web", "expected"),
    [
        (
            "1<f><num>1</num><den>2</den></f>",
            "<mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac>",
            "1 1/2",
        ),
        (
            "<f><num>a+b</num><den>2c</den></f>",
            "<mfrac><mi>a+b</mi><mrow><mn>2</mn><mi>c</mi></mrow></mfrac>",
            "(a+b)/(2c)",
        ),
        (
            "<f><num>1</num><den>2</den></f>5",
            "<mfrac><mn>1</mn><mn>2</mn></mfrac><mn>5</mn>",
            "1/2 5",
        ),
        (
            "<sSup><e>10</e><sup>2</sup></sSup>5",
            "<msup><mn>10</mn><mn>2</mn></msup><mn>5</mn>",
            "10^2 5",
        ),
        ("<rad><deg/><e>x+1</e></rad>", "<msqrt><mi>x</mi><mo>+</mo><mn>1</mn></msqrt>", "√(x+1)"),
        ("<rad><deg>3</deg><e>8</e></rad>", "<mroot><mn>8</mn><mn>3</mn></mroot>", "(8^(1/3))"),
        ("2<d><e>3+4</e></d>", "<mn>2</mn><mfenced><mi>3+4</mi></mfenced>", "2(3+4)"),
        (
            '<nary><naryPr><chr m:val="∑"/></naryPr><sub>i=1</sub><sup>9</sup><e>2</e></nary>',
            "<munderover><mo>∑</mo><mi>i=1</mi><mn>9</mn></munderover><mn>2</mn>",
            "∑_(i=1)^9 2",
        ),
        (
            "<m><mr><e>1</e><e>2</e></mr><mr><e>3</e><e>4</e></mr></m>",
            "<mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd><mtd>4</mtd></mtr></mtable>",
            "[1, 2; 3, 4]",
        ),
    ],
)
def test_equations(text, word, office, web, expected):
    deck, slide = blank_slide()
    line = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]._p
    line.append(etree.fromstring(f'<m xmlns="urn:wrapper">{omml(office)}</m>'))
    source = f"<math><semantics><mrow>{web}</mrow><annotation>7</annotation></semantics></math>"
    assert word(f"<w:p>{omml(office)}</w:p>") == expected
    assert text("a.pptx", deck) == expected
    assert text("a.html", source) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<span style="text-decoration: line-through">40</span>55', "~~40~~ 55"),
        (
            "<style>.a > .old, p b {text-decoration-line: line-through}</style>"
            "<div class=a><i class=old>4</i>5<u><i class=old>6",
            "~~4~~ 56",
        ),
        (
            "<style>.x{display:none} @media print{.y{display:none}} #z{display:inline}</style>"
            "<i class=x>1</i><i class=y>2</i><i class=x id=z>3",
            "23",
        ),
        ("<del><p>one<p>two</p></del>", "~~one~~\n\n~~two~~"),
        (
            '<table><tr><td>a<td>b<tr style="text-decoration:line-through"><td>1<td>2',
            "a | b\n~~1~~ | ~~2~~",
        ),
        ('1<span style="visibility:hidden">2</span><dialog>3</dialog>', "1"),
        ("<pre>x = <del>4</del>5</pre>", "x = ~~4~~ 5"),
        ('$19<span style="vertical-align:top">99</span>', "$19^99"),
        ('<div style="display:flex"><span>12</span><span>34</span></div>', "12 34"),
        ("<input type=checkbox>Yes<input type=radio checked>No", "☐ Yes ☑ No"),
        (
            "<select><option>1<option selected>2</select><input value=3>"
            "<input type=hidden value=4><input type=password value=5><input placeholder=6>",
            "2 3 [not filled in: 6]",
        ),
        (
            "<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>へ",
            "東京(とう きょう)へ",
        ),
        ("<ol start=0><li>a<li hidden>x<li><p>b</p><li value=7>c</ol>", "0. a\n\n1. b\n\n7. c"),
        ("<ol reversed type=I><li>a<li>b</ol>", "II. a\nI. b"),
    ],
)
def test_web_pages(text, page, expected):
    assert text("a.html", page) == expected


ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
FORMATS = [
    (1200.5, '"$"#,##0.00', "$1,200.50"),
    (-1200, "$#,##0", "-$1,200"),
    (1200, r"#,##0.00\ [$€-407]", "1,200 €"),
    (1200, "[$CHF] #,##0", "CHF 1,200"),
    (12.5, "0.00 USD", "12.50 USD"),
    (12.5, 'General" kg"', "12.5 kg"),
    (12.345, '0.0" kg"', "12.3 kg (stored as 12.345)"),
    (-300, ACCOUNTING, "$(300)"),
    (0, ACCOUNTING, "$0"),
    (-1300, "#,##0_);[Red](#,##0)", "(1,300)"),
    (-5, "0;[Red]0", "-5"),
    (-5, "0;-0", "-5"),
    (-5, '"$"0;[Red]"$"0', "-$5"),
    (-5, '0" Dr";0" Cr"', "5 Cr"),
    (-0.05, "+0%;-0%", "-5%"),
    (1234567, '#,##0,"k"', "1,235k (stored as 1234567)"),
    (1234567, "#,##0,", "1,235 (stored as 1234567)"),
    (2500000, '[>=1000000]0.0,,"M";[>=1000]0,"k";0', "2.5M (stored as 2500000)"),
    (-25, '[>=1000000]0.0,,"M";[>=1000]0,"k";0', "-25"),
    (123456, r'0\.0,"万"', "12.3万 (stored as 123456)"),
    (5, '0"%"', "5%"),
    (1, '"Yes";;"No"', "Yes"),
    (0, '"Yes";;"No"', "No"),
    (1.5, "# ?/?", "1 1/2"),
    (0.25, "# ?/16", "4/16"),
    (2125550100, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(212) 555-0100"),
    (7, '"INV-"0000', "INV-0007"),
    (7, "@", "7"),
    ("A", '"Grade "@', "Grade A"),
    (1.5, "h:mm", "12:00:00"),
    (61.25 / 86400, "mm:ss.00", "00:01:01.25"),
]


def test_number_formats(text):
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("Sheet")
    for row, (value, code, _) in enumerate(FORMATS):
        new.active.cell(row + 1, 1, value).number_format = code
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str=code))
    expected = [shown for *_, shown in FORMATS]
    assert text("a.xlsx", new).splitlines() == expected
    assert text("a.xls", old).splitlines() == expected


def test_no_format_makes_a_workbook_unreadable(text):
    rng = random.Random(2)
    pieces = [
        *'0#?.,;%/@ -()"\\_*[]E',
        "E+0",
        "General",
        "[h]",
        "mm",
        "[>5]",
        "[$€-407]",
        '"k"',
        "8",
    ]
    book = openpyxl.Workbook()
    for row in range(1, 3000):
        value = rng.choice([0, 1, -1, 0.5, -1234.5678, 1e20, 1e-20, 1e300, "a"])
        book.active.cell(row, 1, value).number_format = "".join(
            rng.choices(pieces, k=rng.randrange(1, 8))
        )
    book.active.append(["end"])
    assert text("a.xlsx", book).endswith("end")


def test_the_font_of_a_whole_cell(text, reading):
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    new.active.append([40, "ü"])
    new.active["A1"].font, new.active["B1"].font = Font(strike=True), Font(name="Wingdings")
    sheet = old.add_sheet("Sheet")
    sheet.write(0, 0, 40, xlwt.easyxf("font: struck_out on"))
    sheet.write(0, 1, "ü", xlwt.easyxf("font: name Wingdings"))
    assert text("a.xlsx", new) == text("a.xls", old) == "~~40~~ | ✓"
    new.active.conditional_formatting.add("A1", FormulaRule(["A1>1"], font=Font(strike=True)))
    assert "conditional format" in reading("a.xlsx", new).warnings[0]


def test_shared_strings_keep_their_fonts(text):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        struck = book.add_format({"font_strikeout": True})
        book.add_worksheet().write_rich_string("A1", struck, "40", "55")
    assert text("a.xlsx", stream.getvalue()) == "~~40~~ 55"


def test_a_sheets_check_box_shows_its_state(text, edited):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        book.add_worksheet().insert_textbox("B3", "Renewed")
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="c" Type="{links}/ctrlProp" Target="/xl/box.xml"/></Rel'
    box = '<controls><control shapeId="2" r:id="c"/></controls></worksheet>'
    changes = {
        "xl/worksheets/sheet1.xml": lambda xml: xml.replace("</worksheet>", box),
        "xl/worksheets/_rels/sheet1.xml.rels": lambda xml: xml.replace("</Rel", link),
        "xl/box.xml": '<formControlPr objectType="CheckBox" checked="Checked"/>',
    }
    assert text("a.xlsx", edited(stream.getvalue(), changes)) == "B3: ☑ Renewed"


def test_cells_merged_across_columns_in_every_format(text):
    rows = [["Prices"], ["Plan", "A", "B", "C"], ["Extras"], ["Help", "phone"], ["Fee", "$5"]]
    rows.append(["Terms", "long " * 20 + "text"])
    new, old, document = openpyxl.Workbook(), xlwt.Workbook(), docx.Document()
    deck, slide = blank_slide()
    tables = document.add_table(6, 4), slide.shapes.add_table(6, 4, 0, 0, 900, 900).table
    sheet, page = old.add_sheet("Sheet"), "<table>"
    for at, row in enumerate(rows):
        new.active.append(row)
        page += "<tr>"
        for column, words in enumerate(row):
            last = 3 if column == len(row) - 1 else column
            page += f"<td colspan={last - column + 1}>{words}"
            sheet.write_merge(at, at, column, last, words)
            for table in tables:
                table.cell(at, column).text = words
                if last > column:
                    table.cell(at, column).merge(table.cell(at, last))
            if last > column:
                new.active.merge_cells(None, at + 1, column + 1, at + 1, last + 1)
    files = {"a.xlsx": new, "a.xls": old, "a.docx": document, "a.pptx": deck, "a.html": page}
    assert {text(name, content) for name, content in files.items()} == {
        "Prices\nPlan | A | B | C\nExtras\nHelp | phone | phone | phone\n"
        "Fee | $5 | $5 (same cell) | $5 (same cell)\n"
        f"Terms | {rows[-1][1]} | (same cell) | (same cell)"
    }


def test_amounts_with_units_are_not_taken_for_a_header(reading):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Net"])
    for number in range(1, 200):
        book.active.append(["Box", number, number])
        for cell in book.active[number + 1]:
            cell.number_format = '0" kg"'
    last = reading("a.xlsx", book).passages[-1].text
    assert last.startswith("Item | Net\n") and "| 1 kg" not in last


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        (
            [
                ("Intro", 0, 0, 9),
                ("Left", 0, 2, 4),
                ("Right", 5, 2, 4),
                ("left text", 0, 4, 4),
                ("right text", 5, 4, 4),
                ("End", 0, 6, 9),
            ],
            "Intro\n\nLeft\n\nleft text\n\nRight\n\nright text\n\nEnd",
        ),
        (
            [("Seats", 0, 0, 2), ("10", 5, 0, 2), ("Price", 0, 2, 2), ("$40", 5, 2, 2)],
            "Seats | 10\nPrice | $40",
        ),
        ([("One", 0, 0.2, 2), ("Two", 3, 0, 2), ("Three", 6, 0.1, 2)], "One\n\nTwo\n\nThree"),
    ],
)
def test_slides_read_by_position_in_any_order_of_creation(text, boxes, expected):
    for seed in range(3):
        deck, slide = blank_slide()
        for words, *place in random.Random(seed).sample(boxes, len(boxes)):
            slide.shapes.add_textbox(*(int(n * 900_000) for n in (*place, 1))).text = words
        assert text("a.pptx", deck) == expected


def test_placeholders_groups_and_hidden_shapes(text):
    deck, slide = blank_slide(4)  # a comparison: the layout alone says where its boxes are
    for shape, words in zip(list(slide.placeholders), ["Title", "A", "a", "B", "b"], strict=True):
        shape.text = words
        slide.shapes._spTree.insert(2, shape._element)
    group = slide.shapes.add_group_shape()
    for words, top in (("second", 6_600_000), ("first", 6_400_000), ("hidden", 6_500_000)):
        box = group.shapes.add_textbox(0, top, 9_000_000, 90_000)
        box.text = words
    box._element.nvSpPr.cNvPr.set("hidden", "1")
    assert text("a.pptx", deck).split() == ["Title", "A", "a", "B", "b", "first", "second"]


def test_each_series_of_a_scatter_chart_keeps_its_own_x(text):
    deck, slide = blank_slide()
    data = XyChartData()
    data.add_series("A").add_data_point(1, 10)
    data.add_series("B").add_data_point(2, 20)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, data)
    assert text("a.pptx", deck) == "Category | A\n1 | 10\nCategory | B\n2 | 20"
