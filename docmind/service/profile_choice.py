"""Which profile a question is answered under. Who can read the answer decides."""

from config.access import NOBODY
from config.errors import SetupError
from config.file import ConfigFile
from config.messages import Message
from graph.question import Question

_NO_WORKSPACE = ("dm", "local")  # a Discord direct message is judged by its audience instead

_OTHER_WORKSPACE = Message(
    "I am not allowed to answer in this workspace or server. Whoever runs DocMind can add it to "
    "`access.workspaces`."
)
_NOT_NAMED = Message(
    "I have no access to any data here. Whoever runs DocMind can name `{place}` in a profile."
)
_SHARED = Message(
    "People outside the organisation can read this place, so I do not answer here. Ask in an "
    "internal channel, or have whoever runs DocMind name `{place}` in a profile."
)
_UNKNOWN_READERS = Message("I cannot tell who can read this place, so I do not answer here. {why}")
_OUTSIDER = Message(
    "I answer direct messages only from members of the organisation. Whoever runs DocMind can "
    "name `{place}` in a profile."
)


class AccessDenied(Exception):
    """The place has no access. The message is for the asker."""


def profile_of(question: Question, file: ConfigFile) -> str:
    """The profile's name, or "" if no profile restricts the place. Raises AccessDenied."""
    if question.profile is not None:
        return question.profile
    language, audience = question.language, question.audience
    if not _in_a_listed_workspace(question, file):
        raise AccessDenied(_OTHER_WORKSPACE(language))
    for name, profile in file.profiles.items():
        if question.place in profile.channels:
            return name
    if question.direct:
        for name, profile in file.profiles.items():
            if question.asker in profile.users:
                return name
        for name, profile in file.profiles.items():
            if set(audience.groups) & set(profile.groups):
                return name
    place = question.asker if question.direct else question.place
    if audience.unknown:
        raise AccessDenied(_UNKNOWN_READERS(language, why=audience.unknown))
    if audience.outsiders:
        raise AccessDenied((_OUTSIDER if question.direct else _SHARED)(language, place=place))
    if file.access.default == NOBODY:
        raise AccessDenied(_NOT_NAMED(language, place=place))
    return file.access.default or ""


def local_profile(file: ConfigFile, chosen: str | None) -> str:
    """The profile of a command that the operator runs: --profile, or the default."""
    name = file.access.default or "" if chosen is None else chosen
    if name in file.profiles or not (name or chosen is not None):
        return name
    problem = (
        f'There is no profile "{name}"' if chosen is not None else f'access.default is "{NOBODY}"'
    )
    if not file.profiles:
        raise SetupError(f"{problem}. Add a [profiles.NAME] to docmind.toml.")
    raise SetupError(f"{problem}. Give --profile one of: {', '.join(file.profiles)}.")


def _in_a_listed_workspace(question: Question, file: ConfigFile) -> bool:
    platform, _, rest = question.thread_id.partition(":")
    workspace = rest.partition(":")[0]
    listed = [name for name in file.access.workspaces if name.startswith(f"{platform}:")]
    return not listed or workspace in _NO_WORKSPACE or f"{platform}:{workspace}" in listed
