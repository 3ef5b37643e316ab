"""The command line. A command imports its work only when it runs, so that --help is quick."""

import gc
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from docmind.audit.outcome import Outcome
from docmind.cli.setup import setup_commands

app = typer.Typer(
    help="A data analyst for Slack, Discord, the browser and the terminal. It answers questions "
    "from your databases, spreadsheets and documents.",
    epilog="Start with `docmind demo`. For your own data, set DATABASE_URL and a model's key in "
    ".env, and run `docmind doctor`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they show local variables, which hold secrets
)
app.add_typer(setup_commands(), name="setup")
knowledge = typer.Typer(
    help="Keep notes and verified queries in a file.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(knowledge, name="knowledge")

ThreadOption = Annotated[
    str | None, typer.Option("--thread", metavar="ID", help="Start or continue a named thread.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON line per question.")]
TraceOption = Annotated[bool, typer.Option("--trace", help="Show each step on standard error.")]
ProfileOption = Annotated[
    str | None, typer.Option("--profile", metavar="NAME", help="Ask with this profile's rights.")
]
FileOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--file",
        metavar="PATH",
        exists=True,
        dir_okay=False,
        help="Drop a data file or a document into the thread. May be repeated.",
    ),
]
YesOption = Annotated[bool, typer.Option("--yes", help="Say yes to costly queries and to notes.")]
PortOption = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help="The page's port. Default: 8501. 0: any."),
]


def _run(command: Coroutine[Any, Any, int], **options: Any) -> None:
    from docmind.cli.runner import run

    run(command, **options)


@app.command()
def demo(
    thread: ThreadOption = None,
    as_json: JsonOption = False,
    trace: TraceOption = False,
    profile: ProfileOption = None,
    yes: YesOption = False,
    file: FileOption = None,
    web: Annotated[bool, typer.Option("--web", help="Ask in the browser instead.")] = False,
    port: PortOption = None,
) -> None:
    """Try it on embedded servers and sample data."""
    from docmind.cli.chat import ChatOptions
    from docmind.cli.demo import run_demo, run_web_demo
    from docmind.cli.web import WebOptions

    if web and (thread or as_json or trace or yes or file):
        raise typer.BadParameter("only --port and --profile go with it", param_hint="--web")
    if port is not None and not web:
        raise typer.BadParameter("it goes with --web", param_hint="--port")
    if web:
        _run(run_web_demo(WebOptions(port, profile)), interrupted=0)
    _run(run_demo(ChatOptions(thread, as_json, trace, profile, yes, file or ())))


@app.command()
def serve(
    role: Annotated[
        Literal["all", "gateway", "worker"],
        typer.Option(help="Take questions in (gateway), answer them (worker), or both."),
    ] = "all",
) -> None:
    """Answer in Slack and Discord, if their tokens are set."""
    import uvloop

    from docmind.cli.serve import run_serve

    _run(run_serve(role), interrupted=0, loop=uvloop.new_event_loop)


@app.command()
def web(
    port: PortOption = None,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give the link this profile's rights.")
    ] = None,
    worker: Annotated[
        bool, typer.Option(help="Answer questions here too, or leave them to `serve`.")
    ] = True,
    link: Annotated[
        bool, typer.Option("--link", help="Only print another link to the page that is running.")
    ] = False,
) -> None:
    """Serve the web page, and print a link that signs you in."""
    from docmind.cli.web import WebOptions, run_link, run_web

    options = WebOptions(port, profile)
    _run(run_link(options) if link else run_web(options, worker), interrupted=0)


@app.command()
def chat(
    thread: ThreadOption = None,
    as_json: JsonOption = False,
    trace: TraceOption = False,
    profile: ProfileOption = None,
    yes: YesOption = False,
    file: FileOption = None,
) -> None:
    """Ask one question per line of input; `exit` leaves."""
    from docmind.cli.chat import ChatOptions, run_chat

    _run(run_chat(ChatOptions(thread, as_json, trace, profile, yes, file or ())))


@app.command()
def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION")],
    thread: ThreadOption = None,
    as_json: JsonOption = False,
    trace: TraceOption = False,
    profile: ProfileOption = None,
    yes: YesOption = False,
    file: FileOption = None,
) -> None:
    """Ask one question."""
    from docmind.cli.chat import ChatOptions, run_ask

    _run(run_ask(" ".join(question), ChatOptions(thread, as_json, trace, profile, yes, file or ())))


