"""The manual, checked against the code."""

import re
import tomllib
from pathlib import Path

import typer

from config.access import Access, Profile
from config.file import ConfigFile
from config.load import VARIABLES, load_settings
from docmind.cli import app
from graph.phases import TRANSITIONS
from tests.support.service import asking

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


async def test_the_diagram_is_the_compiled_graph(env):
    async with asking(env) as ask:
        drawn = ask.agent.graph.get_graph().draw_mermaid(with_styles=False)
    assert f"```mermaid\n{drawn}```" in page("architecture"), drawn


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`((?:\w+/)+\w+\.py)`", page("architecture"))
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_the_transitions_are_the_tables():
    for state, allowed in TRANSITIONS.items():
        listed = ", ".join(f"`{each}`" for each in sorted(allowed))
        assert f"| `{state}` | {listed} |" in page("architecture")


def test_every_variable_is_listed_and_no_other():
    first_cells = "".join(re.findall(r"^\| (`[A-Z].*?) \|", page("settings"), re.M))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(VARIABLES)


def test_the_examples_load(tmp_path):
    example = (ROOT / ".env.example").read_text("utf-8")
    (tmp_path / ".env").write_text(example, "utf-8")
    (tmp_path / "docmind.toml").write_text(
        re.search("```toml\n(.*?)```", page("settings"), re.S)[1], "utf-8"
    )
    settings = load_settings(environ={}, folder=tmp_path)
    assert settings.file.model_fields_set == set(ConfigFile.model_fields)
    assert set(re.findall(r"^#? ?(\w+)=", example, re.M)) <= set(VARIABLES)


def test_the_access_example_has_every_key():
    file = ConfigFile(**tomllib.loads(re.search("```toml\n(.*?)```", page("access"), re.S)[1]))
    assert file.access.model_fields_set == set(Access.model_fields)
    assert [key for key in Profile.model_fields if f"`{key}`" not in page("access")] == []


def test_every_command_and_flag_is_listed():
    def commands(group, path):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from commands(command, f"{path}{name} ")
            else:
                yield path + name, command

    for name, command in commands(typer.main.get_command(app), ""):
        row = re.search(rf"^\| `{name}\b.*", page("settings"), re.M)
        assert row, name
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("--")]
        assert [flag for flag in flags if flag not in row[0]] == [], name


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for source in [*ROOT.glob("*.md"), *PAGES]:
        links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text("utf-8"))
        for file, anchor in links:
            target = source.parent / file if file else source
            assert target.exists(), f"{source.name}: {file}"
            headings = re.findall("^#+ (.*)", target.read_text("utf-8") if anchor else "", re.M)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in ["", *anchors], f"{source.name}: {file}#{anchor}"
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [each.name for each in PAGES if f"(docs/{each.name})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    folders = ("bots", "config", "docmind", "graph", "tools")
    files = [ROOT / ".env.example", *(f for each in folders for f in (ROOT / each).rglob("*.py"))]
    named = {name for f in files for name in re.findall(r"docs/[\w-]+\.md", f.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
