"""Which profile a question is answered under. Who can read the answer decides."""

from bots import words
from config.access import NOBODY
from config.file import ConfigFile
from graph.question import Question

_NO_WORKSPACE = ("dm", "local")  # a Discord direct message's audience says whether it is ours


class Denied(Exception):
    """The place has no access. The message is for the asker."""


def profile_of(question: Question, file: ConfigFile) -> str:
    """The profile's name; empty when none narrows the place. Raises Denied."""
    if question.profile is not None:
        return question.profile
    language, audience = question.language, question.audience
    if not _in_a_listed_workspace(question, file):
        raise Denied(words.OTHER_WORKSPACE(language))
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
        raise Denied(words.UNKNOWN_AUDIENCE(language, why=audience.unknown))
    if audience.outsiders:
        raise Denied((words.OUTSIDER if question.direct else words.SHARED)(language, place=place))
    if file.access.default == NOBODY:
        raise Denied(words.NOT_NAMED(language, place=place))
    return file.access.default or ""


def _in_a_listed_workspace(question: Question, file: ConfigFile) -> bool:
    platform, _, rest = question.thread_id.partition(":")
    workspace = rest.partition(":")[0]
    listed = [name for name in file.access.workspaces if name.startswith(f"{platform}:")]
    return not listed or workspace in _NO_WORKSPACE or f"{platform}:{workspace}" in listed
