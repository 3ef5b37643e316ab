"""Discord through a proxy on loopback, which alone knows where `discord.test` is."""

import asyncio
import base64
import logging
import ssl
import subprocess
from contextlib import suppress

import aiohttp.connector
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from bots.discord.doctor import check
from bots.http.downloads import download
from bots.http.proxy import ProxyConnector, ProxyError
from tests.support.discord_bot import Bot, listening, settings_for
from tests.support.discord_world import GENERAL
from tests.support.service import until

HOST = "discord.test"
LOGIN = "ann:s3cret%40word"
TOKEN = base64.b64encode(b"ann:s3cret@word").decode()


class Proxy:
    """Passes whatever it is asked for to one port. It ends a tunnel's TLS itself."""

    def __init__(self, port, tls):
        self.port, self.tls = port, tls
        self.asked = []
        self.passed = b""
        self.tasks = set()

    async def serve(self, reader, writer):
        self.tasks.add(asyncio.current_task())
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await self._serve(reader, writer)
        writer.close()

    async def _serve(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        self.asked.append(head.decode().partition(" HTTP/")[0])
        if f"Proxy-Authorization: Basic {TOKEN}".encode() not in head:
            writer.write(b"HTTP/1.1 407 Login required\r\nContent-Length: 0\r\n\r\n")
            return
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await writer.start_tls(self.tls)
            head = b""
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
        to_server.write(head)
        await asyncio.gather(self._pipe(reader, to_server), self._pipe(from_server, writer))

    async def _pipe(self, reader, writer):
        try:
            while chunk := await reader.read(65536):
                self.passed += chunk
                writer.write(chunk)
        finally:
            writer.close()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    command += f" -keyout key -out cert -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert", folder / "key"


@pytest.fixture
async def proxy(discord, certificate, monkeypatch):
    for name in ("https_proxy", "http_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    tls, trust = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_cert_chain(*certificate)
    trust.load_verify_locations(certificate[0])
    # aiohttp reads the trusted certificates once, when it is imported.
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", trust)
    proxy = Proxy(URL(discord.socket.url).port, tls)
    discord.socket.url = discord.env["DISCORD_GATEWAY_URL"] = f"wss://{HOST}/gateway"
    discord.env["DISCORD_API_URL"] = f"https://{HOST}/api/v10"
    discord.world.cdn = f"https://{HOST}/attachments"
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    proxy.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    yield proxy
    server.close()
    for task in proxy.tasks:
        task.cancel()
    await asyncio.gather(*proxy.tasks)


async def test_every_kind_of_call_goes_through_the_proxy(discord, proxy, redis, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{LOGIN}@{proxy.address}")
    bot = Bot(discord, redis)
    async with listening(discord, bot.ingress, redis):
        asked = await discord.mention("Sales?", files={"plan.txt": b"the plan"})
        request = await bot.answer("Sales?")
        assert await bot.sender.download(request.question.files[0], 100) == b"the plan"
        press = await discord.press(discord.answers(asked.id)[0], "sql")
        assert (await until(lambda: press.whispers))[0].text == "Noted."

        await discord.disconnect()
        discord.deny("view_channel")  # so that the answer goes by the command's token
        command = await discord.command("Costs?")
        await bot.answer("Costs?")
        await until(lambda: command.whispers)
        assert "East leads." in discord.answers(GENERAL)[-1].text
    await bot.sender.close()
    assert set(proxy.asked) == {f"CONNECT {HOST}:443"}
    assert proxy.passed.count(b"GET /gateway") == 2
    assert TOKEN.encode() not in proxy.passed  # the proxy's login never reaches Discord


@pytest.mark.parametrize(
    ("value", "found"),
    [
        ("http://ann:s3cret-wrong@{}", "answered HTTP 407"),
        ("socks5://ann:s3cret@{}", "must look like"),
        ("http://ann:s3cret/word@{}", "percent-encoded"),
    ],
)
async def test_a_bad_proxy_is_named_without_its_login(
    discord, proxy, monkeypatch, caplog, value, found
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("https_proxy", value.format(proxy.address))
    [failed] = await check(settings_for(discord))
    assert found in failed.found and "HTTPS_PROXY" in failed.fix
    async with aiohttp.ClientSession(connector=ProxyConnector()) as session:
        with pytest.raises(ProxyError) as caught:
            await session.get(f"https://{HOST}/")
    said = f"{failed} {caught.value!r} {caplog.text}"
    assert "s3cret" not in said and "Basic" not in said


@pytest.mark.parametrize(
    ("host", "variables", "proxied"),
    [
        ("127.0.0.2", {"https_proxy": "{}"}, True),
        ("127.0.0.2", {"HTTP_PROXY": "http://{}", "NO_PROXY": "example.test"}, True),
        ("127.0.0.2", {"HTTPS_PROXY": "http://{}", "NO_PROXY": "a.test, 127.0.0.2"}, False),
        ("127.0.0.2", {"HTTPS_PROXY": "http://{}", "no_proxy": "*"}, False),
        ("127.0.0.1", {"HTTPS_PROXY": "http://{}"}, False),
    ],
)
async def test_the_environment_decides_for_each_host(proxy, monkeypatch, host, variables, proxied):
    async def serve(request):
        return web.Response(text="the plan")

    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(f"{LOGIN}@{proxy.address}"))
    app = web.Application()
    app.router.add_get("/plan", serve)
    async with TestServer(app, host="127.0.0.1") as behind, TestServer(app, host=host) as direct:
        proxy.port = behind.port
        got = await download(str(direct.make_url("/plan")), lambda url: {}, 100)
    assert got.content == b"the plan" and bool(proxy.asked) == proxied
