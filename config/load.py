"""Reads the environment, .env and docmind.toml, and reports every problem at once."""

import codecs
import difflib
import io
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal

from dotenv.parser import parse_stream
from pydantic import ValidationError

from config.errors import SetupError
from config.file import ConfigFile
from config.settings import Settings
from config.values import user_path

Need = Literal["database", "model", "platform", "gateway"]

VARIABLES = tuple(name.upper() for name in Settings.model_fields if name != "file")
_ONE_LINE = set(VARIABLES) - {"LLM_EXTRA_BODY", "LLM_FALLBACK_EXTRA_BODY", "DOCMIND_TOOLS"}
_MODEL_VARIABLES = {"LLM_BASE_URL", "LLM_MODEL", "LLM_API_KEY"}
_PROVIDER_KEYS = {"DEEPSEEK_API_KEY", "OPENAI_API_KEY"}
_ABOUT_VARIABLES = "Variables come from the environment or from .env."
_ABOUT_THE_FILE = "A key belongs to the [heading] above it. docs/settings.md lists the keys."
_IN_TOML_TERMS = {
    "extra_forbidden": "unknown key",
    "tuple_type": "should be a list, in square brackets",
    "string_type": "should be text, in quotes",
}


def load_settings(
    needs: Collection[Need] = (),
    environ: Mapping[str, str] = os.environ,
    folder: Path = Path(),
    tools: Callable[[], Collection[str]] | None = None,
    check_database_url: Callable[[str], object] | None = None,
) -> Settings:
    """The settings, with the environment winning over .env. An empty value counts as unset.

    Only the caller knows the names of the `tools`, and the engines that a URL may name.
    `check_database_url` raises ValueError.
    """
    problems: list[str] = []
    given = _read_dotenv(folder / ".env", problems) | dict(environ)
    values = {name: given[name].strip() for name in VARIABLES if given.get(name, "").strip()}
    in_file: list[str] = []
    file = _read_toml(values.get("DOCMIND_CONFIG"), folder, in_file)
    problems += in_file
    problems += _missing(values, needs)
    problems += _mismatched_slack(values)
    for name in values.get("DOCMIND_TOOLS", "").replace(",", " ").split():
        if tools is not None and name not in tools():
            problems.append(
                f"DOCMIND_TOOLS: there is no tool {name}; choose from {', '.join(tools())}"
            )
    if check_database_url and "DATABASE_URL" in values:
        try:
            check_database_url(values["DATABASE_URL"])
        except ValueError as error:
            problems.append(f"DATABASE_URL: {error}")

    fields = {name.lower(): value for name, value in values.items()}
    try:
        settings = Settings.model_validate({**fields, "file": file})
    except ValidationError as error:
        problems += (f"{place.upper()}: {fault}" for place, fault in _faults(error))
    else:
        if not settings.endpoint and "LLM_BASE_URL" in values and _PROVIDER_KEYS & values.keys():
            problems.append("LLM_MODEL is not set. Name the model that LLM_BASE_URL serves.")
        if not problems:
            return settings
    listed = "\n".join(f"  - {problem}" for problem in problems)
    where = _ABOUT_THE_FILE if problems == in_file else _ABOUT_VARIABLES
    raise SetupError(f"DocMind cannot start:\n{listed}\n{where}")


