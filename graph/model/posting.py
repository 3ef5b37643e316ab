"""Posts chat completions on the OpenAI SDK's HTTP client, with the SDK's headers and errors.

The SDK's own `post` works out the URL, the headers and its retries anew for each request, which
takes twice as long as sending it.
"""

import json
from contextlib import suppress

import httpx2
import openai


class CompletionsPoster:
    """Posts to one endpoint's `chat/completions`."""

    def __init__(self, sdk: openai.AsyncOpenAI, http: httpx2.AsyncClient, timeout: float) -> None:
        given = (*sdk.auth_headers.items(), *sdk.default_headers.items())
        headers = {name.lower(): value for name, value in given}
        self._http = http
        self._template = http.build_request(
            "POST",
            f"{sdk.base_url}chat/completions",
            params={name: str(value) for name, value in sdk.default_query.items()},
            headers={name: value for name, value in headers.items() if isinstance(value, str)},
            timeout=timeout,
        )
        del self._template.headers["Content-Length"]

    async def post(self, body: bytes) -> bytes:
        """The response's body. Raises APIStatusError, or one of httpx's errors if none came."""
        like = self._template
        response = await self._http.send(
            httpx2.Request(
                "POST", like.url, headers=like.headers, content=body, extensions=like.extensions
            )
        )
        if response.is_success:
            return response.content
        said: object = response.text.strip()
        with suppress(ValueError, RecursionError):
            said = json.loads(response.text)
        said = said.get("error", said) if isinstance(said, dict) else said
        message = f"Error code: {response.status_code}"
        if isinstance(said, dict) and isinstance(said.get("message"), str):
            message += f" - {said['message']}"  # Providers' rules are recognised by these words.
        raise openai.APIStatusError(message, response=response, body=said)
