"""Traces, as a collector on loopback receives them."""

import asyncio
import json

import pytest
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.model import Failure, query, say
from tests.support.service import run, serving, spawned, until
from tests.support.slack import SlackStandIn

SQL = "SELECT product_name AS zanzibar FROM sales_data WHERE region = '华东' -- zanzibar"
FAILING = "SELECT product_name::int FROM sales_data"  # its error quotes a row


class Collector:
    def __init__(self):
        self.spans, self.bodies, self.hangs = [], b"", False

    async def receive(self, request):
        if self.hangs:
            await asyncio.sleep(600)
        body, self.headers = await request.read(), request.headers
        self.bodies += body
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return web.Response(content_type="application/x-protobuf")

    def named(self, name):
        return sorted(
            (s for s in self.spans if s.name == name), key=lambda s: s.start_time_unix_nano
        )

    def path(self, span):
        parent = next((each for each in self.spans if each.span_id == span.parent_span_id), None)
        return [*(self.path(parent) if parent else []), span.name]


def facts(span):
    return {
        each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes
    }


@pytest.fixture
async def collector():
    collector, app = Collector(), web.Application()
    app.router.add_post("/v1/traces", collector.receive)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    collector.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{runner.addresses[0][1]}"}
    yield collector
    await runner.cleanup()


async def test_a_question_is_one_trace_across_processes_with_no_text(
    env, model, collector, monkeypatch
):
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
    env |= collector.env | {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=abc%20def"}
    model.script(Failure(500, "zanzibar"), query(FAILING), query(SQL), say("智能助手, zanzibar."))
    async with (
        SlackStandIn() as slack,
        spawned(env | slack.env, "serve", "--role", "gateway"),
        serving(env | slack.env, "worker"),
    ):
        await until(lambda: slack.connected)
        thread = await slack.mention("What sold in zanzibar?")
        await until(lambda: collector.named("process") and collector.named("receive"))
        assert slack.answers("C1", thread) and len({s.trace_id for s in collector.spans}) == 1
        await slack.say("And zanzibar?", thread=thread)
        await until(lambda: len(collector.named("process")) == 2)
    assert len({each.trace_id for each in collector.spans}) == 2

    start = ["receive", "process", "invoke_agent DocMind"]
    refused, chat, *_ = collector.named("chat scripted")
    failed, worked = collector.named("SELECT sales_data")
    assert collector.path(chat) == [*start, "node agent", "chat scripted"]
    assert collector.path(worked)[:-1] == [*start, "node tools", "execute_tool query_sql_database"]
    assert collector.path(collector.named("post")[0]) == ["receive", "process", "post"]
    assert refused.status.code == failed.status.code == 2 and not chat.status.code
    assert facts(chat)["gen_ai.usage.input_tokens"] == 100
    assert facts(chat)["gen_ai.operation.name"] == "chat"
    assert facts(failed)["db.response.status_code"] == "22P02"
    assert facts(worked)["db.system.name"] == "postgresql"
    assert facts(worked)["db.response.returned_rows"] > 0
    assert facts(collector.named("process")[0])["docmind.outcome"] == "answered"
    assert collector.headers["x-key"] == "abc def"
    assert not any(text.encode() in collector.bodies for text in ("zanzibar", "华东", "智能助手"))


async def test_text_is_added_when_asked_for_and_a_pause_is_no_failure(env, model, collector):
    env |= collector.env | {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"}
    model.script(query(SQL), say("Here."))
    question = f"Is {env['LLM_API_KEY']} right?"
    assert (await run(env | {"SQL_APPROVAL_COST": "0.01"}, "ask", "--yes", question)).code == 0
    sent = json.loads(facts(collector.named("chat scripted")[0])["gen_ai.input.messages"])
    assert sent[-1] == {"role": "user", "parts": [{"type": "text", "content": "Is *** right?"}]}
    assert "华东" in facts(collector.named("SELECT sales_data")[-1])["db.query.text"]
    assert collector.named("node confirm") and not any(s.status.code for s in collector.spans)
    assert env["LLM_API_KEY"].encode() not in collector.bodies


async def test_it_is_not_loaded_when_off_and_a_hung_collector_holds_up_nothing(env, collector):
    collector.hangs = True
    patient = {"OTEL_EXPORTER_OTLP_TIMEOUT": "600", "OTEL_BSP_SCHEDULE_DELAY": "1"}
    off, hung = await asyncio.gather(
        run(env | {"PYTHONPROFILEIMPORTTIME": "1"}, "ask", "Hello"),
        run(env | collector.env | patient, "ask", "Hello"),
    )
    assert (off.code, hung.code, hung.err) == (0, 0, "") and "graph.spans" in off.err
    assert not any(each in off.err for each in ("otlp", "mcp.client"))
