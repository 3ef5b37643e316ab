import csv
import hashlib
import io
import zipfile

import pytest
from hypothesis import given

from bots.rendering.tables.csv_file import csv_file
from tests.support.strategies import quick, result_of, results


def read(content):
    assert content.startswith(b"\xef\xbb\xbf")
    limit = csv.field_size_limit(10**8)
    try:
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    finally:
        csv.field_size_limit(limit)


@pytest.mark.parametrize(
    "cell", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "-Infinity", "-1\n=2"]
)
def test_formulas_are_neutralised(cell):
    assert read(csv_file(result_of("=name", [(cell,)])).content) == [["'=name"], [f"'{cell}"]]


@pytest.mark.parametrize("cell", ["-5", "-1800.00", "-1.5e-07", "-$1,200.00", "华东", "a=b"])
def test_negative_numbers_and_plain_text_are_untouched(cell):
    assert read(csv_file(result_of("n", [(cell,)])).content)[1] == [cell]


def test_a_large_file_is_zipped_and_a_cut_is_named():
    rows = [[hashlib.md5(bytes(n)).hexdigest() + " " * 100] for n in range(1000)]
    result = result_of("hash", rows)

    whole = csv_file(result, max_bytes=50_000)
    assert whole.name == "result.zip"
    assert read(zipfile.ZipFile(io.BytesIO(whole.content)).read("result.csv"))[1:] == rows

    part = csv_file(result, max_bytes=5000)
    archive = zipfile.ZipFile(io.BytesIO(part.content))
    kept = read(archive.read(archive.namelist()[0]))[1:]
    assert 4900 < len(part.content) <= 5000 and kept == rows[: len(kept)]
    assert part.name == f"result-first-{len(kept)}-of-1000-rows.zip"

    with pytest.raises(ValueError, match="no room"):
        csv_file(result, max_bytes=10)


@quick()
@given(results())
def test_any_result_round_trips(result):
    real = [[column.name for column in result.columns], *result.rows]
    for line, row in zip(read(csv_file(result).content), real, strict=True):
        for written, cell in zip(line, row, strict=True):
            assert written in (cell or "", f"'{cell}")
            assert not written.lstrip().startswith(("=", "+", "@"))
