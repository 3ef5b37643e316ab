import re
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.documents.readers import ReaderProcess, ReadLimits, Unreadable, read, supported

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@pytest.fixture(scope="module")
def reading():
    """One child process reads all of this module's files, as it does a folder's."""
    with ReaderProcess() as process:

        def run(name, content, max_bytes=10_000_000):
            data = content.encode() if isinstance(content, str) else content
            return process.parse(data, name, max_bytes)

        yield run


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            ("区域,金额\n华东,5000", e)
            for e in ("utf-8-sig", "gbk", "utf-16", "utf-16-be", "utf-32")
        ),
        ("name,sex\nLi,男", "gbk"),
        ("A区的销售额", "gbk"),
        ("姓名：王𠀀，张喆，销售部门", "gb18030"),
        ("區域,銷售金額\n臺北,5000", "big5"),
        ("區域,銷售金額\n臺北,5000", "gbk"),
        ("員工每年有十天帶薪年假", "big5"),
        ("Region,Total\nEast,5", "utf-16-le"),
        ("Müller, Größe, Ärger", "cp1252"),
        ("It’s “free” – 5 € at the café", "cp1252"),
        ("Crème brûlée à l’été", "cp1252"),
        ("£5 or 20°C", "cp1252"),
    ],
)
def test_encodings(reading, text, encoding):
    document = reading("a.TXT", text.encode(encoding))
    assert (document.passages[0].text, document.warnings) == (text, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Каждый сотрудник имеет право на ежегодный оплачиваемый отпуск. " * 3, "cp1251"),
        ("従業員は毎年十日間の有給休暇を取ることができます。" * 3, "shift_jis"),
        ("모든 직원은 매년 열흘의 유급 휴가를 사용할 수 있습니다. " * 3, "euc_kr"),
    ],
)
def test_other_encodings(reading, text, encoding):
    document = reading("a.txt", text.encode(encoding))
    assert document.passages[0].text == text.strip()


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("华东,5", ("华东,5\n" * 40 + "华南,6").encode("gbk")),
        ("带薪年假", "员工每年有十天带薪年假".encode("utf-16-le")),
        ("PROMOÇÃO", "PROMOÇÃO".encode("cp1252")),
        ("带薪年假", "员工每年有十天带薪年假".encode() + b"\xff"),
    ],
)
def test_an_unclear_encoding_is_read_right_or_gets_a_warning(reading, text, data):
    document = reading("a.txt", data)
    assert text in document.passages[0].text or "as UTF-8" in document.warnings[0]


def test_a_late_accent_decides_the_encoding(reading):
    assert (
        reading("a.txt", "Plain words.\n" * 20_000 + "Café 华东")
        .passages[-1]
        .text.endswith("Café 华东")
    )


def test_what_looks_the_same_reads_the_same(reading):
    text = "\x1b[32mCafe\u0301\x1b[0m\xa0re\xadfu\u200bnd"
    assert reading("a.txt", text).passages[0].text == "Caf\xe9 refund"


@pytest.mark.parametrize(
    "text",
    [
        'name,price\r\nTea,"1,5"\r\nMug,"2,5"',
        "name;price\rTea;1,5\rMug;2,5\r",
        "name\tprice\nTea\t1,5\nMug\t2,5\n\n\t\n",
        "sep=:\nname:price\nTea:1,5\nMug:2,5",
        'name, price,,\nTea, "1,5",,\nMug, "2,5",,',
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "export.xls"])
def test_delimiters(reading, name, text):
    assert reading(name, text).passages == [("name | price\nTea | 1,5\nMug | 2,5", "rows 1-3")]


def test_chunks_repeat_title_and_header_and_know_their_rows(reading):
    rows = "".join(f'item {n};"two\nlines";{n}\n' for n in range(5, 205))
    passages = reading("a.csv", f"Stock, by item\nDate;May\n\nitem;note;count;bin\n{rows}").passages
    assert len(passages) > 3
    seen = []
    for text, place in passages:
        head, body = text.split("item | note | count | bin\n")
        assert head == "Stock, by item\nDate May\n" and len(text) <= 1000
        numbers = [int(line.split(" | ")[2]) for line in body.splitlines()]
        assert place == f"rows {numbers[0] if seen else 1}-{numbers[-1]}"
        seen += numbers
    assert seen == list(range(5, 205))


def test_a_gap_starts_a_table_only_before_a_header(reading):
    text = "region,total\nEast,5\n\nWest,6\nNorth,7\n\nStaff\nname,age\nLi,30\n"
    assert reading("a.csv", text).passages == [
        ("region | total\nEast | 5\nWest | 6\nNorth | 7", "rows 1-5"),
        ("Staff\nname | age\nLi | 30", "rows 7-9"),
    ]