@app.command()
def report(
    topic: Annotated[list[str], typer.Argument(metavar="TOPIC")],
    thread: ThreadOption = None,
    as_json: JsonOption = False,
    trace: TraceOption = False,
    profile: ProfileOption = None,
) -> None:
    """Answer several questions on a topic, and sum them up."""
    from docmind.cli.chat import ChatOptions, run_ask

    _run(run_ask(f"report: {' '.join(topic)}", ChatOptions(thread, as_json, trace, profile)))


@app.command()
def mcp(
    profile: ProfileOption = None,
    allow_costly: Annotated[
        bool, typer.Option("--allow-costly", help="Run costly queries instead of refusing them.")
    ] = False,
) -> None:
    """Serve the tools to an editor or assistant, over MCP."""
    from docmind.cli.mcp import run_mcp

    _run(run_mcp(profile, allow_costly), interrupted=0)


@app.command()
def index(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")],
    remove: Annotated[
        bool, typer.Option("--remove", help="Drop the folder's files from the index.")
    ] = False,
) -> None:
    """Add a folder of documents, or bring it up to date."""
    from docmind.cli.documents import run_index

    _run(run_index(folder, remove))


@app.command()
def search(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line per query.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many passages to show.")] = 5,
) -> None:
    """Search the documents. Without QUERY, it reads one query per line of input."""
    from docmind.cli.documents import run_search

    _run(run_search(" ".join(query) if query else None, as_json, limit))


@knowledge.command("export")
def export_knowledge(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]")] = None,
) -> None:
    """Write every profile's notes and saved verified queries, as TOML."""
    from docmind.cli.knowledge import run_export

    _run(run_export(file))


@knowledge.command("import")
def import_knowledge(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    prune: Annotated[
        bool, typer.Option("--prune", help="Also remove those that the file does not have.")
    ] = False,
) -> None:
    """Add and update notes and verified queries from an exported file."""
    from docmind.cli.knowledge import run_import

    _run(run_import(file, prune))


@app.command()
def doctor() -> None:
    """Check the set-up, and say how to fix what is wrong."""
    from docmind.cli.doctor.command import run_doctor

    _run(run_doctor())


@app.command("eval")
def evaluate(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", show_default=False)] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Use the demo's database and, without FILE, its cases.")
    ] = False,
    db: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only the cases whose db is NAME.")
    ] = None,
    each_db: Annotated[
        bool | None,
        typer.Option(
            "--each-db/--one-db",
            help="Run each case on the server's database that its db names, or all on the "
            "configured one. Default: the first if the cases name several.",
            show_default=False,
        ),
    ] = None,
    results: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to record each turn.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not resume a stopped run.")] = False,
    min_accuracy: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="Exit with 1 if fewer turns are right: 0.8, or 80%."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    profile: ProfileOption = None,
) -> None:
    """Measure accuracy on questions with known answers."""
    from docmind.cli.eval import EvalOptions, run_eval

    chosen = EvalOptions(
        file, demo, db or [], each_db, results, fresh, min_accuracy, as_json, profile
    )
    _run(run_eval(chosen))


@app.command()
def export_cases() -> None:
    """Print the answers that were rated down, as cases for eval."""
    from docmind.cli.eval import run_export

    _run(run_export())


@app.command()
def audit(
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A date, a time, or how long ago: 7d.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="The same; a date includes that day.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="WHO", help="Asked by this id or name.")
    ] = None,
    place: Annotated[
        str | None, typer.Option(metavar="ID", help="In this channel or thread.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="Under this profile; none for no access.")
    ] = None,
    outcome: Annotated[Outcome | None, typer.Option(help="How the question ended.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="It called this tool.")] = None,
    tool_outcome: Annotated[
        Literal["ok", "refused", "failed", "held"] | None,
        typer.Option(help="One of its tool calls ended so."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="It called a tool on this source.")
    ] = None,
    rating: Annotated[
        Literal["up", "down"] | None, typer.Option(help="Someone rated its answer so.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Only the latest N. Default: 50 in the table."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Sum up use by person, place, profile and day.")
    ] = False,
) -> None:
    """Read the audit log, newest first."""
    from docmind.audit.filters import Filters
    from docmind.cli.audit import AuditOptions, run_audit

    filters = Filters(user, place, profile, outcome, tool, tool_outcome, rating, source)
    _run(run_audit(filters, AuditOptions(since, until, limit, as_json, as_csv, summary)))


def main() -> None:
    gc.set_threshold(50_000)  # with the default, needless collections take a fifth of start-up
    app(prog_name="docmind")
