"""A PDF gives no number or statement that its page does not show."""

import random

import pytest

from tests.support.stored import DATA
from tests.tools.documents.readers.pdf.pdf_files import FONT, at, pdf, stream
from tools.documents.readers import ReaderProcess

TURNS = ["1 0 0 1 0 0 cm ", "0 1 -1 0 600 0 cm ", "0.5 0 0 0.5 20 20 cm "]
PRICE = at(40, 0, "Now 40 55 euros")  # "40" is from x = 64 to 76, on the baseline y = 590


@pytest.fixture(scope="module")
def text_of():
    with ReaderProcess() as process:
        yield lambda data: "\n".join(p.text for p in process.parse(data, "a.pdf", 10**7).passages)


def line(*parts):
    """Each part is text, or its text, size and rise."""
    parts = [(part, 10, 0) if isinstance(part, str) else part for part in parts]
    shown = " ".join(f"/F {size} Tf {rise} Ts ({text}) Tj" for text, size, rise in parts)
    return f"BT 40 590 Td {shown} ET\n"


def put(x, y, text, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def test_the_samples(text_of):
    raised, table = (DATA / "faults" / f"pdf_{name}.pdf" for name in ("raised", "empty_cell"))
    assert text_of(raised.read_bytes()) == "The travel limit is $500^1 a trip."
    assert text_of(table.read_bytes()).endswith("Rent\t300.00\t\t200.00\nRefund\t\t75.00\t275.00")


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(
    ("content", "text"),
    [
        (line("About 10", ("2", 7, 4), " units"), "About 10^2 units"),
        (line("About 10", ("-3", 7, 4), " units"), "About 10^-3 units"),
        (line("About 10", ("2", 10, 4), " units"), "About 10^2 units"),
        (line("It is $500.", ("12", 6, 3)), "It is $500.^12"),
        (line(("1", 7, 4), "500 units"), "^1 500 units"),
        (line("Binary 101", ("2", 7, -1), " and CO", ("2", 7, -1)), "Binary 101_2 and CO2"),
        (line("The 1", ("st", 7, 4), " day"), "The 1st day"),
        (line("Add 2", ("1", 6, 3), "/", ("4", 6, -1), " cups"), "Add 2 1/4 cups"),
        (line("Only $19", ("99", 6, 0)), "Only $19 99"),
        (
            put(40, 590, "Add 1") + put(71, 594, "3", 7) + "71 592.5 m 75.2 592.5 l S "
            + put(71, 586, "4", 7) + put(80, 590, "cups"),
            "Add 1 3/4 cups",
        ),
        (
            put(40, 590, "Rate =") + put(83, 597, "3") + "80 592.5 12 0.4 re f "
            + put(80, 583, "20") + put(97, 590, "a day"),
            "Rate = 3/20 a day",
        ),
        (put(40, 597, "100") + "40 594 m 58 594 l S " + put(40, 583, "300"), "100\n300"),
        (PRICE + "64 593 m 76 593 l S", "Now ~~40~~ 55 euros"),
        ("64 592.5 12 0.6 re f " + PRICE, "Now ~~40~~ 55 euros"),
        (PRICE + "64 590 m 76 597 l S", "Now ~~40~~ 55 euros"),
        (PRICE + "10 593 m 300 593 l S", "~~Now 40 55 euros~~"),
        (at(40, 0, "Now 4055") + "64 593 m 76 593 l S", "Now ~~40~~ 55"),
        (PRICE + "64 588.5 m 76 588.5 l S", "Now 40 55 euros"),  # an underline
        ("64 588 12 10 re f " + PRICE, "Now 40 55 euros"),  # a highlight
        ("10 593 m 300 593 l S " + PRICE, "Now 40 55 euros"),  # a chart's grid line
    ],
)  # fmt: skip
def test_raised_stacked_and_struck_text(text_of, turn, content, text):
    assert text_of(pdf(turn + content)) == text


def test_digits_at_an_angle_stay_one_number(text_of):
    content = at(40, 0, "A line of level text") + "BT /F 10 Tf .7 .7 -.7 .7 99 99 Tm (2026) Tj ET"
    assert text_of(pdf(content)).endswith("2026")


@pytest.mark.parametrize("where", ["", "/QuadPoints [64 599 76 599 64 587 76 587]"])
def test_a_strike_out_annotation(text_of, where):
    rect = "40 587 200 599" if where else "64 587 76 599"
    note = f"<< /Subtype /StrikeOut /Rect [{rect}] {where} >>"
    assert text_of(pdf(PRICE, page="/Annots [3 0 R]", extra=[note])) == "Now ~~40~~ 55 euros"


@pytest.mark.parametrize(
    ("font", "codes", "shown"),
    [
        (
            "/TrueType /BaseFont /ABCDEF+Wingdings /Encoding /WinAnsiEncoding",
            ("\\250", "\\376"),
            "☐☑",
        ),
        ("/TrueType /BaseFont /Wingdings", ("\\250", "x"), "☐☒"),
        ("/TrueType /BaseFont /Wingdings2", ("\\243", "R"), "☐☑"),
        ("/Type1 /BaseFont /ZapfDingbats", ("o", "4"), "☐✔"),
        ("/Type1 /BaseFont /Symbol", ("\\243", "m"), "≤μ"),
    ],
)
def test_symbol_fonts(text_of, font, codes, shown):
    content = "".join(
        f"BT /S 10 Tf {x} 590 Td ({code}) Tj ET " + put(x + 12, 590, word)
        for x, code, word in zip((40, 76), codes, ("Yes", "No"), strict=True)
    )
    widths = f"/FirstChar 0 /LastChar 255 /Widths [{'800 ' * 256}]"
    data = pdf(content).replace(b"<< /F <<", f"<< /S << /Subtype {font} {widths} >> /F <<".encode())
    assert text_of(data).replace("µ", "μ").split() == [shown[0], "Yes", shown[1], "No"]


@pytest.mark.parametrize("kind", ["", "/Ff 32768"])
def test_check_boxes_and_radio_buttons(text_of, kind):
    def widget(x, state):
        look = "/AP << /N << /Yes 6 0 R >> >>"
        rect = f"/Rect [{x} 588 {x + 10} 598]"
        return f"<< /Subtype /Widget /Parent 5 0 R /F 4 {rect} /AS /{state} {look} >>"

    field = f"<< /FT /Btn {kind} /T (agree) /V /Yes /Kids [3 0 R 4 0 R] >>"
    tick = stream("BT /F 10 Tf 1 1 Td (4) Tj ET", f"/Subtype /Form /BBox [0 0 10 10] {FONT}")
    data = pdf(
        put(54, 590, "Yes") + put(114, 590, "No") + at(40, 2, "Signed"),
        page="/Annots [3 0 R 4 0 R]",
        catalog="/AcroForm << /Fields [5 0 R] >>",
        extra=[widget(40, "Off"), widget(100, "Yes"), field, tick],
    )
    assert text_of(data).split() == ["☐", "Yes", "☑", "No", "Signed"]


def table(rows, aligns, header_aligns=None, first=0):
    """Columns 100 wide. An alignment is 0 for left, 0.5 for centre and 1 for right."""
    return "".join(
        at(40 + 110 * c + align * (90 - 6 * len(cell)), first + r, cell)
        for r, row in enumerate(rows)
        for c, (cell, align) in enumerate(
            zip(row, (r == 0 and header_aligns) or aligns, strict=True)
        )
        if cell
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_value_stays_under_its_column(text_of, seed):
    pick = random.Random(seed)
    rows = [["Entry", "Debit", "Credit", "Balance"]]
    while len(rows) < 12:
        row = ["Rent", *(f"{pick.randrange(10 ** pick.randint(1, 6))}.00" for _ in range(3))]
        if any(row := [cell if pick.random() < 0.65 else "" for cell in row]):
            rows.append(row)
    aligns = [pick.choice([0, 0.5, 1]) for _ in range(4)]
    pages = table(rows[:7], aligns), table(rows[7:], aligns)
    lines = text_of(pdf(*pages)).splitlines()
    expected = ["\t".join(row).rstrip() for row in rows]
    assert [each for each in lines if each != expected[0]] == expected[1:]


@pytest.mark.parametrize("header", [0, 0.5])
def test_headers_that_are_aligned_otherwise_than_their_numbers(text_of, header):
    rows = [("Entry", "Debit", "Credit", "Balance"), ("Rent", "3.00", "", "2.00")]
    rows += [("Refund", "", "7.00", "9.00")]
    content = table(rows, [0, 1, 1, 1], [0, header, header, header])
    assert text_of(pdf(content)).splitlines() == ["\t".join(row) for row in rows]


def test_a_border_parts_cells_that_nearly_touch(text_of):
    content = at(40, 0, "75.00") + "72 586 m 72 600 l S " + at(75, 0, "120.00")
    assert text_of(pdf(content)) == "75.00\t120.00"


def test_borders_decide_the_column_where_alignment_cannot(text_of):
    rows = [("Entry", "Debit", "Credit", "Balance"), ("Rent", "3.00", "", "2.00")]
    borders = "".join(f"{x} 570 m {x} 602 l S " for x in range(30, 500, 110))
    content = table(rows, [0, 1, 1, 1], [0, 0, 0, 0]) + borders
    assert text_of(pdf(content)).splitlines() == ["\t".join(row) for row in rows]


def test_struck_text_stays_marked_where_it_is_cut():
    words = "The old fee was 40 euros. It held for every kind of account that"
    content = "".join(at(40, n, words) + f"40 {593 - 12 * n} 384 .5 re f " for n in range(40))
    with ReaderProcess() as process:
        passages = process.parse(pdf(content), "a.pdf", 10**6).passages
    assert len(passages) > 1
    assert not any("".join(text.split("~~")[::2]).strip() for text, _ in passages)
