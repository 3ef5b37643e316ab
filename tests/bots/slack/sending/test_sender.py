import asyncio
import time

import pytest

from bots.platform import Request
from bots.post_log import PostLog, Undeliverable
from bots.slack.address import SlackAddress
from bots.slack.api import SlackUnavailable
from bots.slack.sending.sender import SlackSender
from config.errors import SetupError
from config.file import ConfigFile
from config.settings import Settings
from graph.answer import Answer, Pause, Step
from graph.question import Decision, Question, Rerun
from tests.support.service import until
from tests.support.slack import BOT, BOT_ID, Fault
from tests.support.slack_rules import blocks_of, buttons_of, shown
from tools.results import Column, QueryResult

POST = "chat.postMessage"
LONG = "\n\n".join(f"Paragraph {number}. " + "word " * 200 for number in range(30))


def result_of(rows):
    columns = (Column(name="region"), Column(name="amount", kind="number"))
    return QueryResult(sql="SELECT 1", columns=columns, rows=rows)


def answer_of(text="**Sales** rose.", rows=(("华东", "1800.00"), (None, "-5"))):
    steps = (Step(node="agent", state="analyzing"),)
    return Answer(text=text, results=(result_of(rows),), sources=("sales_data",), steps=steps)


MANY = answer_of(rows=[(f"r{number}", "1") for number in range(500)])
RANKING = answer_of(rows=[("a", "3"), ("b", "2"), ("c", "1")])


class Job:
    """One question, and the calls that a worker makes for it."""

    def __init__(self, sender, redis, address, text, **fields):
        name = f"q{time.time_ns()}"
        thread_id = address.queue_id if fields.get("threadless") else address.thread_id
        question = Question(id=name, thread_id=thread_id, asker="U", place="C", text=text)
        self.request = Request(
            platform="slack",
            question=question,
            asked_at=time.time(),
            address=address.dump(),
            **fields,
        )
        self.sender, self.thread = sender, address.thread_ts or None
        self.redis, self.post_log = redis, PostLog(redis, name, lambda: asyncio.sleep(0))

    def again(self, request, **changes):
        """Go on with `request` as a new question, as after a pause or in a schedule."""
        name = f"q{time.time_ns()}"
        question = request.question.model_copy(update={"id": name, **changes})
        self.request = request.model_copy(update={"question": question})
        self.post_log = PostLog(self.redis, name, lambda: asyncio.sleep(0))

    async def prepare(self):
        self.request = await self._retried(self.sender.prepare, self.request, self.post_log)
        return self.request

    async def deliver(self, answer):
        await self._retried(self.sender.deliver, self.request, answer, self.post_log)

    async def show(self, status):
        await self.sender.show_progress(self.request, status, self.post_log)

    async def clear(self):
        await self._retried(self.sender.clear_progress, self.request, self.post_log)

    async def _retried(self, method, *arguments):
        for _ in range(100):
            try:
                return await method(*arguments)
            except SlackUnavailable:
                continue
        raise AssertionError("it never went through")


@pytest.fixture
def style():
    return "native"


@pytest.fixture
async def sender(slack, redis, style):
    env = {name.lower(): value for name, value in slack.env.items()}
    sender = SlackSender(Settings(**env, file=ConfigFile(table_style=style)), redis)
    yield sender
    await sender.close()


@pytest.fixture
def asked(slack, sender, redis):
    def asked(text="sales?", channel="C1", thread=None, **fields):
        ts = slack.add(channel, thread, user="U1", text=f"<@{BOT}> {text}")["ts"]
        root = thread or ("" if channel == "D1" else ts)
        address = SlackAddress(
            team="T1", channel=channel, bot=BOT, bot_id=BOT_ID, ts=ts, thread_ts=root
        )
        return Job(sender, redis, address, text, **fields)

    return asked


@pytest.fixture
def commanded(slack, sender, redis):
    async def commanded(text="sales?", channel="C1"):
        url = await slack.command(text, channel=channel)
        address = SlackAddress(
            team="T1", channel=channel, bot=BOT, response_url=url, asker_name="ann"
        )
        return Job(sender, redis, address, text, threadless=True)

    return commanded


