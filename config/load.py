"""Reads the environment, .env and docmind.toml, and reports every problem at once."""

import codecs
import difflib
import io
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, cast

from dotenv.parser import parse_stream
from pydantic import BaseModel, SecretStr, ValidationError, create_model

from config.access import MAIN_SOURCE
from config.errors import SetupError
from config.file import ConfigFile, FileOrigin
from config.platforms import PlatformConfig
from config.reloading import stamp_of
from config.settings import Settings
from config.values import user_path

Need = Literal["database", "model", "platform", "gateway"]

_NOT_VARIABLES = ("file", "file_origin")
VARIABLES = tuple(name.upper() for name in Settings.model_fields if name not in _NOT_VARIABLES)
_MULTILINE = {"LLM_EXTRA_BODY", "LLM_FALLBACK_EXTRA_BODY", "DOCMIND_TOOLS"}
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
    platforms: Sequence[PlatformConfig] = (),
) -> Settings:
    """The settings, with the environment winning over .env. An empty value counts as unset.

    Only the caller knows the names of the `tools`, the `platforms`, and the engines that a URL may
    name. `check_database_url` raises ValueError.
    """
    problems: list[str] = []
    added = [each.settings_model() for each in platforms if each.settings_model]
    bases: tuple[type[BaseModel], ...] = (Settings, *added)
    model = create_model("Settings", __base__=bases) if added else Settings
    variables = [name.upper() for name in model.model_fields if name not in _NOT_VARIABLES]
    # docmind.toml names more variables, and .env may name docmind.toml, so .env is read twice.
    named = (_read_dotenv(folder / ".env", variables, []) | dict(environ)).get("DOCMIND_CONFIG", "")
    in_file: list[str] = []
    path = folder / user_path(Path(named.strip() or "docmind.toml"))
    stamp = stamp_of([path])
    file = _read_toml(path, platforms, in_file) if named.strip() or path.exists() else ConfigFile()
    origin = FileOrigin(path.absolute(), stamp, file)
    of_urls = [each.url_env.upper() for each in file.sources.values() if each.url_env]
    of_servers = [name.upper() for each in file.mcp_servers.values() for name in each.variables]
    wanted = [*variables, *of_urls, *of_servers]
    given = _read_dotenv(folder / ".env", wanted, problems) | dict(environ)
    values = {name: given[name].strip() for name in variables if given.get(name, "").strip()}
    servers = {name: s.loaded(given, origin.path.parent) for name, s in file.mcp_servers.items()}
    file = _with_source_urls(file, given).model_copy(update={"mcp_servers": servers})
    problems += in_file
    if "database" in needs:
        problems += _missing_sources(values.keys(), file)
    problems += _missing(values, needs)
    if "platform" in needs:
        problems += _missing_for_platforms(values.keys(), platforms, "gateway" in needs)
    problems += (problem for each in platforms for problem in each.invalid(values))
    for name in values.get("DOCMIND_TOOLS", "").replace(",", " ").split():
        if tools is not None and name not in tools():
            problems.append(
                f"DOCMIND_TOOLS: there is no tool {name}; choose from {', '.join(tools())}"
            )
    if check_database_url:
        problems += _bad_urls(values.get("DATABASE_URL"), file, check_database_url)

    fields = {name.lower(): value for name, value in values.items()}
    try:
        settings = cast(
            Settings, model.model_validate({**fields, "file": file, "file_origin": origin})
        )
    except ValidationError as error:
        problems += (f"{place.upper()}: {fault}" for place, fault in faults(error))
    else:
        if not settings.endpoint and "LLM_BASE_URL" in values and _PROVIDER_KEYS & values.keys():
            problems.append("LLM_MODEL is not set. Name the model that LLM_BASE_URL serves.")
        if not problems:
            return settings
    listed = "\n".join(f"  - {problem}" for problem in problems)
    where = _ABOUT_THE_FILE if problems == in_file else _ABOUT_VARIABLES
    raise SetupError(f"DocMind cannot start:\n{listed}\n{where}")


def _with_source_urls(file: ConfigFile, given: Mapping[str, str]) -> ConfigFile:
    sources = dict(file.sources)
    for name, source in file.sources.items():
        variable = source.url_env or ""
        if url := given.get(variable, given.get(variable.upper(), "")).strip():
            sources[name] = source.model_copy(update={"url": SecretStr(url)})
    return file.model_copy(update={"sources": sources})


