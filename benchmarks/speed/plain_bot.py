"""The baseline of benchmarks.speed: the plainest bot that answers the same question.

Threads are kept in memory, each query has a new connection, and nothing is queued or checked.
"""

import asyncio
import os
from contextlib import closing

import psycopg2
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

SYSTEM = "Answer from PostgreSQL: sales_data(id, product_name, region, amount, sale_date)."


@tool
def query_sql_database(query: str) -> str:
    """Run one PostgreSQL SELECT and get its rows."""
    with closing(psycopg2.connect(os.environ["DATABASE_URL"])) as held, held.cursor() as cursor:
        cursor.execute(query)
        names = [column.name for column in cursor.description]
        rows = [names, ["---"] * len(names), *cursor.fetchall()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


async def main():
    env = os.environ
    chat = ChatOpenAI(base_url=env["LLM_BASE_URL"], model=env["LLM_MODEL"], api_key="unset")
    model = chat.bind_tools([query_sql_database])

    async def agent(state):
        return {"messages": [await model.ainvoke([SystemMessage(SYSTEM), *state["messages"]])]}

    builder = StateGraph(MessagesState)
    builder.add_node("agent", agent)
    builder.add_node("tools", ToolNode([query_sql_database]))
    builder.add_edge(START, "agent")
    builder.add_conditional_edges("agent", tools_condition)
    builder.add_edge("tools", "agent")
    graph = builder.compile(InMemorySaver())
    app = AsyncApp(client=AsyncWebClient(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"]))

    @app.event("app_mention")
    async def answer(event, say):
        thread = event.get("thread_ts") or event["ts"]
        asked = {"messages": [("user", event["text"])]}
        state = await graph.ainvoke(asked, {"configurable": {"thread_id": thread}})
        *_, table, words = state["messages"]
        text = f"{words.text}\n```\n{table.text}\n```"
        await say(text, thread_ts=thread, unfurl_links=False, unfurl_media=False)

    @app.event("message")
    async def ignore():
        pass

    await AsyncSocketModeHandler(app, env["SLACK_APP_TOKEN"]).start_async()


if __name__ == "__main__":
    asyncio.run(main())