def all_shown(messages):
    return "\n".join(map(shown, messages))


async def test_a_usual_answer_is_one_call(slack, asked):
    job = asked()
    await job.prepare()
    await job.deliver(answer_of())
    await job.clear()
    assert [method for method, _ in slack.calls] == [POST]
    [message] = slack.bot_messages("C1", job.thread)
    assert shown(message).splitlines() == [
        "**Sales** rose.",
        "region | amount",
        "华东 | 1,800.00",
        "NULL | -5.00",
        "Source: sales_data",
    ]
    assert message["text"] == "*Sales* rose."
    assert blocks_of(message, "table")[0]["column_settings"][1] == {"align": "right"}
    assert list(buttons_of(message)) == ["sql", "steps", "csv", "xlsx", "up", "down"]


async def test_a_commands_reply_has_no_buttons(slack, asked):
    job = asked("help")
    await job.deliver(Answer(text="Ask me."))
    assert buttons_of(slack.answers("C1", job.thread)[0]) == {}


@pytest.mark.parametrize("style", ["markdown"])
async def test_the_markdown_style_posts_pipe_tables(slack, asked):
    job = asked()
    await job.deliver(answer_of())
    [message] = slack.answers("C1", job.thread)
    assert "| 华东 | 1,800.00 |" in shown(message) and not blocks_of(message, "table")


@pytest.mark.parametrize("channel", ["C1", "D1"])
@pytest.mark.parametrize("fault", [Fault.LOST_REPLY, Fault.SERVER_ERROR, Fault.RATE_LIMIT])
async def test_each_message_of_a_long_answer_arrives_once(slack, asked, fault, channel):
    slack.page_size = 1
    job = asked(channel=channel)
    slack.fail(POST, fault, None, fault, fault)
    slack.fail("conversations.replies", Fault.RATE_LIMIT, Fault.SERVER_ERROR)
    await job.deliver(answer_of(LONG))
    await job.deliver(answer_of(LONG))
    messages = slack.answers(channel, job.thread)
    assert all_shown(messages).split("\nregion")[0].split() == LONG.split()
    assert [bool(buttons_of(message)) for message in messages] == [False, False, True]
    assert slack.struck[fault] >= 2 and not slack.deleted


async def test_a_paused_workers_duplicate_is_deleted(slack, asked):
    job, wake = asked(), asyncio.Event()
    slack.fail(POST, wake.wait)
    paused = asyncio.create_task(job.deliver(answer_of()))
    await until(lambda: slack.called(POST))
    await job.deliver(answer_of())
    wake.set()
    await paused
    assert len(slack.answers("C1", job.thread)) == len(slack.deleted) == 1


async def test_rejected_blocks_become_plain_text_for_good(slack, asked):
    job = asked()
    slack.fail(POST, None, Fault.REJECT_BLOCKS, Fault.LOST_REPLY)
    await job.deliver(answer_of(LONG))
    first, *plain = slack.answers("C1", job.thread)
    assert first["blocks"] and not any("blocks" in message for message in plain)
    assert all_shown([first, *plain]).split("```")[0].split() == LONG.split()
    assert "| 华东   | 1,800.00 |" in plain[-1]["text"]
    assert plain[-1]["text"].endswith("Source: sales_data")


@pytest.mark.parametrize("times", [2, 3])
async def test_blocks_that_keep_breaking_slack_become_plain_text(slack, asked, times):
    job = asked()
    slack.fail(POST, *["internal_error"] * times)
    await job.deliver(answer_of())
    [message] = slack.answers("C1", job.thread)
    assert "1,800.00" in shown(message) and ("blocks" in message) == (times == 2)


@pytest.mark.parametrize(
    "code", ["thread_not_found", "not_in_channel", "is_archived", "missing_scope"]
)
async def test_a_closed_door_ends_the_job(slack, asked, code):
    slack.fail(POST, code)
    with pytest.raises(Undeliverable, match=code):
        await asked().deliver(answer_of())
    assert len(slack.calls) == 1


