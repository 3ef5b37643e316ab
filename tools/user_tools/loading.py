"""Users' own tools, named in docmind.toml by import path."""

import importlib
import re
import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from pathlib import Path

from langchain_core.tools import BaseTool

from config.errors import SetupError
from config.settings import Settings


def own_tools(settings: Settings, taken: Collection[str]) -> list[BaseTool]:
    folder = settings.docmind_config.parent if settings.docmind_config else Path.cwd()
    tools: dict[str, BaseTool] = {}
    for path in settings.file.tools:
        with redirect_stdout(sys.stderr):  # standard output is for answers alone
            tool = _load(path, folder)
        if tool.name in taken or tool.name in tools:
            raise SetupError(f'The tool "{path}" is named {tool.name}, like another. Rename it.')
        if not re.fullmatch("[A-Za-z0-9_-]{1,64}", tool.name):
            raise SetupError(
                f'The tool "{path}" is named "{tool.name}", which models cannot call. '
                "Rename it, with up to 64 English letters, digits, _ or -."
            )
        tools[tool.name] = tool
    return list(tools.values())


def _load(path: str, folder: Path) -> BaseTool:
    """`path` is module:name, of a BaseTool or its class. The module may also lie in `folder`."""
    module, _, name = path.rpartition(":" if ":" in path else ".")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that no file there can replace a library
    try:
        found = getattr(importlib.import_module(module), name)
        tool = found() if isinstance(found, type) and issubclass(found, BaseTool) else found
    except Exception as error:
        raise SetupError(
            f'The tool "{path}" cannot be loaded: {type(error).__name__}: {error}. '
            "It should be module:name, with the module installed or beside docmind.toml."
        ) from None
    if not isinstance(tool, BaseTool):
        raise SetupError(
            f'"{path}" is no BaseTool. Decorate a function with @tool, or subclass it.'
        )
    return tool
