"""Classifies a failed model call as transient, which is retried, or as permanent."""

import re

import openai

from config.messages import Message
from config.providers import ProviderRule
from graph import notices

_MODEL_BAD_KEY = Message(
    "The model's provider rejected the API key. Whoever runs DocMind needs to check the key."
)
_MODEL_NO_CREDIT = Message(
    "The model's account has no credit left. Whoever runs DocMind needs to top it up."
)
_MODEL_UNKNOWN = Message(
    "The provider does not know this model. Whoever runs DocMind needs to check LLM_MODEL and "
    "LLM_BASE_URL."
)
_MODEL_NO_TOOLS = Message(
    "This model, or its server, cannot call tools. Whoever runs DocMind needs to choose one "
    "that can; vLLM also needs --enable-auto-tool-choice and --tool-call-parser."
)
_MODEL_REFUSED = Message("The model's provider refused the request. DocMind's log has its reason.")

_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|maximum context|(prompt|input) is too long|too many tokens"
    r"|maximum model length|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](balance|credit)|arrearage|credits are depleted", re.IGNORECASE
)
# OpenAI means "no credit" by these words. Gemini and DashScope use them for per-minute limits.
_QUOTA = re.compile(r"insufficient[ _]quota|current quota", re.IGNORECASE)
_PER_MINUTE = re.compile(
    r"per[ _-]?min|\b[rt]pm\b|resource_exhausted|allocated quota|#token-limit|throttling",
    re.IGNORECASE,
)
_PER_DAY = re.compile(r"per[ _-]?day", re.IGNORECASE)
_DELAY = re.compile(
    r"(?:retryDelay\W+|(?:retry|try again) (?:in|after) )(\d+(?:\.\d+)?) ?(ms|s)", re.IGNORECASE
)
_BAD_KEY = re.compile(r"api key not valid|valid api key|api_key_invalid", re.IGNORECASE)
_NO_TOOLS = re.compile(r"not support (tool|function)|enable-auto-tool-choice", re.IGNORECASE)
_NO_MODEL = re.compile(r"model[ _]not[ _](exist|found)|not a valid model", re.IGNORECASE)

DAILY_QUOTA = Message(
    "The model's quota for today is used up. Ask again tomorrow, or have whoever runs DocMind "
    "raise it."
)


class ModelError(Exception):
    """A failure that a retry would not fix. `phrase` is the message to show to the asker."""

    def __init__(self, phrase: Message) -> None:
        super().__init__(phrase("en"))
        self.phrase = phrase


class ContextTooLong(ModelError):
    """The request does not fit the model's context."""

    def __init__(self) -> None:
        super().__init__(notices.MODEL_TOO_LONG)


class TransientError(Exception):
    """A failure worth retrying. `retry_after` is the delay that the provider asked for, if any."""

    def __init__(self, retry_after: float = 0, *, per_minute: bool = False) -> None:
        super().__init__()
        self.retry_after = retry_after
        self.per_minute = per_minute


def classify(
    error: Exception, rules: ProviderRule = ProviderRule.NONE
) -> ModelError | TransientError:
    status = error.status_code if isinstance(error, openai.APIStatusError) else None
    said = f"{error} {getattr(error, 'body', '')}"
    if status == 402 or _NO_CREDIT.search(said):
        return ModelError(_MODEL_NO_CREDIT)
    delay = _delay(error, said)
    per_minute = status in (429, None) and bool(_PER_MINUTE.search(said))
    if _QUOTA.search(said) or (status == 429 and "RESOURCE_EXHAUSTED" in said):
        if _PER_DAY.search(said):
            return ModelError(DAILY_QUOTA)
        if per_minute or delay or (status == 429 and ProviderRule.QUOTA_IS_A_RATE in rules):
            return TransientError(delay, per_minute=True)
        return ModelError(_MODEL_NO_CREDIT)
    if status == 413 or (status != 429 and _TOO_LONG.search(said)):
        return ContextTooLong()
    if not isinstance(error, openai.APIStatusError):
        return TransientError()  # a timeout, a cut connection, or a 200 that holds no reply
    if error.status_code in (408, 409, 429) or error.status_code >= 500:
        return TransientError(delay, per_minute=per_minute)
    if _BAD_KEY.search(said):  # Gemini says so with a 400
        return ModelError(_MODEL_BAD_KEY)
    if _NO_TOOLS.search(said):
        return ModelError(_MODEL_NO_TOOLS)
    if _NO_MODEL.search(said):  # some providers say so with a 400 or a 403
        return ModelError(_MODEL_UNKNOWN)
    lasting = {401: _MODEL_BAD_KEY, 403: _MODEL_BAD_KEY, 404: _MODEL_UNKNOWN}
    return ModelError(lasting.get(error.status_code, _MODEL_REFUSED))


def _delay(error: Exception, said: str) -> float:
    """The seconds that the provider asks us to wait, in a header or in its error; else 0."""
    if isinstance(error, openai.APIStatusError):
        for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            if re.fullmatch(r"\d+(\.\d+)?", asked := error.response.headers.get(header, "")):
                return float(asked) * unit
    delays = (
        float(number) / (1000 if unit == "ms" else 1) for number, unit in _DELAY.findall(said)
    )
    return max(delays, default=0)
