"""The doctor's check of the instructions, terms and notes that a profile is not given."""

from redis.asyncio import Redis

from config.checks import Check
from config.file import ConfigFile
from graph.knowledge.notes import NoteStore
from graph.knowledge.standing import standing
from graph.knowledge.visibility import Visibility
from tools.sql.engines import Engines
from tools.sql.sources.availability import Availability

_NAME = "Knowledge"


async def knowledge_checks(file: ConfigFile, redis: Redis, engines: Engines) -> list[Check]:
    checks, everything = [], engines.unrestricted()
    whole = Availability(everything)
    for profile in ("", *file.profiles):
        notes = await NoteStore(redis, profile).notes()
        if not profile and file.access.default:  # then no place is without a profile
            found = f"{len(notes)} notes were made with no profile, and apply nowhere now"
            fix = "Run `docmind knowledge export`, give each a profile, and import the file."
            checks += [Check(name=_NAME, found=found, fix=fix, warning=True)] if notes else []
        elif notes or file.glossary or file.instructions_for(profile):
            sources = engines.sources(file.rights(profile))
            visibility = Visibility(sources, Availability(sources), everything.databases, whole)
            if withheld := standing(file, profile, notes, await visibility.hidden(), 0).withheld:
                found = (
                    f"{len(withheld)} entries name something hidden from {profile or 'no profile'}"
                )
                fix = "".join(
                    [
                        "They are left out there. Reword any that it needs:",
                        *(f"\n      {each}" for each in withheld),
                    ]
                )
                checks.append(Check(name=_NAME, found=found, fix=fix, warning=True))
    return checks
