import hashlib
import textwrap

import pytest

from tests.tools.documents.readers.pdf.pdf_files import FONT, at, pdf, stream
from tools.documents.readers import ReaderProcess, ReadLimits, Unreadable
from tools.documents.readers.pdf import ocr

PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
LEFT = "The first column starts here and runs on over several lines of the page " * 3 + "to end."
RIGHT = "Then comes the second column with other words that also fill some lines " * 3 + "as well."


def rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    out, j = [], 0
    for i, byte in enumerate(data, 1):
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 600 0", "-1 0 0 -1 600 800"])
def test_columns_read_in_order_however_written_and_turned(reading, across, rotate, turn):
    lines = [
        (x, number, line)
        for x, text in ((40, LEFT), (300, RIGHT))
        for number, line in enumerate(textwrap.wrap(text, 38))
    ]
    if across:
        lines.sort(key=lambda line: line[1])
    content = f"{turn} cm " + "".join(at(*line) for line in lines)
    [(text, place)] = reading("a.pdf", pdf(content, page=f"/Rotate {rotate}")).passages
    assert (text.split(), place) == (f"{LEFT} {RIGHT}".split(), "page 1")


def test_a_long_table_keeps_its_header(reading):
    rows = [("Product", "Region", "Total")]
    rows += [(f"Product number {n}", "East China", f"{n},000") for n in range(45)]
    content = "".join(
        at(40 + 150 * c, r, t) for r, row in enumerate(rows) for c, t in enumerate(row)
    )
    texts = [text.splitlines() for text, _ in reading("a.pdf", pdf(content)).passages]
    assert len(texts) > 1 and all(lines[0] == "Product\tRegion\tTotal" for lines in texts)
    assert [line for lines in texts for line in lines[1:]] == list(map("\t".join, rows[1:]))


def test_a_header_follows_its_table_to_the_next_page_and_no_further(reading):
    def row(line, name, value, x=300):
        return at(40, line, name) + at(x, line, value)

    first = row(0, "Item", "Total") + row(1, "Cash", "5") + at(40, 2, "Loans to other banks")
    first += at(40, 3, "Deposits with other banks") + row(4, "Stock", "7")
    passages = reading("a.pdf", pdf(first, row(0, "Land", "9"), row(0, "Other", "1", 200))).passages
    assert [text for text, _ in passages] == [
        "Item\tTotal\nCash\t5\nLoans to other banks\nDeposits with other banks\nStock\t7",
        "Item\tTotal\nLand\t9",
        "Other\t1",
    ]


def test_words_broken_at_a_line_end_are_mended(reading):
    lines = ["A part-time job has reim-", "bursement, as any part-", "time job has."]
    content = "".join(at(40, number, line) for number, line in enumerate(lines))
    text = "A part-time job has reimbursement, as any part-time job has."
    assert reading("a.pdf", pdf(content)).passages == [(text, "page 1")]


def test_scanned_pages_are_named(reading, monkeypatch):
    monkeypatch.setattr(ocr, "installed", lambda: False)
    document = reading(
        "a.pdf", pdf(at(40, 0, "Cover"), PICTURE, PICTURE + "\n" + at(9, 0, "3"), "")
    )
    assert document.passages[0] == ("Cover", "page 1")
    assert "pages 2-3 was not read" in document.warnings[0]
    for scan in (PICTURE, PICTURE + "\n" + at(9, 0, "Scanned with an app")):
        with pytest.raises(Unreadable, match=r"scan.*docmind\[ocr\]"):
            reading("a.pdf", pdf(scan))


def test_a_filled_in_form(reading):
    field = "<< /Subtype /Widget /FT /Tx /T (n) /F 4 /Rect [99 585 199 605] /AP << /N 4 0 R >> >>"
    look = stream("BT /F 10 Tf 0 5 Td (Amber) Tj ET", f"/Subtype /Form /BBox [0 0 100 20] {FONT}")
    form = {"page": "/Annots [3 0 R]", "catalog": "/AcroForm << /Fields [3 0 R] >>"}
    [(text, _)] = reading("a.pdf", pdf(at(40, 0, "Name"), extra=[field, look], **form)).passages
    assert text.split() == ["Name", "Amber"]


def test_a_file_with_only_an_owner_password_opens(reading):
    padding = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
    owner, rights = b"o" * 32, -64
    key = hashlib.md5(padding + owner + rights.to_bytes(4, "little", signed=True) + b"id").digest()
    content_key = hashlib.md5(key[:5] + b"\5\0\0\0\0").digest()[:10]
    user = rc4(key[:5], padding)
    lock = f"<< /Filter /Standard /V 1 /R 2 /P {rights} /O <{owner.hex()}> /U <{user.hex()}> >>"
    content = rc4(content_key, at(40, 0, "No copying").encode()).decode("latin-1")
    data = pdf(content, extra=[lock], trailer="/Encrypt 3 0 R /ID [(id) (id)]")
    assert reading("a.pdf", data).passages == [("No copying", "page 1")]


def endless():
    """Forms that each draw the next one ten times."""
    entries = "/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /X {} 0 R >> >>"
    forms = [stream("/X Do " * 10, entries.format(n + 1)) for n in range(3, 12)]
    data = pdf("/X Do", extra=[*forms, stream("", entries.format(1))])
    return data.replace(b"<< /Font << /F", b"<< /XObject << /X 3 0 R >> /Font << /F")


@pytest.mark.parametrize(
    ("limits", "cause"),
    [(ReadLimits(seconds=1), "took over"), (ReadLimits(memory_bytes=2 * 10**8), "memory")],
)
def test_a_page_that_never_ends_costs_only_its_file(monkeypatch, limits, cause):
    monkeypatch.setattr(ocr, "installed", lambda: False)
    with ReaderProcess(limits) as process:
        with pytest.raises(Unreadable, match=cause):
            process.parse(endless(), "a.pdf", 10**6)
        assert process.parse(b"Next.", "a.txt", 10**6).passages == [("Next.", "line 1")]
