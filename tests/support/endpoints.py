"""A client of the service's /healthz, /readyz and /metrics."""

import json

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from docmind.embedded.process import free_port
from tests.support.service import until


class Endpoints:
    def __init__(self):
        self._address = f"127.0.0.1:{free_port()}"
        self.env = {"DOCMIND_HEALTH_ADDRESS": self._address}

    async def get(self, path):
        try:
            async with aiohttp.request("GET", f"http://{self._address}{path}") as reply:
                return reply.status, await reply.text()
        except aiohttp.ClientConnectionError:
            return None, "{}"

    async def become(self, status, **parts):
        async def there():
            found, body = await self.get("/readyz")
            return (found, json.loads(body)) == (status, parts)

        await until(there, 120)

    async def metrics(self):
        families = text_string_to_metric_families((await self.get("/metrics"))[1])
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([each.name, *each.labels.values()]): each.value for each in samples}

    async def ready(self):
        async def there():
            return (await self.get("/readyz"))[0] == 200

        await until(there)

    async def problem(self, part):
        """Waits until /readyz is 503 and says what is wrong with the part, and returns that."""

        async def there():
            status, body = await self.get("/readyz")
            parts = json.loads(body)
            return status == 503 and not parts.get(part) and parts.get("problems", {}).get(part)

        return await until(there)
