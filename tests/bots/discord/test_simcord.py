"""The main scenarios again, against an emulator that was written by others."""

import discord
import pytest
import simcord

from bots.discord.receiving.gateway import Listener
from bots.discord.sending.sender import DiscordSender
from bots.platform import Attachment, Reply
from config.settings import Settings
from graph.answer import Answer, Step
from tests.support.discord_bot import NotingIngress, post_log_for
from tests.support.strategies import result_of

ANSWER = Answer(
    text="East leads, @everyone.",
    results=(result_of("region #amount", [("华东", "1800.00"), ("华北", "950.00")]),),
    steps=(Step(node="agent", state="respond"),),
)


class Scene:
    def __init__(self, redis):
        self.ingress = NotingIngress()
        self.sender = DiscordSender(Settings(), redis)
        self._redis = redis
        self._done = 0

    def listener(self):
        return Listener(Settings(), self.ingress, self._redis)

    def begin(self, env):
        self.env = env
        self.guild = env.create_guild()
        self.channel = self.guild.create_text_channel("general")
        self.alice = self.guild.add_member(env.create_user("alice"))
        self.bot = env.bot.user.mention

    async def work(self, answer=ANSWER):
        """What a worker would do with each waiting request. Returns the last as prepared."""
        waiting, self._done = self.ingress.requests[self._done :], len(self.ingress.requests)
        request = None
        for stored in waiting:
            post_log = post_log_for(self._redis, stored)
            request = await self.sender.prepare(stored, post_log)
            await self.sender.show_progress(request, "Thinking…", post_log)
            await self.sender.show_progress(request, "Querying…", post_log)
            await self.sender.deliver(request, answer, post_log)
            await self.sender.clear_progress(request, post_log)
        await self.env.settle()
        return request

    def said(self, channel):
        spoken = (each for each in channel.history() if each.content)
        return [each for each in spoken if each.author.id == self.env.bot.user.id]


@pytest.fixture
def staged(redis, monkeypatch):
    scene = Scene(redis)

    async def emulated_client(_):  # simcord serves one client, so the courier shares it
        return scene.env.bot

    monkeypatch.setattr("bots.discord.client.RestClient.client", emulated_client)
    return scene


def emulated(test):
    """simcord keeps its state in context variables, so it must start in the test's own task."""

    async def run(staged):
        async with simcord.run(staged.listener(), settle_timeout=60) as env:
            staged.begin(env)
            await test(staged)

    run.__name__ = test.__name__
    return run


@emulated
async def test_a_mention_and_its_follow_ups_across_a_restart(scene):
    await scene.alice.send(scene.channel, "lunch?")
    await scene.alice.send(scene.channel, f"{scene.bot} Sales?")
    await scene.work()
    [thread] = scene.channel.threads
    await scene.alice.send(thread, "And the highest?")
    await scene.work()
    await scene.env.restart_bot(scene.listener())
    await scene.alice.send(thread, "And the second?")
    await scene.work()
    assert scene.ingress.texts == ["Sales?", "And the highest?", "And the second?"]
    assert len({request.question.thread_id for request in scene.ingress.requests}) == 1
    answers = scene.said(thread)
    assert len(answers) == 3
    assert all("| 华东   | 1,800.00 |" in each.content for each in answers)
    assert not any(each.mention_everyone for each in answers)


@emulated
async def test_a_command_and_a_button(scene):
    command = await scene.alice.slash(scene.channel, "docmind", question="Sales?")
    assert command.ephemeral
    await scene.work()
    [thread] = scene.channel.threads
    [answer] = scene.said(thread)
    await scene.env.restart_bot(scene.listener())
    scene.ingress.reply = Reply(text="The rows.", files=(Attachment(name="a.csv", content=b"1"),))
    shown = (await scene.alice.click(answer, label="CSV")).response
    assert shown.ephemeral and shown.content == "The rows."
    assert [file.filename for file in shown.attachments] == ["a.csv"]


@emulated
async def test_a_long_answer_with_a_file_in_a_direct_message(scene):
    await scene.alice.send_dm("All?")
    rows = result_of("name", [(f"row {n}",) for n in range(500)])
    request = await scene.work(Answer(text="A sentence. " * 500, results=(rows,)))
    answers = scene.said(scene.alice.user.dm_channel)
    assert request.question.direct
    assert sum(each.content.count("A sentence.") for each in answers) == 500
    assert [file.filename for file in answers[-1].attachments] == ["result.csv"]


@emulated
async def test_a_channel_where_it_may_not_open_threads(scene):
    denied = {scene.guild.default_role: discord.PermissionOverwrite(create_public_threads=False)}
    channel = scene.guild.create_text_channel("strict", overwrites=denied)
    await scene.alice.send(channel, f"{scene.bot} Sales?")
    await scene.work()
    [answer] = scene.said(channel)
    assert "Create Public Threads" in answer.content and not channel.threads
