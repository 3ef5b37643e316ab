"""Base types for values, and for what is stored in Redis."""

import json
from base64 import b64decode, b64encode
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from config.compression import compress, decompress, is_compressed
from config.errors import SetupError

# Raise it, with a migration, whenever an older DocMind could misread what this one stores.
# Format 2 added sources, alerts and notes. Format 1 loads as it is, since the new fields have
# defaults; History, Timing and the checkpoint codec convert the rest.
FORMAT = 2

_MOST_COMPRESSED_BYTES = 10_000  # a longer record would hold up the other questions


class NewerFormatError(SetupError):
    """Stored data comes from a newer DocMind, and this one could misread it."""

    def __init__(self, found: int) -> None:
        super().__init__(
            f"Redis holds data in format {found}, written by a newer DocMind; this one reads up to "
            f"format {FORMAT}. Nothing was changed. Upgrade DocMind, or use another REDIS_URL."
        )


def well_formed(value: Any) -> Any:
    """Replaces lone surrogates, which JSON input can hold but UTF-8 cannot encode."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {well_formed(key): well_formed(each) for key, each in value.items()}
    return [well_formed(each) for each in value] if isinstance(value, list) else value


Text = Annotated[str, BeforeValidator(well_formed)]


class Frozen(BaseModel):
    """An immutable pydantic model."""

    model_config = ConfigDict(frozen=True)


class Record(Frozen):
    """A value that is stored as JSON, with its format version."""

    # A loaded record may gain new fields and be stored again, so it never keeps an older number.
    format: Annotated[int, AfterValidator(lambda found: max(found, FORMAT))] = FORMAT

    def dump(self) -> str:
        return self.model_dump_json()

    def dump_short(self) -> str:
        """Leaves out the fields that are at their defaults, which must then never change."""
        rest = self.model_dump_json(exclude_defaults=True, exclude={"format"})[1:]
        return f'{{"format":{self.format}{"" if rest == "}" else ","}{rest}'

    def dump_compressed(self) -> str:
        return compressed_record(self.dump_short().encode())

    def dump_binary(self) -> bytes:
        """Smaller still, but an older DocMind cannot even read its format.

        So it suits a record that is reached only through another, such as an answer's rows.
        """
        short = self.dump_short().encode()
        return compress(short) if len(short) <= _MOST_COMPRESSED_BYTES else short

    @classmethod
    def load(cls, stored: str | bytes) -> Self:
        if isinstance(stored, bytes) and is_compressed(stored):
            stored = decompress(stored)
        fields = checked_format(json.loads(stored))
        inner = decompressed_record(fields)
        return cls.model_validate(json.loads(inner) if inner else fields)


def checked_format(fields: dict[str, Any]) -> dict[str, Any]:
    """A stored record's fields. Raises NewerFormatError."""
    if fields["format"] > FORMAT:
        raise NewerFormatError(fields["format"])
    return fields


def compressed_record(content: bytes) -> str:
    """It is still JSON with a format, so that an older DocMind knows to leave it alone."""
    return f'{{"format":{FORMAT},"zlib":"{b64encode(compress(content)).decode()}"}}'


def decompressed_record(fields: dict[str, Any]) -> bytes | None:
    """The content of a `compressed_record`, or None if the fields are another record's."""
    return decompress(b64decode(fields["zlib"])) if "zlib" in fields else None
