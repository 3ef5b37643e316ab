"""The graph: its nodes, and the edges between them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph

from config.secrets import Redactor
from graph import routes
from graph.context.prompt_builder import PromptBuilder
from graph.control.remember import Remember
from graph.control.replies import AskUser, CannotAnswer, StaySilent
from graph.control.report import Report
from graph.control.schedule import ScheduleTool
from graph.control.tool import ControlTool
from graph.model.client import ModelClient
from graph.nodes.abandon import abandon
from graph.nodes.agent import AskModel
from graph.nodes.confirm import confirm
from graph.nodes.control import RunControlTool
from graph.nodes.gather import Gather
from graph.nodes.part import Part, RunPart
from graph.nodes.plan import PlanReport
from graph.nodes.prepare import Prepare
from graph.nodes.respond import respond
from graph.nodes.schedule import ProposeSchedule, SaveSchedule
from graph.nodes.shortcut import shortcut
from graph.nodes.tools import RunTool
from graph.nodes.verify import Verify
from graph.schedules.condition import Conditions
from graph.schedules.plan import ScheduleStore
from graph.spans import trace_nodes
from graph.state import Graph, State, Task, TurnContext
from tools.registry import Resources


def build_graph(
    resources: Resources,
    model: ModelClient,
    tools: Sequence[BaseTool],
    prompt_builder: PromptBuilder,
    schedules: ScheduleStore,
    checkpointer: BaseCheckpointSaver[Any],
) -> Graph:
    settings, results = resources.settings, resources.results
    steps, wait = settings.docmind_max_steps, settings.docmind_approval_minutes * 60
    run_tool = RunTool(tools, resources.sources, Redactor(settings))

    assert resources.sources.thread
    conditions = Conditions(resources.sources.thread.duckdb, resources.sources.rights)
    verify = Verify(prompt_builder, results, steps)
    schedule = ScheduleTool(results, conditions, verify, settings.file.timezone, wait)
    control_tools: list[ControlTool[Any]] = [
        AskUser(),
        CannotAnswer(),
        Remember(prompt_builder.knowledge),
        Report(),
        schedule,
        StaySilent(),  # last, because it is offered for some of a thread's messages only
    ]
    # An operator's own tool keeps its name.
    left_out = {*resources.sources.rights.disabled_tools, *(tool.name for tool in tools)}
    if named := settings.docmind_tools:
        # In version 0.1, DOCMIND_TOOLS did not stop people from scheduling in plain words.
        left_out |= {tool.name for tool in control_tools} - {*named, schedule.name}
    control = {tool.name: tool for tool in control_tools if tool.name not in left_out}

    def shared_nodes() -> StateGraph[State, TurnContext, State, State]:
        """The nodes that a turn and a part of a report have in common."""
        graph = StateGraph(State, context_schema=TurnContext)
        graph.add_node("prepare", Prepare(prompt_builder))
        graph.add_node("shortcut", shortcut)
        graph.add_node("tools", run_tool, input_schema=Task)
        return graph

    part = shared_nodes()
    part.add_node("agent", AskModel(prompt_builder, model, steps, control={}, may_pause=False))
    part.add_edge(START, "prepare")
    part.add_conditional_edges("prepare", routes.shortcut_or_agent)
    part.add_conditional_edges(
        "shortcut", partial(routes.after_shortcut, if_costly="refuse"), ["tools"]
    )
    part.add_conditional_edges(
        "agent",
        partial(routes.after_agent, if_costly="refuse"),
        {"agent": "agent", "tools": "tools", "verify": END, "respond": END},
    )
    part.add_conditional_edges("tools", routes.agent_or_respond, {"agent": "agent", "respond": END})

    if settings.traces_url:
        trace_nodes(part)

    graph = shared_nodes()
    graph.add_node("agent", AskModel(prompt_builder, model, steps, control))
    graph.add_node("abandon", abandon)
    graph.add_node("plan", PlanReport(prompt_builder, model))
    # A part is checkpointed as a whole when it ends, so a crash repeats only those that had not.
    graph.add_node("part", RunPart(part.compile(checkpointer=False)), input_schema=Part)
    graph.add_node("gather", Gather(settings.sql_approval_cost, wait))
    turned_off = schedule.name in resources.sources.rights.disabled_tools
    graph.add_node("propose_schedule", ProposeSchedule(schedule, turned_off))
    graph.add_node("confirm", confirm)
    graph.add_node("save_schedule", SaveSchedule(schedules))
    graph.add_node("verify", verify, destinations=("agent", "respond"))
    graph.add_node("respond", respond)
    for name, tool in control.items():
        graph.add_node(name, RunControlTool(tool))
        route = partial(routes.after_control_tool, next_node=tool.next_node)
        graph.add_conditional_edges(name, route, ["agent", "respond", tool.next_node])

    graph.add_conditional_edges(START, routes.first)
    graph.add_edge("abandon", "prepare")
    graph.add_conditional_edges("prepare", routes.after_prepare)
    graph.add_conditional_edges(
        "shortcut", partial(routes.after_shortcut, if_costly="hold"), ["tools", "agent", "respond"]
    )
    graph.add_conditional_edges(
        "agent",
        partial(routes.after_agent, if_costly="hold"),
        ["agent", "tools", "verify", "respond", *control],
    )
    graph.add_conditional_edges("tools", routes.after_tool)
    graph.add_conditional_edges("plan", routes.after_plan, ["part", "respond"])
    graph.add_edge("part", "gather")
    graph.add_conditional_edges(
        "gather", routes.after_gather, ["confirm", "agent", "respond", *control]
    )
    graph.add_conditional_edges("propose_schedule", routes.after_proposal)
    graph.add_edge("save_schedule", "respond")
    graph.add_edge("respond", END)
    if settings.traces_url:
        trace_nodes(graph)
    return graph.compile(checkpointer)