def _missing(values: Mapping[str, str], needs: Collection[Need]) -> Iterator[str]:
    names = values.keys()
    if "database" in needs and not names & {"DATABASE_URL", "PG_DB"}:
        yield (
            "No database is set. Set DATABASE_URL (postgresql://USER:PASSWORD@HOST:5432/NAME), or "
            "PG_HOST, PG_DB, PG_USER and PG_PASSWORD. To try sample data, run `docmind demo`."
        )
    if not names & _PROVIDER_KEYS:
        if names & _MODEL_VARIABLES:
            for name in sorted({"LLM_BASE_URL", "LLM_MODEL"} - names):
                yield f"{name} is not set. A model needs both LLM_BASE_URL and LLM_MODEL."
        elif "model" in needs:
            yield (
                "No model is set. Set DEEPSEEK_API_KEY or OPENAI_API_KEY, "
                "or LLM_BASE_URL, LLM_MODEL and LLM_API_KEY."
            )
    if (
        any(name.startswith("LLM_FALLBACK_") for name in names)
        and "LLM_FALLBACK_MODEL" not in names
    ):
        yield "LLM_FALLBACK_MODEL is not set. Name the fallback model."
    if "search_web" in values.get("DOCMIND_TOOLS", "") and "SERPER_API_KEY" not in names:
        yield "DOCMIND_TOOLS names search_web, which needs SERPER_API_KEY."
    if "platform" not in needs:
        return
    slack_intake = names & {"SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"}
    if slack_intake and "SLACK_BOT_TOKEN" not in names:
        yield "SLACK_BOT_TOKEN is not set. `docmind setup slack` shows where to get it."
    elif not names & {"SLACK_BOT_TOKEN", "DISCORD_TOKEN"}:
        yield (
            "No platform is set. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN. "
            "`docmind setup slack` and `docmind setup discord` show where to get them."
        )
    elif "gateway" in needs and "SLACK_BOT_TOKEN" in names and not slack_intake:
        yield "Slack needs SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP) as well."


def _mismatched_slack(values: Mapping[str, str]) -> Iterator[str]:
    if values.get("SLACK_BOT_TOKEN", "").startswith(("xapp-", "xoxp-")):
        yield "SLACK_BOT_TOKEN: this is another kind of token; the bot's starts with xoxb-"
    if values.get("SLACK_APP_TOKEN", "").startswith("xox"):
        yield "SLACK_APP_TOKEN: this is another kind of token; the app's starts with xapp-"


def _read_dotenv(path: Path, problems: list[str]) -> dict[str, str]:
    if not path.is_file():
        return {}
    values = {}
    # The parser alone: a $ in a password stays a $, and a bad line is reported, not skipped.
    for binding in parse_stream(io.StringIO(_read_text(path, problems), newline=None)):
        name = (binding.key or "").upper()
        if binding.error or (name and binding.value is None):
            written = binding.original.string
            line = binding.original.line + written[: -len(written.lstrip())].count("\n")
            problems.append(f"{path}, line {line}: should be NAME=value, with any quote closed")
        elif name in _ONE_LINE and re.search(r"[\a-\r]", binding.value or ""):
            problems.append(
                f"{path}: {name} holds a line break or a tab, which is what \\n and \\t mean "
                "between double quotes. Use single quotes."
            )
        elif name in VARIABLES:
            values[name] = binding.value or ""
        elif name.startswith(("DOCMIND_", "LLM_")):
            meant = difflib.get_close_matches(name, VARIABLES, n=1, cutoff=0)[0]
            problems.append(f"{path}: {name} is no setting; the nearest is {meant}")
    return values


def _read_toml(named: str | None, folder: Path, problems: list[str]) -> ConfigFile:
    path = folder / user_path(Path(named or "docmind.toml"))
    if named or path.exists():
        try:
            return ConfigFile.model_validate(tomllib.loads(_read_text(path, problems)))
        except tomllib.TOMLDecodeError as error:
            problems.append(f"{path} is not valid TOML: {error}")
        except ValidationError as error:
            problems += (": ".join(filter(None, [str(path), *each])) for each in _faults(error))
    return ConfigFile()


def _read_text(path: Path, problems: list[str]) -> str:
    """A file as editors save it: UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        data = path.read_bytes()
        utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except OSError as error:
        problems.append(f"{path} cannot be read: {error.strerror}")
        return ""
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        problems.append(f"{path} is not UTF-8 text. Save it as UTF-8.")
        return ""
    return text


def _faults(error: ValidationError) -> Iterator[tuple[str, str]]:
    for fault in error.errors():
        place = ".".join(str(part) for part in fault["loc"])
        said = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        yield place, _IN_TOML_TERMS.get(fault["type"], said)
