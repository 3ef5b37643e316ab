"""Each model provider's profile: how it is recognised, and which rules its requests follow.

A rule that costs other providers nothing is not listed here, because it holds for all of them:
what a reply carries goes back to the endpoint that made it, a request without tools has no tool
history (Bedrock), and a request for embeddings names no encoding (Voyage).
"""

import re
from dataclasses import dataclass
from enum import Flag, auto
from urllib.parse import parse_qsl, urlsplit


class ProviderRule(Flag):
    """One way in which a provider differs from plain chat completions."""

    NONE = 0
    RESPONSES_API = auto()  # Tools work only through the Responses API.
    API_KEY_HEADER = auto()  # The key also goes in an `api-key` header.
    REASONING_CONTENT = auto()  # Every assistant message has `reasoning_content`, even if empty.
    SIGNED_CALLS = auto()  # Tool calls have a thought signature, or the documented placeholder.
    SHORT_CALL_IDS = auto()  # A tool call's id is nine letters and digits.
    NO_USER_AFTER_TOOL = auto()  # A user message never comes straight after a tool result.
    NO_ATTACHMENTS = auto()  # The server refuses, as unknown, fields that it wrote itself.
    STREAM = auto()  # The reply is asked for as a stream.
    QUOTA_IS_A_RATE = auto()  # A 429 that speaks of a quota means "too fast", not "no credit".


@dataclass(frozen=True)
class ProviderProfile:
    """A provider's rules, and the regular expressions that recognise it.

    `url` is searched for in the base URL, and `model` in the model's name. `refusal` matches the
    error that the provider gives when its rules are broken, which reveals it behind a gateway that
    renames models. A `uniform` provider treats all its models alike, whoever made them.
    """

    rules: ProviderRule = ProviderRule.NONE
    url: str | None = None
    model: str | None = None
    refusal: str | None = None
    uniform: bool = False


PROFILES = {
    "openai": ProviderProfile(
        ProviderRule.RESPONSES_API,
        # Earlier models call tools on chat completions, which more gateways have.
        model=r"^gpt-(5\.([6-9]|\d\d)|[6-9]|5[\d.]*-(pro|codex))",
        refusal=r"v1/responses|responses api",
    ),
    "azure": ProviderProfile(
        ProviderRule.API_KEY_HEADER,
        url=r"\.azure\.(com|us|cn)\b|[?&]api-version=|/openai/deployments/",
    ),
    "deepseek": ProviderProfile(
        ProviderRule.REASONING_CONTENT,
        url=r"//api\.deepseek\.com",
        model=r"^(deepseek/)?deepseek-",
        refusal=r"reasoning_content.{0,80}(passed back|missing|required)|missing.{0,9}reasoning_c",
    ),
    "gemini": ProviderProfile(
        ProviderRule.SIGNED_CALLS | ProviderRule.QUOTA_IS_A_RATE,
        url=r"//generativelanguage\.googleapis\.com",
        model=r"(^|/)gemini-(?![12]\b)",
        refusal=r"thought[ _]?signature",
    ),
    "mistral": ProviderProfile(
        ProviderRule.SHORT_CALL_IDS | ProviderRule.NO_USER_AFTER_TOOL,
        url=r"\.mistral\.ai\b",
        model=r"(mi[sx]|minis|magis|codes|devs|pix)tral",
        refusal=r"tool call id was|length of 9|role 'user' after role 'tool'",
    ),
    "dashscope": ProviderProfile(
        ProviderRule.STREAM | ProviderRule.QUOTA_IS_A_RATE,
        url=r"dashscope[\w-]*\.aliyuncs\.com",
        model=r"^(qwq|qvq)-(plus|max)|^qwen[\d.]*-(coder-)?(plus|max|turbo|flash|long)",
        refusal=r"only supports? stream|non-streaming|stream=false|enable the stream",
    ),
    "openrouter": ProviderProfile(url=r"//openrouter\.ai", uniform=True),
    "ollama": ProviderProfile(url=r":11434\b", uniform=True),
    "bedrock": ProviderProfile(),
    "vllm": ProviderProfile(),
    "generic": ProviderProfile(),
}


def provider_name(name: str) -> str:
    """Validates the value of LLM_PROVIDER."""
    if name.lower() not in PROFILES:
        raise ValueError(f"should be one of {', '.join(PROFILES)}")
    return name.lower()


def rules_for(base_url: str, model: str, provider: str | None = None) -> ProviderRule:
    """The rules of the provider that is named, or else of those that the URL and model suggest."""
    # Azure says how a model is reached. It serves the models of several makers.
    if provider and provider != "azure":
        return PROFILES[provider].rules | (rules_for(base_url, "") & ProviderRule.API_KEY_HEADER)
    rules = PROFILES[provider].rules if provider else ProviderRule.NONE
    for profile in PROFILES.values():
        if _found(profile.url, base_url) or _found(profile.model, model):
            if profile.uniform:
                return profile.rules
            rules |= profile.rules
    return rules


def rules_demanded_by(refusal: str) -> ProviderRule:
    """The rules of the provider that refuses a request in these words."""
    found = (profile.rules for profile in PROFILES.values() if _found(profile.refusal, refusal))
    return next(found, ProviderRule.NONE)


def split_base_url(url: str) -> tuple[str, dict[str, str]]:
    """The URL that paths are added to, and its query. Azure's portal shows both with a path."""
    parts = urlsplit(url)
    path = re.sub(r"/(chat/completions|responses|embeddings)$", "", parts.path.rstrip("/"))
    return f"{parts.scheme}://{parts.netloc}{path}", dict(parse_qsl(parts.query))


def _found(pattern: str | None, text: str) -> bool:
    return bool(pattern and re.search(pattern, text, re.IGNORECASE))
