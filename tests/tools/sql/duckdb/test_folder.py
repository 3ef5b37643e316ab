"""A folder of data files as a database."""

import asyncio

import pytest

from config.access import Rights
from tools.sql.duckdb.folder.engine import FolderEngine
from tools.sql.errors import DatabaseUnavailable, QueryFailed

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "hr").mkdir()
    (tmp_path / "hr" / "People.csv").write_text("name,Salary\nAnn,$987\nBob,$13\nTotal,$1000\n")
    (tmp_path / "deals.csv").write_text("name,amount\nAnn,1\n")
    return tmp_path


async def rows(source, sql):
    return (await source.execute(await source.validate(sql))).rows


async def test_files_that_change_appear_or_go_are_noticed(duck, folder):
    engine = FolderEngine(duck, folder)
    source = engine.source(Rights())
    schema = await source.schema()
    assert list(schema.by_source) == ["deals", "hr_people"]
    assert await source.schema(max_age=0) is schema

    (folder / "deals.csv").write_text("name,amount\nAnn,2\n")
    assert await rows(source, "SELECT amount FROM deals") == (("2",),)
    (folder / "hr" / "People.csv").unlink()
    (folder / "deals.tsv").write_text("a\n1\n")
    (folder / "broken.xlsx").write_text("no workbook")
    (folder / "~$broken.xlsx").write_text("Excel's lock")
    assert list((await source.schema(max_age=0)).by_source) == ["deals_csv", "deals_tsv"]
    [problem] = [file.problem for file in await engine.files() if file.problem]
    assert problem.startswith("broken.xlsx is damaged")


async def test_workers_share_one_conversion(duck, folder):
    sources = [FolderEngine(duck, folder).source(Rights()) for _ in range(3)]
    first, *others = await asyncio.gather(*(source.tables() for source in sources))
    assert others == [first, first]


async def test_hidden_columns_cannot_be_reached(duck, folder):
    rights = Rights(tables=("public.hr_*",), hidden_columns=("main.hr_people.salary",))
    engine = FolderEngine(duck, folder)
    assert await rows(engine.source(Rights()), "SELECT max(salary) FROM hr_people") == (("987",),)
    source = engine.source(rights)
    for sql in ("FROM hr_people", "SELECT COLUMNS('.*') FROM public.hr_people"):
        assert await rows(source, sql) == (("Ann",), ("Bob",))
    assert await rows(source, "SELECT to_json(p) FROM hr_people p LIMIT 1") == (
        ('{"name":"Ann"}',),
    )
    for sql in ("SELECT salar FROM hr_people", "SELECT #2 FROM hr_people", "FROM deal"):
        with pytest.raises(QueryFailed) as caught:
            await rows(source, sql)
        assert "salary" not in str(caught.value).lower() and "deals" not in str(caught.value)
    [table] = (await source.tables()).values()
    assert [(note.kind, note.example) for note in table.notes] == [("total_rows", None)]
    assert await source.rule_problems() == []


async def test_a_rule_outlives_a_renaming_and_a_typo_withholds_the_table(duck, folder):
    (folder / "deals.tsv").write_text("name\tamount\tamount\nAnn\t1\t2\n")
    rights = Rights(hidden_columns=("deals.amount", "hr_people.salery", "*.ssn"))
    source = FolderEngine(duck, folder).source(rights)
    outlines = [table.outline() for table in (await source.schema()).tables]
    assert outlines == ["deals_csv (name)", "deals_tsv (name)"]
    withheld, unmatched = await source.rule_problems()
    assert "salery" in withheld and "ssn" in unmatched


async def test_a_missing_folder_is_unavailable(duck, tmp_path):
    source = FolderEngine(duck, tmp_path / "gone").source(Rights())
    for attempt in (source.ping(), source.schema()):
        with pytest.raises(DatabaseUnavailable, match="Check its path"):
            await attempt