@pytest.mark.parametrize("fault", [Fault.LOST_REPLY, Fault.RATE_LIMIT])
@pytest.mark.parametrize(
    "method", ["files.getUploadURLExternal", "upload", "files.completeUploadExternal"]
)
async def test_a_large_result_is_attached_once(slack, asked, fault, method):
    job = asked()
    slack.fail(method, fault)
    await job.deliver(MANY)
    await job.deliver(MANY)
    [message], [file] = slack.answers("C1", job.thread), slack.shared_files("C1", job.thread)
    assert "Showing 20 of 500 rows." in shown(message)
    assert len(file["content"].decode("utf-8-sig").splitlines()) == 501


async def test_a_failed_upload_is_said_and_the_answer_stands(slack, asked):
    job = asked()
    slack.scopes.remove("files:write")
    await job.deliver(MANY)
    slack.scopes.add("files:write")
    await job.deliver(MANY)
    answer, notice = slack.bot_messages("C1", job.thread)
    assert "Sales" in shown(answer)
    assert "could not attach result.csv" in shown(notice) and "missing_scope" in shown(notice)


async def test_a_chart_is_native_where_it_fits_and_else_a_picture(slack, asked):
    native, rejected, wordy = (asked("as a bar chart") for _ in range(3))
    await native.deliver(RANKING)
    slack.fail(POST, Fault.REJECT_BLOCKS)
    await rejected.deliver(RANKING)
    rows = [("a name of more than twenty letters", "3"), ("b", "2"), ("c", "1")]
    await wordy.deliver(answer_of(rows=rows))
    [message] = slack.bot_messages("C1", native.thread)
    [series] = blocks_of(message, "data_visualization")[0]["chart"]["series"]
    assert [(p["label"], p["value"]) for p in series["data"]] == [("a", 3), ("b", 2), ("c", 1)]
    for job in (rejected, wordy):
        [file] = slack.shared_files("C1", job.thread)
        assert file["content"].startswith(b"\x89PNG")


async def test_a_command_posts_its_question_once_and_is_answered_under_it(slack, commanded):
    job = await commanded("<!channel> " + "&" * 50_000)
    slack.fail(POST, Fault.LOST_REPLY)
    request = await job.prepare()
    await job.deliver(answer_of())
    [question] = slack.bot_messages("C1")
    assert question["text"].startswith("*ann asked:*") and question["text"].endswith("…")
    assert request.question.thread_id == f"slack:T1:C1:{question['ts']}"
    assert not request.threadless and "response_url" not in request.address
    assert len(slack.answers("C1", question["ts"])) == 1


@pytest.mark.parametrize("with_the_bot", [True, False])
async def test_a_command_is_direct_only_in_the_bots_own_messages(slack, commanded, with_the_bot):
    slack.outside = set() if with_the_bot else {"D1"}
    job = await commanded(channel="D1")
    question = (await job.prepare()).question
    await job.deliver(answer_of())
    assert question.direct == (question.thread_id == "slack:T1:D1") == with_the_bot
    assert (len(slack.answers("D1")), len(slack.ephemerals)) == ((2, 0) if with_the_bot else (0, 2))


async def test_outside_the_channel_it_answers_and_says_how_to_get_follow_ups(slack, commanded):
    slack.outside.add("C1")
    job = await commanded()
    slack.fail("response_url", None, Fault.RATE_LIMIT)
    await job.prepare()
    await job.show("Querying…")
    await job.deliver(MANY)
    await job.clear()
    question, answer = slack.bot_messages("C1")
    assert "sales?" in shown(question)
    assert "| r19    |      1 |" in shown(answer) and "/invite" in shown(answer)
    assert "csv" not in buttons_of(answer)


@pytest.mark.parametrize("rejected", [None, 0, 2])
async def test_outside_the_channel_an_endless_answer_says_that_it_is_cut(
    slack, commanded, rejected
):
    slack.outside.add("C1")
    job = await commanded()
    await job.prepare()
    if rejected is not None:
        slack.fail("response_url", *[None] * rejected, Fault.REJECT_BLOCKS)
    await job.deliver(answer_of(LONG * 3))
    assert len(slack.called("response_url")) <= 5
    assert "does not fit" in shown(slack.bot_messages("C1")[-1])