def test_a_stray_quote_swallows_nothing(reading):
    [(text, place)] = reading("a.csv", 'a,b\n"open,1\nnext,2\n').passages
    assert text.endswith("next | 2") and place == "rows 1-3"


def test_a_very_wide_table_labels_its_values(reading):
    lines = (",".join(f"{word}{n}" for n in range(300)) for word in ("column", "value"))
    passages = reading("a.csv", "\n".join(lines)).passages
    assert [place for text, place in passages if "column250: value250" in text] == ["row 2"]


@seeded
@given(st.lists(st.lists(st.sampled_from([0, 0, 1, 1, 2, 30, 300]), max_size=6), max_size=20))
def test_no_cell_is_lost_or_misplaced(reading, lengths):
    grid = [
        [(f"r{r}c{c}x " + "word " * n if n > 1 else f"{r}.{c}001") if n else "" for c, n in cells]
        for r, cells in enumerate(map(enumerate, [*lengths, [1, 1]]), 1)
    ]
    passages = reading("a.csv", "sep=,\n" + "\n".join(map(",".join, grid))).passages
    assert max(len(text) for text, _ in passages) <= 1000
    spans = [(text, [int(n) for n in place.split()[1].split("-")]) for text, place in passages]
    for number, row in enumerate(grid, 1):
        for cell in filter(None, row):
            assert any(cell.split()[0] in text and at[0] <= number <= at[-1] for text, at in spans)


@seeded
@given(
    st.lists(st.tuples(st.integers(1, 900), st.sampled_from(["", " ", ". ", "。"])), max_size=4),
    st.sampled_from("a文"),
)
def test_no_phrase_is_lost_at_a_cut(reading, shapes, letter):
    paragraphs = [
        "".join(f"{letter * 3}{at}-{n}{gap}" for n in range(count)).strip()
        for at, (count, gap) in enumerate([*shapes, (1, "")])
    ]
    texts = [text for text, _ in reading("a.txt", "\n\n".join(paragraphs)).passages]
    assert all(len(text) + 1.5 * text.count("文") <= 1000 for text in texts)
    for paragraph in paragraphs:
        step = len(paragraph) if len(paragraph) <= 400 else 48
        for at in range(0, len(paragraph) - step + 1, 7):
            assert any(paragraph[at : at + step].strip() in text for text in texts)


def test_a_full_paragraph_stays_whole_and_is_placed_by_line(reading):
    paragraph = ("Ten chars. " * 90).strip()
    assert reading("a.txt", f"Short.\nVery short one.\n\n{paragraph}\n\n{'文' * 400}").passages == [
        ("Short.\nVery short one.", "lines 1-2"),
        (paragraph, "line 4"),
        ("文" * 400, "line 6"),
    ]


def test_markdown(reading):
    text = (
        "---\nowner: HR\n---\n# Book\n## Leave\nTake **ten** days in <region>.\n\n"
        "```\n# no heading\n```\n\nPay\n---\n| Grade | Pay |\n|--|--|\n| A | 5 |\n"
        "\n# Steps\n3. Ask\n4. Wait\n"
    )
    assert reading("a.md", text).passages == [
        ("owner: HR", "body"),
        ("Leave\nBook\n\nTake ten days in <region>.\n\n# no heading", "Book > Leave"),
        ("Pay\nGrade | Pay\nA | 5", "Book > Pay"),
        ("Steps\n3. Ask\n4. Wait", "Steps"),
    ]


@pytest.mark.parametrize(
    "middle",
    [
        *(f"Run deploy <{name}> first." for name in ("script", "STYLE", "title", "select")),
        "<template>",
        "".join(f"{'  ' * depth}- step\n" for depth in range(12)) + " " * 24 + "- last",
    ],
)
def test_no_markdown_swallows_the_rest_of_its_file(reading, middle):
    *_, before, after = reading("a.md", f"<nav>x</nav>\n\n# A\n\n{middle}\n\n# B\n\nEnd.").passages
    assert before.text.endswith(middle.rpartition("- ")[2]) and after == ("B\nEnd.", "B")


