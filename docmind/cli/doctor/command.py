"""docmind doctor: checks each part of the set-up, and says how to fix it."""

import asyncio

from config.checks import Check
from config.secrets import Redactor
from config.settings import Settings
from docmind.cli.doctor.database import database_checks
from docmind.cli.doctor.mcp_servers import mcp_server_checks
from docmind.cli.doctor.model import model_checks
from docmind.cli.doctor.redis import redis_checks
from docmind.cli.doctor.settings import unset_checks
from docmind.cli.doctor.tools import tool_checks
from docmind.cli.doctor.verified import verified_checks
from docmind.cli.runner import start
from docmind.platforms import configured


async def all_checks(settings: Settings) -> list[Check]:
    """Runs every check, and masks the secrets in what they report."""
    platforms = configured(settings)
    groups = await asyncio.gather(
        database_checks(settings),
        redis_checks(settings),
        model_checks(settings),
        tool_checks(settings),
        mcp_server_checks(settings),
        *(platform.check(settings) for platform in platforms.values()),
    )
    checks = [check for group in groups for check in group]
    checks += await verified_checks(settings)
    redact = Redactor(settings)
    return [
        each.model_copy(
            update={
                "name": redact(each.name),
                "found": redact(each.found),
                "fix": each.fix and redact(each.fix),
            }
        )
        for each in checks
    ]


async def run_doctor() -> int:
    settings = start()
    checks = await all_checks(settings)
    checks += unset_checks("Platforms", "platform", warning=not configured(settings))
    for check in checks:
        mark = "ok" if check.fix is None else "warn" if check.warning else "FAIL"
        print(f"{mark:<4}  {check.name}: {check.found}")
        if check.fix:
            print(f"      {check.fix}")
    return int(any(check.fix and not check.warning for check in checks))