def _missing_sources(names: Collection[str], file: ConfigFile) -> Iterator[str]:
    for name, source in file.sources.items():
        if name != MAIN_SOURCE and not source.url:
            yield f"{source.url_env or 'url'} is not set. It should be the URL of sources.{name}."
    if not ("DATABASE_URL" in names or "PG_DB" in names or file.source_names[1:]):
        yield (
            "No database is set. Set DATABASE_URL (postgresql://USER:PASSWORD@HOST:5432/NAME), or "
            "PG_HOST, PG_DB, PG_USER and PG_PASSWORD, or add a [sources.NAME] to docmind.toml. "
            "To try sample data, run `docmind demo`."
        )


def _bad_urls(main: str | None, file: ConfigFile, check: Callable[[str], object]) -> Iterator[str]:
    urls = {"DATABASE_URL": main} if main else {}
    for name, source in file.sources.items():
        if source.url:
            place = f"sources.{name} ({source.url_env})" if source.url_env else f"sources.{name}"
            urls[place] = source.url.get_secret_value()
    for place, url in urls.items():
        try:
            check(url)
        except ValueError as error:
            yield f"{place}: {error}"


def _missing(values: Mapping[str, str], needs: Collection[Need]) -> Iterator[str]:
    names = values.keys()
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


def _missing_for_platforms(
    names: Collection[str], platforms: Sequence[PlatformConfig], gateway: bool
) -> list[str]:
    problems = [problem for each in platforms for problem in each.missing(names, gateway)]
    if problems or any(each.enabling_variable in names for each in platforms):
        return problems
    choices = ", or ".join(" and ".join(each.usual_variables) for each in platforms)
    commands = ", ".join(f"`docmind setup {each.name}`" for each in platforms)
    return [f"No platform is set. Set {choices}. For the steps, run one of {commands}."]


def _read_dotenv(path: Path, variables: Sequence[str], problems: list[str]) -> dict[str, str]:
    if not path.is_file():
        return {}
    values = {}
    # Only dotenv's parser is used, so that a $ in a password is kept and a bad line is reported.
    for binding in parse_stream(io.StringIO(read_text(path, problems), newline=None)):
        name = (binding.key or "").upper()
        if binding.error or (name and binding.value is None):
            written = binding.original.string
            line = binding.original.line + written[: -len(written.lstrip())].count("\n")
            problems.append(f"{path}, line {line}: should be NAME=value, with any quote closed")
        elif (
            name in variables
            and name not in _MULTILINE
            and re.search(r"[\a-\r]", binding.value or "")
        ):
            problems.append(
                f"{path}: {name} holds a line break or a tab, which is what \\n and \\t mean "
                "between double quotes. Use single quotes."
            )
        elif name in variables:
            values[name] = binding.value or ""
        elif name.startswith(("DOCMIND_", "LLM_")):
            meant = difflib.get_close_matches(name, variables, n=1, cutoff=0)[0]
            problems.append(f"{path}: {name} is no setting; the nearest is {meant}")
    return values


def read_config_file(path: Path, platforms: Sequence[PlatformConfig] = ()) -> ConfigFile:
    """A docmind.toml by itself, without the URLs that its sources take from variables."""
    problems: list[str] = []
    file = _read_toml(path, platforms, problems)
    if problems:
        raise SetupError("; ".join(problems))
    return file


def _read_toml(path: Path, platforms: Sequence[PlatformConfig], problems: list[str]) -> ConfigFile:
    try:
        tables = tomllib.loads(read_text(path, problems))
        return ConfigFile.model_validate(tables, context=platforms).beside(path.parent)
    except tomllib.TOMLDecodeError as error:
        problems.append(f"{path} is not valid TOML: {error}")
    except ValidationError as error:
        problems += (": ".join(filter(None, [str(path), *each])) for each in faults(error))
    return ConfigFile()


def read_text(path: Path, problems: list[str]) -> str:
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


def faults(error: ValidationError) -> Iterator[tuple[str, str]]:
    """Each problem's place, and what is wrong there in the terms of TOML."""
    for fault in error.errors():
        place = ".".join(str(part) for part in fault["loc"] if part != "[key]")
        said = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        yield place, _IN_TOML_TERMS.get(fault["type"], said)
