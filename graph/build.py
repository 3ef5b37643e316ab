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

    prepare = Prepare(prompt_builder)

    part = StateGraph(State, context_schema=TurnContext)
    part.add_edge(START, "prepare")
    _add(part, "prepare", prepare, routes.shortcut_or_agent, "shortcut", "agent")
    _add(part, "shortcut", shortcut, partial(routes.after_shortcut, if_costly="refuse"), "tools")
    ask = AskModel(prompt_builder, model, steps, control={}, may_pause=False)
    after_agent = partial(routes.within_part, route=partial(routes.after_agent, if_costly="refuse"))
    _add(part, "agent", ask, after_agent, "agent", "tools", END)
    after_tool = partial(routes.within_part, route=routes.agent_or_respond)
    _add(part, "tools", run_tool, after_tool, "agent", END, takes=Task)
    if settings.traces_url:
        trace_nodes(part)

    graph = StateGraph(State, context_schema=TurnContext)
    graph.add_conditional_edges(START, routes.first)
    graph.add_node("abandon", abandon).add_edge("abandon", "prepare")
    openings = ("shortcut", "plan", "propose_schedule", "agent")
    _add(graph, "prepare", prepare, routes.after_prepare, *openings)
    after_shortcut = partial(routes.after_shortcut, if_costly="hold")
    _add(graph, "shortcut", shortcut, after_shortcut, "tools", "agent", "respond")
    ask = AskModel(prompt_builder, model, steps, control)
    after_agent = partial(routes.after_agent, if_costly="hold")
    _add(graph, "agent", ask, after_agent, "agent", "tools", "verify", "respond", *control)
    _add(graph, "tools", run_tool, routes.after_tool, "gather", "agent", "respond", takes=Task)
    for name, tool in control.items():
        route = partial(routes.after_control_tool, next_node=tool.next_node)
        _add(graph, name, RunControlTool(tool), route, "agent", "respond", tool.next_node)
    _add(graph, "plan", PlanReport(prompt_builder, model), routes.after_plan, "part", "respond")
    # A part is checkpointed as a whole when it ends, so a crash repeats only those that had not.
    graph.add_node("part", RunPart(part.compile(checkpointer=False)), input_schema=Part)
    graph.add_edge("part", "gather")
    gather = Gather(settings.sql_approval_cost, wait)
    _add(graph, "gather", gather, routes.after_gather, "confirm", "agent", "respond", *control)
    turned_off = schedule.name in resources.sources.rights.disabled_tools
    propose = ProposeSchedule(schedule, turned_off)
    _add(graph, "propose_schedule", propose, routes.after_proposal, "confirm", "respond")
    graph.add_node("confirm", confirm)
    graph.add_node("save_schedule", SaveSchedule(schedules)).add_edge("save_schedule", "respond")
    graph.add_node("verify", verify, destinations=("agent", "respond"))
    graph.add_node("respond", respond).add_edge("respond", END)
    if settings.traces_url:
        trace_nodes(graph)
    return graph.compile(checkpointer)


def _add(
    graph: StateGraph[State, TurnContext, State, State],
    name: str,
    node: routes.Node,
    route: routes.Route,
    *targets: str,
    takes: type[Any] = State,
) -> None:
    """Adds a node whose route picks the next one from `targets`."""
    graph.add_node(name, routes.routed(node, route), input_schema=takes, destinations=targets)
