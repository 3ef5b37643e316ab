"""ChatOpenAI, taught to carry a thinking model's reasoning from one request to the next."""

import json
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI


class ReasoningChat(ChatOpenAI):
    """DeepSeek rejects a thread that lacks its `reasoning_content`; others reject one that has it.

    So reasoning is kept under the name of the model that wrote it, and goes back to that one only.
    """

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        payload = self._get_request_payload(messages, stop=stop, **kwargs)
        self._restore_reasoning(messages, payload["messages"])
        extra = payload.pop("extra_body", None) or {}
        # The SDK's typed method walks the request and the reply, at milliseconds a message, only
        # for LangChain to turn the reply back into a dict.
        reply = await self.root_async_client.post(
            "/chat/completions",
            body=payload | extra,
            cast_to=bytes,
            options={"security": {"bearer_auth": True}},
        )
        return self._read(json.loads(reply))

    def _restore_reasoning(self, messages: list[BaseMessage], sent: list[dict[str, Any]]) -> None:
        thoughts = [
            message.additional_kwargs.get("reasoning_by", {}).get(self.model_name)
            for message in messages
        ]
        if any(each is not None for each in thoughts) or self.model_name.startswith("deepseek-"):
            for message, thought in zip(sent, thoughts, strict=True):
                if message["role"] == "assistant":
                    message["reasoning_content"] = thought or ""

    def _read(self, response: dict[str, Any]) -> ChatResult:
        for choice in response.get("choices") or ():
            for call in choice["message"].get("tool_calls") or ():
                call["function"]["arguments"] = _object_or_broken(call["function"].get("arguments"))
        result = self._create_chat_result(response)
        for choice, generation in zip(response["choices"], result.generations, strict=True):
            reasoning = choice["message"].get("reasoning_content")
            if isinstance(reasoning, str):
                generation.message.additional_kwargs["reasoning_by"] = {self.model_name: reasoning}
        return result


def _object_or_broken(arguments: Any) -> str:
    """LangChain reports broken JSON as an invalid call, but crashes on JSON that is no object."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return written if written.lstrip()[:1] in ("{", "") else f"`{written}`"
