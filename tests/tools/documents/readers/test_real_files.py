import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.shared import shared_path
from tools.documents.readers import VERSION, Unreadable, read

FOLDER = shared_path("data/documents")
CASES = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_text("utf-8").splitlines()]
REFUSED = {"password.pdf": "password", "simple.doc": r"old Word.*\.docx"}
PARTS = ("header", "footer", "footnotes")


def is_at(place, expected):
    for unit in ("page", "slide"):
        if unit in expected:
            return place == f"{unit} {expected[unit]}"
    if "part" in expected:
        return place == expected["part"] if expected["part"] in PARTS else place not in PARTS
    row = expected.get("row") or int(re.sub(r"\D", "", expected["cell"]))
    match = re.fullmatch(r"(?:sheet (.+), )?rows? (\d+)(?:-(\d+))?", place)
    return match[1] == expected.get("sheet") and int(match[2]) <= row <= int(match[3] or match[2])


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["file"] not in REFUSED], ids=lambda case: case["file"]
)
def test_each_phrase_is_found_at_its_place(case):
    if case.get("needs_ocr") and "ocr" not in VERSION:
        pytest.skip("needs the ocr extra")
    document = read(FOLDER / case["file"], max_bytes=10**7)
    assert document.warnings == []
    for expected in case["expected"]:
        phrase = "".join(expected["text"].split())
        places = [place for text, place in document.passages if phrase in "".join(text.split())]
        assert any(is_at(place, expected) for place in places), (expected, places)


@pytest.mark.parametrize(("name", "cause"), REFUSED.items())
def test_an_unreadable_file_gets_its_cause(name, cause):
    with pytest.raises(Unreadable, match=cause):
        read(FOLDER / name, max_bytes=10**7)


@pytest.mark.parametrize("name", ["multi_page.pdf", "footnotes.docx", "sheets_merged.xlsx"])
def test_half_a_file_is_called_damaged(reading, name):
    data = (FOLDER / name).read_bytes()
    with pytest.raises(Unreadable, match="damaged"):
        reading(name, data[: len(data) // 2])


def test_threads_read_what_one_thread_does():
    paths = [FOLDER / name for name in ("multi_page.pdf", "multicolumn.pdf", "word_tables.docx")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda path: read(path, max_bytes=10**7), paths * 2))
    assert together == [read(path, max_bytes=10**7) for path in paths] * 2