@pytest.mark.parametrize("error", [None, "The model failed."])  # that turn is remembered too
async def test_a_peoples_thread_is_read_newest_first_and_then_only_what_is_new(slack, asked, error):
    slack.page_size = 15
    alert = {"bot_profile": {"name": "Pager"}, "attachments": [{"fallback": "Sales &lt; plan"}]}
    thread = slack.add("C1", bot_id="B7", text="", **alert)["ts"]
    for number in range(100):
        slack.add("C1", thread, user="U2", text=f"remark {number}")
    job = asked(thread=thread, own_thread=False)
    slack.add("C1", thread, user="U3", text="meanwhile", user_profile={"display_name": "cy"})
    slack.fail("conversations.replies", None, Fault.RATE_LIMIT)
    first, *replies = (await job.prepare()).question.earlier
    assert (first.author, first.text) == ("Pager", "Sales < plan")
    assert [each.text for each in replies] == [f"remark {number}" for number in range(50, 100)]
    await job.deliver(answer_of().model_copy(update={"error": error}))
    [since] = (await asked(thread=thread, own_thread=False).prepare()).question.earlier
    assert (since.author, since.text) == ("cy", "meanwhile")


async def test_the_bots_own_rows_never_come_back_as_remarks_or_files(slack, asked, commanded):
    slack.outside.add("C1")
    command = await commanded()
    await command.prepare()
    await command.deliver(answer_of("It is 1800."))
    slack.outside.clear()
    thread = slack.answers("C1")[-1]["ts"]
    await asked(thread=thread).deliver(answer_of("Still 1800."))
    quoted = [
        {"is_msg_unfurl": True, "text": "1800", "author_id": by} for by in (BOT, BOT_ID, None)
    ]
    quoted.append({"is_msg_unfurl": True, "text": "a person's words", "author_id": "U3"})
    files = [slack.file("result.csv", b"1800", user=BOT), slack.file("plan.csv", b"1", user="U2")]
    slack.add("C1", thread, user="U2", text="look", attachments=quoted, files=files)
    question = (await asked(thread=thread, own_thread=False).prepare()).question
    assert [each.text for each in question.earlier] == ["sales?", "look\na person's words"]
    assert [file.name for file in question.files] == ["plan.csv"]


@pytest.mark.parametrize("rejected", [False, True])
@pytest.mark.parametrize(("kind", "yes"), [("query", "run"), ("schedule", "confirm")])
async def test_a_pause_has_its_buttons_and_goes_on_in_its_thread(slack, asked, kind, yes, rejected):
    job = asked(thread=slack.add("C1", user="U2", text="hi")["ts"], own_thread=False)
    await job.prepare()
    slack.fail(POST, Fault.REJECT_BLOCKS if rejected else None)
    await job.deliver(Answer(text="Go on?", pause=Pause(id="p", kind=kind, until=0)))
    buttons = buttons_of(slack.answers("C1", job.thread)[-1])
    assert {name: "style" in each for name, each in buttons.items()} == {yes: True, "cancel": False}
    assert buttons[yes]["value"] == job.request.question.id
    job.again(job.request, decision=Decision(pause="p", yes=True))
    decided = job.request
    slack.calls.clear()
    assert await job.prepare() == decided and not slack.calls
    await job.deliver(answer_of())
    assert "1,800.00" in shown(slack.answers("C1", job.thread)[-1])


