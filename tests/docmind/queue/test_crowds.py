"""Many questions at once."""

from bots import progress
from tests.docmind.queue.scene import idle, reached
from tests.support.service import serving, until


async def test_a_crowd_is_worked_on_together_and_few_get_a_status_line(
    env, slack, scene, redis, monkeypatch
):
    monkeypatch.setattr(progress, "_SPAN_SECONDS", 3600)
    words = [f"word{'x' * n}" for n in range(20)]
    holds = [scene.hold(word, "query") for word in [*words, "elsewhere"]]
    async with serving(env):
        threads = [await slack.mention(word) for word in words]
        await reached(*holds[:-1])
        await until(lambda: len(slack.called("chat.postMessage")) >= 10)
        other = await slack.mention("elsewhere", channel="C2")
        await until(lambda: slack.bot_messages("C2", other))  # by now all twenty have had a turn
        assert sum(bool(slack.bot_messages("C1", each)) for each in threads) == 10
        for hold in holds:
            hold.release.set()
        await idle(redis)
    assert [scene.said(each) for each in threads] == [[f"About {word}"] for word in words]
    assert all(len(slack.bot_messages("C1", each)) == 1 for each in threads)
