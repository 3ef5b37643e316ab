import pytest

from config.errors import SetupError
from docmind.evaluation.cases import read_cases
from docmind.evaluation.journal import Journal

LINE = '{"id": "a", "turns": [{"question": "多少\u2028？", "gold": "SELECT 1"}]}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_files_as_editors_save_them(tmp_path, encoding):
    (path := tmp_path / "cases").write_bytes(f"{LINE}\r\n\r\n".encode(encoding))
    [case] = read_cases(path)
    assert (case.turns[0].question, case.turns[0].gold) == ("多少\u2028？", ["SELECT 1"])


def test_one_message_names_every_bad_line(tmp_path):
    lines = [LINE, LINE, "{", "[]", LINE.replace("gold", "glod"), LINE.replace("SELECT 1", "")]
    (path := tmp_path / "cases").write_text("\n".join(lines), "utf-8")
    with pytest.raises(SetupError) as raised:
        read_cases(path)
    for cause in (
        'line 2: the id "a" is already on line 1',
        "line 3: not JSON",
        "line 4: should be a JSON object",
        'line 5: turn 1: "glod" is not a known key',
        'line 6: turn 1: "gold" is still empty',
    ):
        assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("content", "cause"), [(LINE, "other than"), ('{"format":99}', "newer DocMind")]
)
def test_results_are_not_added_to_another_kind_of_file(tmp_path, content, cause):
    (path := tmp_path / "cases").write_text(content, "utf-8")
    with pytest.raises(SetupError, match=f"{cause}.*--results"):
        Journal(path)
