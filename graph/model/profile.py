"""What a small model needs and others do not. config/providers.py has the providers' quirks."""

from dataclasses import dataclass

from config.settings import Settings

# With less room than this, the full instructions and tools would crowd out the schema.
_SMALL_CONTEXT_TOKENS = 8000


@dataclass(frozen=True)
class ModelProfile:
    """How the model is spoken to, and how its replies are read."""

    # It gets short instructions and only the basic tools, and the SQL tool takes only a query.
    brief: bool = False
    # It writes a query as its reply instead of calling the tool, so such a query is run.
    writes_sql_as_text: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "ModelProfile":
        if (small := settings.llm_small_model) is not None:
            return cls(brief=small, writes_sql_as_text=small)
        small = "smollm" in (settings.llm_model or "").lower()
        brief = small or settings.llm_context_tokens < _SMALL_CONTEXT_TOKENS
        return cls(brief=brief, writes_sql_as_text=small)
