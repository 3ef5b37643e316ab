"""Embeddings from any API that follows OpenAI's."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

import aiohttp
import numpy as np
from pydantic import SecretStr
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_result,
    stop_after_attempt,
    wait_exponential,
)

from config.providers import ProviderRule, rules_for, split_base_url
from config.values import is_local
from tools.documents.embeddings.model import EmbeddingsUnavailable, Vectors

_SHORTEST = 200  # characters that any model can take
_FIXES = {
    401: "Check EMBEDDINGS_API_KEY.",
    402: "Top up its account.",
    403: "Check EMBEDDINGS_API_KEY.",
    429: "Check its account's limits, or try again later.",
}
_CHECK = "Check EMBEDDINGS_BASE_URL and EMBEDDINGS_MODEL, and that the service is up."


class ApiModel:
    """An embedding model that a server runs."""

    batch = 10  # the most that some providers take
    lanes = 4
    retry_seconds = 30.0

    def __init__(self, url: str, name: str, key: SecretStr | None) -> None:
        self.name = name
        base_url, self._query = split_base_url(url)
        self._url = f"{base_url}/embeddings"
        headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        if key and ProviderRule.API_KEY_HEADER in rules_for(url, name):
            headers["api-key"] = key.get_secret_value()
        self._session = aiohttp.ClientSession(headers=headers, trust_env=not is_local(url))

    async def load(self, report: Callable[[str], None]) -> None:
        """There is nothing to load."""

    async def embed(self, texts: Sequence[str], *, urgent: bool) -> Vectors:
        status, body = await self._post(texts, *((2, 10) if urgent else (5, 120)))
        if status == 200:
            return _vectors(body, len(texts))
        if status in (400, 413, 422):  # perhaps more than the model takes at once
            if len(texts) > 1:
                return np.concatenate([await self.embed([t], urgent=urgent) for t in texts])
            if (half := len(texts[0]) // 2) >= _SHORTEST // 2:
                halves = await self.embed([texts[0][:half], texts[0][half:]], urgent=urgent)
                return np.asarray(halves.mean(axis=0, keepdims=True))
        # The API's error text is left out, since they may repeat the key or the text.
        fault = f"answered HTTP {status}" if status else "could not be reached in time"
        raise EmbeddingsUnavailable(f"The embeddings API {fault}. {_FIXES.get(status, _CHECK)}")

    async def close(self) -> None:
        await self._session.close()

    async def _post(self, texts: Sequence[str], tries: int, seconds: float) -> tuple[int, bytes]:
        """The status and body of the last reply. The status is 0 if there was none."""
        status, body = 0, b""

        def pause(state: RetryCallState) -> float:
            asked = state.outcome.result() if state.outcome else ""
            return min(int(asked), seconds / 2) if asked.isdecimal() else backoff(state)

        async def send() -> str:
            """Returns the reply's Retry-After header."""
            nonlocal status, body
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self._session.post(
                    self._url,
                    params=self._query,
                    # Floats are the default everywhere, and Voyage refuses a request that says so.
                    json={"model": self.name, "input": list(texts)},
                    timeout=aiohttp.ClientTimeout(total=seconds),
                    allow_redirects=False,  # a redirect would send the text to another host
                ) as response:
                    status, body = response.status, await response.read()
                    return response.headers.get("Retry-After", "")
            return ""

        backoff = wait_exponential(multiplier=0.5)
        await AsyncRetrying(
            retry=retry_if_result(lambda _: status in (0, 429) or status >= 500),
            stop=stop_after_attempt(tries),
            wait=pause,
            retry_error_callback=lambda _: None,
        )(send)
        return status, body


def _vectors(body: bytes, count: int) -> Vectors:
    try:
        items = sorted(json.loads(body)["data"], key=lambda item: item.get("index") or 0)
        vectors = np.array([item["embedding"] for item in items], np.float32)
        if vectors.ndim == 2 and len(vectors) == count and vectors.size:
            return np.nan_to_num(vectors, posinf=0, neginf=0)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise EmbeddingsUnavailable(f"The embeddings API's reply holds no embeddings. {_CHECK}")
