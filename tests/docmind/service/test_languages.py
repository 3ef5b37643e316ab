"""The language of the bot's own words, with the whole service."""

import json

import pytest

from config.errors import SetupError
from tests.support.discord import DiscordStandIn
from tests.support.model import query, say
from tests.support.service import configured, run, serving, settings_from, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import buttons_of, shown

SQL = "SELECT region, sum(amount) AS total FROM sales_data GROUP BY 1"
QUICK = {"DOCMIND_EMBEDDINGS": "off"}


async def said(slack, text, thread=None):
    before = len(slack.answers("C1", thread)) if thread else 0
    ts = await slack.mention(text, thread=thread)
    return (await until(lambda: slack.answers("C1", thread or ts)[before:]))[0]


def labels(message):
    return [button["text"]["text"] for button in buttons_of(message).values()]


async def test_a_thread_keeps_its_language_until_a_question_is_in_another(env, model):
    limit = {"DOCMIND_MAX_QUESTION_CHARS": "40"}
    async with SlackStandIn() as slack, serving(env | QUICK | limit | slack.env):
        model.script(*[query(SQL), say("OK.")] * 4)
        first = await said(slack, "売上が一番多い地域は？")
        thread = first["thread_ts"]
        assert "SQL を表示" in labels(first)
        assert "SQL を表示" in labels(await said(slack, "华东?", thread))
        assert "質問が長すぎます" in shown(await said(slack, "2025 " * 20, thread))
        assert "Ver SQL" in labels(await said(slack, "ventas por mes", thread))
        assert "Show SQL" in labels(await said(slack, "vendas por região", thread))
        assert "He borrado" in shown(await said(slack, "olvidar", thread))
        assert "コマンド" in shown(await said(slack, "ヘルプ"))


async def test_the_setting_fixes_the_language_for_discord_and_the_model(env, model):
    env = configured(env | QUICK, 'language = "es"')
    async with DiscordStandIn() as discord, serving(env | discord.env):
        discord.rest.acknowledge_seconds = 60
        await until(lambda: discord.ready)
        command = discord.world.commands["docmind"]
        described = {command["description"], *command["description_localizations"].values()}
        assert described == {"Haz una pregunta sobre tus datos"}
        model.script(query(SQL), say("Listo."))
        asked = await discord.command("Which region sold most?")
        assert "Recibido" in (await until(lambda: asked.whispers))[0].text
        await until(lambda: len(model.requests) == 2)
    system = model.requests[0]["messages"][0]["content"]
    assert "in Spanish" in system and "language of the latest question" not in system


async def test_the_setting_in_the_terminal_and_a_wrong_value(env, model):
    model.script(query(SQL), *[say("売上は 987,654 です。")] * 2)
    fixed = configured(env | QUICK, 'language = "ja"')
    ran = await run(fixed, "chat", "--json", input="help\nWhich region sold most?\n")
    helped, answered = (json.dumps(line, ensure_ascii=False) for line in ran.lines)
    assert "コマンド" in helped and "裏付けを確認できませんでした" in answered

    with pytest.raises(SetupError, match="language: should be 'en', 'es', 'ja' or 'zh'"):
        settings_from(configured(env, 'language = "Japanese"'))
