"""Builds the objects that answer questions, once for each process."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from bots.web.sign_ins import SignIns
from config.errors import SetupError
from config.live import live_file
from config.settings import Settings
from docmind.audit.log import AuditLog
from docmind.concurrency import in_background
from docmind.knowledge.commands import KnowledgeCommands
from docmind.knowledge.teaching import Teaching
from docmind.platforms import PLATFORMS
from docmind.queue.inbox import Inbox
from docmind.queue.leases import Leases
from docmind.schedules.commands import ScheduleCommands
from docmind.schedules.runs import ScheduledRuns
from docmind.service.chat_commands import Commands
from docmind.service.console_link import ConsoleLinks
from docmind.service.profile_agent import ProfileAgent
from docmind.service.profile_choice import local_profile
from docmind.service.responder import Responder
from docmind.service.thread_files import ThreadFiles
from docmind.service.token_budget import Budget
from docmind.storage.answers import AnswerStore
from docmind.storage.redis_store import Store, connect
from docmind.storage.schedules import Schedules
from docmind.storage.threads import Threads
from docmind.telemetry.tracer import Tracer, open_tracer
from graph.agent import Agent
from graph.build import build_graph
from graph.checkpoints.choose import open_checkpointer
from graph.context.prompt_builder import PromptBuilder
from graph.knowledge.base import Knowledge
from graph.knowledge.search import SemanticIndex
from graph.knowledge.verified import VerifiedStore
from graph.knowledge.visibility import Visibility
from graph.model.client import ModelClient
from tools.documents.library import Library
from tools.mcp.server import MountedServer
from tools.mcp.tool import mounted_tools
from tools.registry import (
    CONTROL_TOOLS,
    REGISTRY,
    Resources,
    build_tools,
    misspelt_tools,
    reserved_names,
)
from tools.results import ResultStore
from tools.sql.engines import Engines
from tools.sql.sources import Sources
from tools.sql.sources.availability import Availability
from tools.sql.thread.file_tables import FileTables
from tools.sql.thread.source import ThreadTables
from tools.user_tools.loading import own_tools
from tools.user_tools.time_limit import with_time_limit

log = logging.getLogger(__name__)

_WITHHELD = (
    "%d verified queries that were saved outside any profile are not used in the profile %s. "
    "`docmind doctor` lists them."
)


class Services(NamedTuple):
    """What a worker or a terminal command needs to answer questions."""

    responder: Responder
    leases: Leases
    sources: Sources  # all of them, with no profile's rules
    library: Library
    runs: ScheduledRuns
    teaching: Teaching
    tracer: Tracer

    def local_profile(self, chosen: str | None) -> str:
        return local_profile(self.responder.settings.file, chosen)


@asynccontextmanager
async def open_services(settings: Settings, store: Store) -> AsyncIterator[Services]:
    redis, file = store.redis, settings.file
    seconds = settings.docmind_tool_seconds
    own = [with_time_limit(tool, seconds) for tool in own_tools(settings, taken=reserved_names())]
    servers = {name: MountedServer(name, settings, redis) for name in file.mcp_servers}
    taken = [*REGISTRY, *CONTROL_TOOLS, *(tool.name for tool in own)]
    mounted = mounted_tools(servers, redis, settings.thread_seconds, taken)
    for name in file.profiles:
        if problems := misspelt_tools(file.rights(name), [*own, *mounted]):
            raise SetupError(f"profiles.{name}.{problems[0]}")
    async with AsyncExitStack() as stack:
        tracer = await stack.enter_async_context(open_tracer(settings))
        for server in servers.values():
            stack.push_async_callback(server.close)
        engines = Engines(settings)
        stack.push_async_callback(engines.close)
        results = ResultStore(
            redis, settings.result_seconds, round(settings.docmind_results_mb * 1e6)
        )
        thread_tables = ThreadTables(engines.duckdb, FileTables(redis, settings), results)
        library = Library(settings)
        stack.push_async_callback(library.close)
        endpoints = filter(None, [settings.endpoint, settings.fallback_endpoint])
        model = ModelClient(list(endpoints), settings.llm_timeout_seconds)
        stack.push_async_callback(model.close)
        checkpointer = await open_checkpointer(redis, settings.thread_seconds)
        schedules = Schedules(redis)
        live = live_file(settings, PLATFORMS)
        await stack.enter_async_context(in_background(live.watch()))
        for project in engines.dbt_projects.values():
            await stack.enter_async_context(in_background(project.watch()))
        index = SemanticIndex(library, redis)
        stack.push_async_callback(index.close)
        everything = engines.unrestricted()
        whole = Availability(everything)

        def profile_agent(profile: str) -> ProfileAgent:
            rights = file.rights(profile)
            sources = replace(engines.sources(rights), thread=thread_tables)
            resources = Resources(settings, sources, results, library)
            allowed = [tool for tool in mounted if tool.server.name in rights.mcp_servers]
            tools = build_tools(resources, [*own, *allowed])
            visibility = Visibility(sources, resources.availability, everything.databases, whole)
            knowledge = Knowledge(settings, live, redis, profile, visibility, index)
            prompts = PromptBuilder(resources, tools, knowledge)
            graph = build_graph(resources, model, tools, prompts, schedules, checkpointer)
            return ProfileAgent(rights, Agent(graph, results, rights), prompts, resources, tools)

        for profile in file.profiles:
            if withheld := await VerifiedStore(file, redis, profile).withheld():
                log.warning(_WITHHELD, len(withheld), profile)
        agents = {profile: profile_agent(profile) for profile in ("", *file.profiles)}
        answers = AnswerStore(redis, results, settings.result_seconds, settings.thread_seconds)
        files = ThreadFiles(library, thread_tables, settings)
        console = ConsoleLinks(SignIns(redis, settings), settings.docmind_web_link_minutes)
        teaching = Teaching(settings, redis, answers, live)
        schedule_commands = ScheduleCommands(file.access, schedules, Inbox(redis, settings))
        commands = Commands(
            file,
            answers,
            Threads(redis),
            files,
            schedule_commands,
            KnowledgeCommands(teaching, answers),
            console,
        )
        audit, budget = AuditLog(redis, settings), Budget(redis, settings)
        responder = Responder(settings, agents, commands, answers, audit, budget, files)

        own_client = await stack.enter_async_context(connect(store.url, connections=16))
        leases = Leases(own_client, settings.docmind_takeover_seconds)
        await stack.enter_async_context(in_background(leases.keep()))
        await stack.enter_async_context(in_background(thread_tables.files.sweep()))
        runs = ScheduledRuns(responder, schedules, results, engines.duckdb)
        yield Services(responder, leases, everything, library, runs, teaching, tracer)