@pytest.mark.parametrize("channel", ["C1", "D1"])
async def test_a_scheduled_run_starts_one_new_thread(slack, sender, commanded, channel):
    job = await commanded("<!channel> sales?", channel)
    fresh = sender.in_new_thread(await job.prepare())
    assert fresh.threadless and set(fresh.address) == {"team", "channel", "bot"}
    job.again(Request.load(fresh.dump()), rerun=Rerun(schedule="s", sql=("SELECT 1",)))
    slack.fail(POST, Fault.LOST_REPLY)
    question = (await job.prepare()).question
    await job.deliver(answer_of())
    _, heading, *rest = slack.bot_messages(channel)
    assert heading["text"].startswith("*Scheduled:*") and heading["text"].endswith("sales?")
    if channel == "D1":
        assert question.direct and question.thread_id == "slack:T1:D1"
    else:
        assert not rest and question.thread_id == f"slack:T1:C1:{heading['ts']}"
        rest = slack.answers("C1", heading["ts"])
    assert len(rest) == 1 and "1,800.00" in shown(rest[0])


async def test_nothing_is_scheduled_where_the_bot_is_not(slack, sender, asked, commanded):
    job = asked()
    job.again(
        sender.in_new_thread(await job.prepare()), rerun=Rerun(schedule="s", sql=("SELECT 1",))
    )
    slack.outside.add("C1")
    with pytest.raises(Undeliverable):
        await job.prepare()
    prepared = await (await commanded()).prepare()
    with pytest.raises(Undeliverable, match="/invite"):
        sender.in_new_thread(prepared)


async def test_a_thread_that_cannot_be_read_is_still_answered(slack, asked):
    slack.scopes.remove("channels:history")
    job = asked(thread=slack.add("C1", user="U2", text="hi")["ts"], own_thread=False)
    assert (await job.prepare()).question.earlier == ()


async def test_nothing_is_left_out_for_a_token_that_is_then_replaced(slack, asked):
    job = asked(thread=slack.add("C1", user="U2", text="hi")["ts"], own_thread=False)
    for method in ("conversations.replies", "files.getUploadURLExternal"):
        slack.fail(method, "token_revoked")
    with pytest.raises(SetupError, match="SLACK_BOT_TOKEN"):
        await job.prepare()
    assert [each.text for each in (await job.prepare()).question.earlier] == ["hi"]
    with pytest.raises(SetupError, match="SLACK_BOT_TOKEN"):
        await job.deliver(MANY)
    await job.deliver(MANY)
    assert len(slack.answers("C1", job.thread)) == len(slack.shared_files("C1", job.thread)) == 1


async def test_progress_is_one_line_that_changes_and_goes(slack, asked):
    job = asked()
    await job.show("Thinking…")
    await job.show("Querying <!channel>…")
    [line] = slack.bot_messages("C1", job.thread)
    assert shown(line).startswith("Querying") and list(buttons_of(line)) == ["stop"]
    await job.clear()
    await job.clear()
    assert slack.bot_messages("C1", job.thread) == []


@pytest.mark.parametrize("fault", [Fault.LOST_REPLY, Fault.RATE_LIMIT, "is_archived"])
async def test_progress_that_fails_is_dropped_and_leaves_nothing(slack, asked, fault):
    job = asked()
    slack.fail(POST, fault)
    await job.show("Thinking…")
    await job.clear()
    assert len(slack.called(POST)) == 1 and slack.bot_messages("C1", job.thread) == []


async def test_progress_cancelled_on_its_way_is_still_removed(slack, asked):
    job, arrive = asked(), asyncio.Event()
    slack.fail(POST, arrive.wait)
    showing = asyncio.create_task(job.show("Thinking…"))
    await until(lambda: slack.called(POST))
    showing.cancel()
    await job.deliver(answer_of())
    clearing = asyncio.create_task(job.clear())
    arrive.set()
    await clearing
    assert len(slack.bot_messages("C1", job.thread)) == len(slack.deleted) == 1


async def test_under_random_faults_every_answer_arrives_once(slack, asked):
    slack.fail_at_random(7, dict.fromkeys(Fault, 0.1))
    jobs = [asked() for _ in range(40)]

    async def work(job):
        await job.show("Thinking…")
        await job.deliver(answer_of())
        await job.clear()

    await asyncio.gather(*map(work, jobs))
    assert [len(slack.bot_messages("C1", job.thread)) for job in jobs] == [1] * 40
    assert all("1,800.00" in shown(slack.answers("C1", job.thread)[0]) for job in jobs)
    assert set(slack.struck) == set(Fault)
