"""A run's figures, as JSON and as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from docmind.evaluation.journal import CaseResult

_COSTS = ("model_calls", "tokens_in", "tokens_out", "seconds")


def summary(results: Sequence[CaseResult]) -> dict[str, Any]:
    judged = [result for result in results if result.turns]
    categories: dict[str, list[CaseResult]] = {}
    for result in judged:
        categories.setdefault(result.category or "(none)", []).append(result)
    return {
        **_figures(judged),
        "categories": {name: _figures(categories[name]) for name in sorted(categories)},
        "wrong": [
            {"id": result.id, "turn": number, "why": turn.why}
            for result in judged
            for number, turn in enumerate(result.turns, 1)
            if turn.correct is False
        ],
        "broken": [{"id": each.id, "why": each.broken} for each in results if each.broken],
        "unfinished": [
            {"id": each.id, "why": each.unfinished} for each in results if each.unfinished
        ],
    }


def changes(
    results: Sequence[CaseResult], earlier: Mapping[str, CaseResult]
) -> dict[str, Any] | None:
    """How the verdicts differ from the last run's, for the turns that both judged alike."""
    cases = [(earlier[each.id], each) for each in results if each.id in earlier]
    turns = [
        ({"id": case.id, "turn": number}, then.correct, now.correct)
        for before, case in cases
        for number, (then, now) in enumerate(zip(before.turns, case.turns, strict=False), 1)
        if (then.question, then.gold) == (now.question, now.gold)
        and None not in (then.correct, now.correct)
    ]
    if not turns:
        return None
    return {
        "knowledge_changed": any(b.knowledge not in ("", case.knowledge) for b, case in cases),
        "before": _score([bool(then) for _, then, _ in turns]),
        "after": _score([bool(now) for _, _, now in turns]),
        "now_right": [turn for turn, then, now in turns if now and not then],
        "now_wrong": [turn for turn, then, now in turns if then and not now],
    }


def _figures(results: Sequence[CaseResult]) -> dict[str, Any]:
    turns = [turn for result in results for turn in result.turns]
    whole = [all(turn.correct is not False for turn in result.turns) for result in results]
    return {
        "turns": _score([turn.correct for turn in turns if turn.correct is not None]),
        "conversations": _score(whole),
        **{name: round(sum(getattr(turn, name) for turn in turns), 1) for name in _COSTS},
    }


def _score(verdicts: Sequence[bool]) -> dict[str, Any]:
    correct, total = sum(verdicts), len(verdicts)
    return {"correct": correct, "total": total, "accuracy": correct / total if total else None}


def print_table(figures: dict[str, Any]) -> None:
    table = Table("Category", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in ("Turns", "Conversations", "Calls", "Tokens in", "Tokens out", "Seconds"):
        table.add_column(title, justify="right")
    for name, row in [*figures["categories"].items(), ("All", figures)]:
        scores = [_shown(row["turns"]), _shown(row["conversations"])]
        table.add_row(Text(name), *scores, *(f"{row[cost]:,.0f}" for cost in _COSTS))
    console = Console()
    console.width = max(console.width, 120)  # a figure is never cut short
    console.print(table)
    if since := figures.get("since_last_run"):
        knowledge = "has changed" if since["knowledge_changed"] else "is the same"
        print(
            f"Since the last run, the knowledge {knowledge}: "
            f"{_shown(since['before'])} before, {_shown(since['after'])} now."
        )
        for title, key in (("Now right", "now_right"), ("Now wrong", "now_wrong")):
            if names := [f"{each['id']} (turn {each['turn']})" for each in since[key]]:
                print(f"{title}: {', '.join(names)}")
    for each in figures["broken"]:
        print(f"Broken, and not counted: {each['id']}: {each['why']}")
    if unfinished := figures["unfinished"]:
        print(f"Unfinished, and not counted: {len(unfinished)}. {unfinished[-1]['why']}")


def _shown(score: dict[str, Any]) -> str:
    return f"{score['correct']}/{score['total']} {score['accuracy']:.1%}" if score["total"] else "-"
