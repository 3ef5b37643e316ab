"""A real Trino server, which is large and slow to start, so tests use it only when asked.

DOCMIND_TEST_TRINO=1 installs and starts it. DOCMIND_TEST_TRINO_URL names one that is running
already, with the same catalogs: `memory`, `lake` (in memory too) and `tpch`.
"""

import asyncio
import os
import secrets
import signal
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx
import pytest

from docmind.embedded.private import PrivateServer
from docmind.embedded.process import HOST, ServerCommand, free_port
from docmind.embedded.programs import Program
from tests.support.mysql import run_folder, shared_url
from tests.support.servers import Killable, installed, outside_a_loop

TRINO = Program("Trino", "trino-434", "trino-server 434.*", "set DOCMIND_TEST_TRINO_URL")
_CATALOGS = {"memory": "memory", "lake": "memory", "tpch": "tpch"}


class Admin:
    """Runs SQL past every layer."""

    def __init__(self, url):
        self.address = urlsplit(url).netloc.rpartition("@")[2]

    def url(self, path="memory"):
        return f"trino://docmind@{self.address}/{path}"

    def execute(self, sql, schema="default"):
        headers = {"X-Trino-User": "admin", "X-Trino-Catalog": "memory", "X-Trino-Schema": schema}
        with httpx.Client(headers=headers, timeout=60, trust_env=False) as client:
            response, rows = client.post(f"http://{self.address}/v1/statement", content=sql), []
            while True:
                page = response.raise_for_status().json()
                if "error" in page:
                    raise RuntimeError(page["error"]["message"])
                rows += map(tuple, page.get("data", ()))
                if "nextUri" not in page:
                    return rows
                response = client.get(page["nextUri"])

    def create_schema(self, sql=""):
        """The name of a new schema of `memory`, in which the statements have run."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE SCHEMA {name}")
        for statement in filter(str.strip, sql.split(";\n")):
            self.execute(statement, name)
        return name


class TrinoServer(Killable, PrivateServer):
    program = TRINO

    def __init__(self, programs):
        self.prefix, self.port = programs.parent, free_port()
        self.url = f"trino://docmind@{HOST}:{self.port}/"

    async def prepare(self):
        home = self.prefix / "opt" / "trino-server"
        for folder in ("etc/catalog", "plugin"):
            (self.folder / folder).mkdir(parents=True)
        # Loading all the plugins would take most of a minute.
        for plugin in set(_CATALOGS.values()):
            (self.folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
        for catalog, connector in _CATALOGS.items():
            file = self.folder / "etc" / "catalog" / f"{catalog}.properties"
            file.write_text(f"connector.name={connector}\n")
        (self.folder / "etc" / "config.properties").write_text(
            f"http-server.http.port={self.port}\ndiscovery.uri=http://{HOST}:{self.port}\n"
            f"node.environment=test\nnode.bind-ip={HOST}\nnode.internal-address={HOST}\n"
        )
        command = (
            *(self.prefix / "bin" / "java", "-Xmx2G", "-XX:TieredStopAtLevel=1"),
            *("-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8"),
            *("-Dconfig=etc/config.properties", "-cp", f"{home}/lib/*"),
            "io.trino.server.TrinoServer",
        )
        return ServerCommand(command, self.folder, stop_signal=signal.SIGKILL, scratch=True)

    async def answers(self):
        try:
            await asyncio.to_thread(
                Admin(self.url).execute, "SELECT count(*) FROM tpch.tiny.region"
            )
        except (httpx.HTTPError, RuntimeError):
            await asyncio.sleep(1)
            return False
        return True


@asynccontextmanager
async def trino_admin(notes):
    if url := os.environ.get("DOCMIND_TEST_TRINO_URL"):
        yield Admin(url)
    else:
        async with shared_url(TrinoServer(await installed(TRINO)), notes) as url:
            yield Admin(url)


@pytest.fixture(scope="session")
def trino(tmp_path_factory):
    if not (os.environ.get("DOCMIND_TEST_TRINO") or os.environ.get("DOCMIND_TEST_TRINO_URL")):
        pytest.skip("Trino is a download of 1 GB; set DOCMIND_TEST_TRINO=1 to test it")
    with outside_a_loop(trino_admin(run_folder(tmp_path_factory))) as admin:
        yield admin
