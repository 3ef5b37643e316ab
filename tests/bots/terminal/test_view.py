import io

from rich.console import Console

from bots.terminal.view import TerminalView
from graph.answer import Answer, Step
from tests.support.strategies import result_of


def view_on(folder, **options):
    out, err = io.StringIO(), io.StringIO()
    consoles = (Console(file=file, width=30, color_system=None, **options) for file in (out, err))
    return TerminalView(*consoles, folder), out, err


async def test_piped_output_is_prose_table_and_source_with_no_wrapping(tmp_path):
    view, out, err = view_on(tmp_path, force_terminal=False)
    text = "The best sale of the year so far was in the east."
    result = result_of("product_name region #amount", [("智能助手", "华东", "1800.00")])
    await view.answer(Answer(text=text, results=(result,), sources=("sales_data",)))
    assert out.getvalue() == (
        f"{text}\n\n"
        "| product_name | region |   amount |\n"
        "| ------------ | ------ | -------- |\n"
        "| 智能助手     | 华东   | 1,800.00 |\n\n"
        "Source: sales_data\n"
    )
    assert not err.getvalue() and not list(tmp_path.iterdir())


async def test_a_narrow_terminal_gets_records(tmp_path):
    view, out, _ = view_on(tmp_path, force_terminal=True)
    await view.answer(Answer(text="", results=(result_of("a b", [("x" * 20, "y" * 20)]),)))
    assert out.getvalue().split("\n")[:2] == ["a | " + "x" * 20, "b | " + "y" * 20]


async def test_text_is_never_markup_or_an_escape_sequence(tmp_path):
    view, out, err = view_on(tmp_path, force_terminal=True)
    text = "[red]a[/] [/b] :smile: \x1b]0;title\x07\x9b2J"
    await view.answer(Answer(text=text, results=(result_of("a", [(text,)]),), sources=(text,)))
    view.step(Step(node="tools", state="tool_call", tool=text, input=text, preview=text))
    for shown in (out.getvalue(), err.getvalue()):
        assert shown.count("[red]a[/] [/b] :smile:") == 3
        assert not set(shown) & set("\x1b\x07\x9b")


async def test_saves_the_chart_and_the_rows_that_do_not_fit(tmp_path):
    view, out, _ = view_on(tmp_path / "charts")
    result = result_of("../name #total", [(f"c{n}", 100 - n) for n in range(60)])
    await view.answer(Answer(text="Here.", results=(result,)))
    picture, rows = sorted((tmp_path / "charts").iterdir())
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert len(rows.read_text("utf-8-sig").splitlines()) == 61
    for expected in ("Showing 50 of 60 rows.", str(picture), str(rows)):
        assert expected in out.getvalue()


async def test_a_report_shows_each_table_under_its_title(tmp_path):
    view, out, _ = view_on(tmp_path, force_terminal=False)
    results = result_of("a #n", [("x", 1), ("y", 3), ("z", 2)]), result_of("#total", [(6,)])
    await view.answer(Answer(text="Up.", results=results, titles=("Each", "In all")))
    [picture] = tmp_path.iterdir()
    places = map(out.getvalue().index, ["Up.", "Each", "| y", str(picture), "In all", "| total"])
    assert (found := list(places)) == sorted(found)


async def test_a_folder_that_cannot_be_written_does_not_cost_the_answer(tmp_path):
    (tmp_path / "file").touch()
    view, out, err = view_on(tmp_path / "file")
    result = result_of("#n", [(n,) for n in range(60)])
    await view.answer(Answer(text="Here.", results=(result,), sources=("t",)))
    assert "Source: t" in out.getvalue()
    assert "Could not save result.csv" in err.getvalue()


def test_steps_go_to_standard_error(tmp_path):
    view, out, err = view_on(tmp_path)
    view.step(Step(node="agent", state="analyzing", seconds=1.234, tokens_in=1200, tokens_out=30))
    view.step(
        Step(
            node="tools", state="tool_call", tool="q", input="SELECT\n1", preview="no", failed=True
        )
    )
    assert not out.getvalue()
    assert err.getvalue().splitlines() == [
        "[analyzing] agent · 1.23 s · 1,200 tokens in, 30 out",
        "[tool_call] tools · q · failed · 0.00 s",
        "  > SELECT",
        "  > 1",
        "    no",
    ]


async def test_a_chart_that_the_rows_cannot_make_is_explained(tmp_path):
    view, out, _ = view_on(tmp_path, force_terminal=False)
    names = result_of("region", [("east",), ("west",)])
    await view.answer(Answer(text="Two.", results=(names,)))
    assert "no chart" not in out.getvalue()
    await view.answer(
        Answer(text="Two.", results=(result_of("region", names.rows, chart={"kind": "bar"}),))
    )
    assert "make no chart" in out.getvalue() and not list(tmp_path.iterdir())
