"""Reads the JSON files that dbt writes."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from config.errors import SetupError

Shape = TypeVar("Shape", bound=BaseModel)


def read_artifact(path: Path, unused: Collection[str] = ()) -> dict[str, Any]:
    """Without its nulls, which some versions of dbt leave out. Raises SetupError.

    Keys that are `unused` in a node are dropped as it is read, to spare memory and its collector.
    """

    def kept(fields: dict[str, Any]) -> dict[str, Any]:
        dropped = unused if isinstance(fields.get("name"), str) else ()
        return {k: value for k, value in fields.items() if value is not None and k not in dropped}

    try:
        # Without a hook, the parser would hold the GIL, and so the event loop, to the file's end.
        content = json.loads(path.read_bytes(), object_hook=kept)
    except OSError as error:
        raise SetupError(f"it cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise SetupError(f"it is not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise SetupError("it is not a manifest of dbt")
    return content


def validated(shape: type[Shape], content: Any, name: str) -> Shape:
    """Raises SetupError, which says where in `name` the first fault is."""
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (name, *first["loc"]))).lstrip(".")
        raise SetupError(f"it is not as dbt writes it: {place}: {first['msg']}") from None
