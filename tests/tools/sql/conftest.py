import asyncio

import psycopg2
import pytest

from config.access import Rights
from config.settings import Settings
from tools.context import CONTEXT_KEY, ToolContext
from tools.documents.library import Library
from tools.registry import SQL_TOOL, Resources, build_tools
from tools.results import Evidence, ResultStore
from tools.sql.postgres.source import PostgresEngine
from tools.sql.schema.prompt_text import SchemaQuestion
from tools.sql.sources import NamedSource, Sources


class Client:
    """The tool on one database, called as the graph calls it."""

    def __init__(self, url, redis, rights=None, **settings):
        self.url = url
        settings = Settings(database_url=url, **settings)
        rights = rights or Rights()
        self.source = PostgresEngine(settings).source(rights)
        self.database, self.catalog = self.source.database, self.source.catalog
        self.results = ResultStore(redis, 600)
        sources = Sources(rights, {"main": NamedSource("main", self.source)})
        resources = Resources(settings, sources, self.results, Library(settings))
        self.schema_prompt = sources.database("main").prompt
        self.tools = {tool.name: tool for tool in build_tools(resources)}
        self.tool = self.tools[SQL_TOOL]

    async def call(self, sql, **configurable):
        call = {"type": "tool_call", "id": "1", "name": self.tool.name, "args": {"query": sql}}
        return await self.tool.ainvoke(
            call, {"configurable": {CONTEXT_KEY: ToolContext(**configurable)}}
        )

    async def result(self, sql):
        evidence = Evidence(**(await self.call(sql)).artifact)
        [result] = await self.results.get([evidence.result_id])
        return result

    async def cell(self, sql):
        return (await self.result(sql)).rows[0][0]

    async def shown(self, *questions, used=(), max_tokens=7500):
        """The schema's text, once every table's values and facts have been read."""
        schema = await self.source.schema(max_age=0)
        async with asyncio.timeout(60):
            while True:
                sample = await self.schema_prompt.values.value_sample(schema)
                await self.schema_prompt.values.prioritize(sample, (), schema.tables)
                if len(sample.tables) == len(sample.facts) == len(schema.tables):
                    break
                await asyncio.sleep(0.05)
        thread = [SchemaQuestion(text=each, used=used) for each in questions]
        return await self.schema_prompt.describe(thread, max_tokens)

    async def use(self, tool, **arguments):
        return await self.tools[tool].ainvoke(arguments)

    def admin(self, sql):
        """Runs SQL on a connection of its own, past every layer."""
        connection = psycopg2.connect(self.url)
        try:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None
        finally:
            connection.close()


@pytest.fixture
async def connect(redis):
    clients = []

    def connect(url, **settings):
        clients.append(Client(url, redis, **settings))
        return clients[-1]

    yield connect
    for client in clients:
        await client.database.close()


@pytest.fixture
def client(connect, database_url):
    return connect(database_url)