@pytest.mark.parametrize("name", ["a.html", "export.xls", "export.doc"])
def test_html(reading, name):
    page = """<html><meta charset="gb2312"><style>p {}</style><script>alert(1)</script>
    <h1>目标</h1><p hidden>no</p><!-- no --><table><caption>一季度</caption>
    <tr><th>区域<th>月<th>额<tr><td rowspan=2>华<b>东</b><td>1<td>5&amp;6
    <tr><td colspan=2>停</table>
    </html><p>结束"""
    assert reading(name, page.encode("gbk")).passages == [
        ("目标\n一季度\n区域 | 月 | 额\n华东 | 1 | 5&6\n华东 | 停 | 停", "目标"),
        ("目标\n结束", "目标"),
    ]


def test_struck_prices_and_rows_in_a_form(reading):
    page = b"<table><tr><th>a<th>b</tr><form><tbody><tr><td>x<td><del>90</del>80</table>"
    assert reading("a.html", page).passages == [("a | b\nx | ~~90~~ 80", "body")]


def test_a_declared_charset_is_used_and_unclosed_tags_are_borne(reading):
    page = '<meta charset="koi8-r">' + "<font>" * 1200 + "Да"
    assert reading("a.htm", page.encode("koi8-r")).passages == [("Да", "body")]


def test_long_markdown_reads_as_short_markdown_does(reading):
    filler = "some more words " * 12
    text = "See [the rule][r].\n\n# Steps\n" + "".join(
        f"1. step{n} {filler}\n" for n in range(1, 1200)
    )
    text += "\n# Prices\n| Item | Price |\n|-|-|\n" + f"| {filler} | 5 |\n" * 1200
    text += "\n<div hidden>\n\n" + f"secret {filler}\n\n" * 1200 + "</div>\n\n"
    text += "# Code\n```\n" + f"# comment {filler}\n\n" * 1200 + "```\n[r]: /rule\n"
    passages = reading("a.md", text).passages
    whole = "\n".join(text for text, _ in passages)
    assert passages[0].text == "See the rule." and "secret" not in whole
    assert {place for _, place in passages} == {"body", "Steps", "Prices", "Code"}
    steps = re.findall(r"(\d+)\. step(\d+)", whole)
    assert set(steps) == {(str(n), str(n)) for n in range(1, 1200)}
    assert whole.count("| 5") == whole.count("# comment") == 1200
    assert all("Item | Price" in text for text, place in passages if place == "Prices")


def test_markdown_is_read_in_little_memory():
    table = b"| a | b | c |\n|-|-|-|\n" + b"| 1 | 2 | 3 |\n" * 20_000
    with ReaderProcess(ReadLimits(memory_bytes=150 * 10**6)) as process:
        passages = process.parse(table, "a.md", 10**7).passages
    assert sum(text.count("1 | 2 | 3") for text, _ in passages) == 20_000


def test_every_format_has_a_time_limit():
    with (
        ReaderProcess(ReadLimits(0.01, 0)) as process,
        pytest.raises(Unreadable, match="took over"),
    ):
        process.parse(b"a,b\n" * 500_000, "a.csv", 10**7)


def test_supported():
    assert all(map(supported, ["a.PDF", "dir/b.Xlsx", "old.doc", "old.ppt", "手册.md"]))
    assert not any(map(supported, ["~$a.docx", "dir/._a.pdf", "a.png", "a.zip", "README"]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"", "empty"),
        ("a.txt", b"x" * 2001, "size limit of 2,000 bytes"),
        ("a.txt", bytes(range(256)) * 4, "not text"),
        ("a.html", "<script>x</script>", "no text"),
        ("a.pdf", "<html>Sign in</html>", "not a .pdf"),
        ("a.doc", r"{\rtf1 x}", "Rich Text"),
        ("a.xls", '<?xml version="1.0"?><Workbook>', "XML Spreadsheet"),
        ("a.png", "x", "not supported"),
    ],
)
def test_causes(reading, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        reading(name, content, max_bytes=2000)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(Unreadable, match="cannot be opened"):
        read(tmp_path / "gone.txt", max_bytes=10)
    with pytest.raises(Unreadable, match="not a regular file"):
        read(tmp_path, name="a.txt", max_bytes=10)


def test_the_sample_documents_are_read():
    documents = [
        read(path, max_bytes=10**6) for path in files("docmind.sample").glob("documents/*")
    ]
    assert not any(document.warnings for document in documents)
    assert any("华东 (East China) | 5,000" in text for d in documents for text, _ in d.passages)


@pytest.mark.parametrize(
    "text", ["é", "5 €", "中", "£5", "a+AGE-b", "~{<:Ky2;S{#,~}", "# coding: latin-1\né"]
)
def test_short_utf8_is_never_taken_for_another_encoding(reading, text):
    document = reading("a.txt", text)
    assert ([passage.text for passage in document.passages], document.warnings) == ([text], [])
