"""Discord's own stored things: the ids of its buttons, its threads, and each channel's cursor."""

from benchmarks.upgrade.world import NEW
from tests.support.discord import DiscordStandIn
from tests.support.service import until


async def in_discord(world):
    async def answers(thread, count):
        await until(lambda: len(discord.answers(thread)) >= count, 120)
        return discord.answers(thread)

    async with DiscordStandIn() as discord:
        discord.rest.acknowledge_seconds = 60
        with (world.folder / ".env").open("a") as settings:
            settings.writelines(f"{name}={value}\n" for name, value in discord.env.items())
        async with world.serving(world.old):
            await until(lambda: discord.ready)
            texts = ("The best sales", "How many pairs?", "The best sales (after)")
            done, paused, killed = [(await discord.mention(text)).id for text in texts]
            [answer], [approval] = await answers(done, 1), await answers(paused, 1)
            await until(lambda: world.script.stalled)
        world.script.go_on.set()
        await until(lambda: not discord.connected)
        missed = (await discord.mention("Asked while it was down")).id
        async with world.serving(NEW):
            await until(lambda: discord.ready)
            world.expect("a killed turn ends", (await answers(killed, 1))[0].text, "1,800.00")
            world.expect("it catches up", (await answers(missed, 1))[0].text, "it was down")
            press = await discord.press(answer, "sql")
            world.expect("Show SQL", (await until(lambda: press.whispers))[0].text, "SELECT")
            await discord.press(approval, "run")
            world.expect("Run", (await answers(paused, 2))[1].text, "90,000")
            await discord.say("Now tenfold", channel=done)
            world.expect("a follow-up on r1", (await answers(done, 2))[1].text, "18,000.00")
            await world.idle()
        counts = [len(discord.answers(each)) for each in (done, paused, killed, missed)]
        world.check("nothing is answered twice", counts == [2, 2, 1, 1], counts)
