"""Base types for values, and for what is stored in Redis."""

import json
from base64 import b64decode, b64encode
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from config.compression import compress, decompress
from config.errors import SetupError

# Raise it, with a migration, whenever an older DocMind could misread what this one stores.
# Format 2 added sources, alerts and notes. Format 1 loads as it is, since the new fields have
# defaults; History, Timing and the checkpoint codec convert the rest.
FORMAT = 2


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
        """It is still JSON with a format, so that an older DocMind knows to leave it alone."""
        packed = b64encode(compress(self.dump_short().encode())).decode()
        return f'{{"format":{self.format},"zlib":"{packed}"}}'

    @classmethod
    def load(cls, stored: str | bytes) -> Self:
        fields = json.loads(stored)
        if fields["format"] > FORMAT:
            raise NewerFormatError(fields["format"])
        if "zlib" in fields:
            fields = json.loads(decompress(b64decode(fields["zlib"])))
        return cls.model_validate(fields)
