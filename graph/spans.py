"""The spans of nodes, model calls and tool calls, under OpenTelemetry's GenAI conventions."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import urlsplit

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.graph import StateGraph

from config.settings import Endpoint
from tools.tracing import Span, as_json, span

_ROLES = {"human": "user", "ai": "assistant"}
# The conventions name any other server that speaks OpenAI's API "openai" too.
_PROVIDERS = {
    "azure.com": "azure.ai.openai",
    "amazonaws.com": "aws.bedrock",
    "anthropic.com": "anthropic",
    "deepseek.com": "deepseek",
    "googleapis.com": "gcp.gen_ai",
    "groq.com": "groq",
    "mistral.ai": "mistral_ai",
}


@contextmanager
def agent_span(thread_id: str) -> Iterator[None]:
    with span("invoke_agent DocMind") as agent:
        agent.set(
            {
                "gen_ai.operation.name": "invoke_agent",
                "gen_ai.agent.name": "DocMind",
                "gen_ai.conversation.id": thread_id,
            }
        )
        yield


def trace_nodes(graph: StateGraph[Any, Any, Any, Any]) -> None:
    """Gives every node a span. LangGraph has read their signatures by now, so none is lost."""
    for name, node in graph.nodes.items():
        runnable = cast(Any, node.runnable)
        runnable.afunc = _in_span(name, runnable.afunc)


def _in_span(name: str, run: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    async def traced(*args: Any, **kwargs: Any) -> Any:
        with span(f"node {name}", expected=(GraphBubbleUp,)) as node:  # a pause is no failure
            node.set({"docmind.node": name})
            return await run(*args, **kwargs)

    return traced


@contextmanager
def chat_span(endpoint: Endpoint, messages: Sequence[AnyMessage]) -> Iterator[Span]:
    url = urlsplit(endpoint.base_url)
    host = url.hostname or ""
    with span(f"chat {endpoint.model}", "CLIENT") as chat:
        chat.set(
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": _PROVIDERS.get(".".join(host.split(".")[-2:]), "openai"),
                "gen_ai.request.model": endpoint.model,
                "server.address": host,
                "server.port": url.port or (443 if url.scheme == "https" else 80),
            }
        )
        chat.set_content("gen_ai.input.messages", lambda: as_json([*map(_message, messages)]))
        yield chat


def record_reply(chat: Span, reply: AIMessage) -> None:
    """Only the tokens that the provider has counted are recorded, and no estimate."""
    usage, finish = reply.usage_metadata, reply.response_metadata.get("finish_reason")
    cached = usage.get("input_token_details", {}).get("cache_read") if usage else None
    chat.set(
        {
            "gen_ai.response.finish_reasons": [finish] if finish else None,
            "gen_ai.usage.input_tokens": usage["input_tokens"] if usage else None,
            "gen_ai.usage.output_tokens": usage["output_tokens"] if usage else None,
            "gen_ai.usage.cache_read.input_tokens": cached,
        }
    )
    ending = {"finish_reason": finish or "stop"}
    chat.set_content("gen_ai.output.messages", lambda: as_json([_message(reply) | ending]))


@contextmanager
def tool_span(name: str, call_id: str | None, arguments: dict[str, Any]) -> Iterator[Span]:
    with span(f"execute_tool {name}") as tool:
        tool.set(
            {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": name,
                "gen_ai.tool.call.id": call_id,
            }
        )
        tool.set_content("gen_ai.tool.call.arguments", lambda: as_json(arguments))
        yield tool


def record_tool_update(tool: Span, update: dict[str, Any]) -> None:
    """`update` is what the `tools` node returns."""
    step = update["steps"][0]
    tool.set({"docmind.outcome": step.outcome})
    if step.failed:
        tool.fail(step.outcome)
    elif results := update.get("messages"):
        tool.set({"docmind.source": step.source})
        tool.set_content("gen_ai.tool.call.result", lambda: str(results[0].text))


def _message(message: AnyMessage) -> dict[str, Any]:
    text = str(message.text)
    parts: list[dict[str, Any]] = [{"type": "text", "content": text}] if text else []
    if isinstance(message, ToolMessage):
        parts = [{"type": "tool_call_response", "id": message.tool_call_id, "response": text}]
    for call in getattr(message, "tool_calls", ()):
        parts.append(
            {"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": call["args"]}
        )
    return {"role": _ROLES.get(message.type, message.type), "parts": parts}
