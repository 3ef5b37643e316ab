"""An earlier release, installed apart from this checkout, and a set-up made from its manual."""

import io
import re
import subprocess
import sys
import tarfile
from pathlib import Path

_PROJECT = Path(__file__).parents[2]


def install(commit, folder):
    """Returns the release's Python. A folder that already has it is used as it is."""
    source, python = folder / "source", folder / "venv" / "bin" / "python"
    if not python.with_name("docmind").exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=_PROJECT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(source, filter="data")
        venv = ["uv", "venv", "-q", "--clear", "--python", sys.executable, folder / "venv"]
        subprocess.run(venv, check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--python", python, source], check=True)
    return python


def write_set_up(release, folder, env):
    """Writes .env, a document, and the docmind.toml and the tool that the release's docs show."""

    def example(page, language):
        text = (release / "source" / "docs" / page).read_text("utf-8")
        return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]

    config = example("settings.md", "toml").replace("slack:U012", "slack:U1")
    config = config.replace("tools = []", 'tools = ["rates:exchange_rate"]')
    config = config.replace("hr.people.salary", "finance.budget.total")
    (folder / "docmind.toml").write_text(config, "utf-8")
    (folder / "rates.py").write_text(example("tools.md", "python"), "utf-8")
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in env.items()))
    (folder / "docs").mkdir()
    (folder / "docs" / "handbook.md").write_text("# Leave\n\nEveryone has 25 days of vacation.\n")
