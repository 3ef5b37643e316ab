"""Who can read a place in Slack."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from bots.lookup_cache import LookupCache
from bots.platform import Request
from bots.slack.address import SlackAddress
from bots.slack.api import Json, SlackApi, SlackRefusal, call
from config.messages import Language, Message
from graph.question import Audience

CACHE_SECONDS = 60
_EXTERNAL = ("is_ext_shared", "is_pending_ext_shared", "pending_connected_team_ids")
_NOT_STAFF = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")

_SCOPE_MISSING = Message(
    "The Slack app lacks the scope `{scope}`. Whoever runs DocMind should add the scopes that "
    "`docmind doctor` names, and reinstall the app."
)
_NO_USER_GROUPS = Message(
    "This Slack plan has no user groups. Whoever runs DocMind should name people under `users` "
    "in docmind.toml, instead of `groups`."
)
_PLACE_HIDDEN = Message(
    "Slack does not show me this conversation (`{code}`). Add me with /invite @DocMind."
)
_NOT_TOLD = Message(
    "Slack refused the look-up (`{code}`). Whoever runs DocMind should run `docmind doctor`."
)


class _Person(NamedTuple):
    full_member: bool  # of their own workspace, which need not be ours
    homes: frozenset[str]  # their workspace, and its Enterprise Grid organisation
    name: str


class SlackAudience:
    """Finds whether outsiders can read a channel, and the asker's user groups."""

    def __init__(self, api: SlackApi, groups: Collection[str]) -> None:
        self._api = api
        self._named = groups
        self._shared = LookupCache(self._is_shared, CACHE_SECONDS)
        self._people = LookupCache(self._person, CACHE_SECONDS)
        self._groups = LookupCache(self._members, CACHE_SECONDS)

    async def audience(self, request: Request) -> Audience:
        address, question = SlackAddress.of(request), request.question
        try:
            return await self._audience(address, question.asker.removeprefix("slack:"))
        except SlackRefusal as refusal:
            return Audience(unknown=_cause_and_fix(refusal, question.language))

    async def name_of(self, user: str) -> str:
        return (await self._people.get(user)).name

    async def can_see(self, address: SlackAddress) -> bool:
        """Whether Slack describes the channel. To a non-member it describes only public ones."""
        if address.direct:
            return False
        try:
            await self._shared.get(address.channel)
        except SlackRefusal:
            return False
        return True

    async def _audience(self, address: SlackAddress, user: str) -> Audience:
        if address.route == "asker_only":
            return Audience(outsiders=await self._is_outsider(address, user))
        if address.direct:
            outsider, groups = await asyncio.gather(
                self._is_outsider(address, user), self._groups_of(address, user)
            )
            return Audience(outsiders=outsider, groups=groups)
        try:
            # An event's "not shared" is not enough: it says nothing of a pending invitation.
            return Audience(outsiders=address.shared or await self._shared.get(address.channel))
        except SlackRefusal as refusal:
            if not (refusal.outside and address.response_url and not address.by_url):
                raise
            # A command that is not prepared yet, and will be answered to its asker alone.
            return Audience(outsiders=await self._is_outsider(address, user))

    async def _is_outsider(self, address: SlackAddress, user: str) -> bool:
        if address.shared:
            return True
        person = await self._people.get(user)
        return not person.full_member or person.homes.isdisjoint({address.team, address.enterprise})

    async def _groups_of(self, address: SlackAddress, user: str) -> tuple[str, ...]:
        members = await self._groups.get(address.team) if self._named else {}
        return tuple(sorted(group for group, users in members.items() if user in users))

    async def _is_shared(self, channel: str) -> bool:
        reply = await call(self._api.client.conversations_info, channel=channel)
        facts = _described(reply.get("channel"))
        # These two are also set between the workspaces of one organisation.
        shared = facts.get("is_shared") or facts.get("pending_shared")
        return any(map(facts.get, _EXTERNAL)) or bool(shared and not facts.get("is_org_shared"))

    async def _person(self, user: str) -> _Person:
        facts = _described((await call(self._api.client.users_info, user=user)).get("user"))
        organisation = (facts.get("enterprise_user") or facts).get("enterprise_id")
        homes = frozenset(filter(None, [facts.get("team_id"), organisation]))
        profile = facts.get("profile") or {}
        names = (
            facts.get("real_name"),
            *map(profile.get, ("real_name", "display_name")),
            facts.get("name"),
        )
        return _Person(not any(map(facts.get, _NOT_STAFF)), homes, next(filter(None, names), ""))

    async def _members(self, team: str) -> dict[str, frozenset[str]]:
        # One call for all the groups, since Slack allows about 20 a minute. It omits disabled ones.
        reply = await call(self._api.client.usergroups_list, include_users=True, team_id=team)
        return {
            name: frozenset(group.get("users") or ())
            for group in reply["usergroups"]
            if (name := f"slack:{group['id']}") in self._named
        }

    async def close(self) -> None:
        for lookups in (self._shared, self._people, self._groups):
            await lookups.close()


def _described(facts: Json | None) -> Json:
    if not facts:  # an empty reply must not be taken to mean that there are no outsiders
        raise SlackRefusal("empty_reply")
    return facts


def _cause_and_fix(refusal: SlackRefusal, language: Language) -> str:
    if refusal.code == "missing_scope":
        return _SCOPE_MISSING(language, scope=refusal.needed or "*:read")
    if refusal.code in ("plan_upgrade_required", "paid_teams_only"):
        return _NO_USER_GROUPS(language)
    return (_PLACE_HIDDEN if refusal.outside else _NOT_TOLD)(language, code=refusal.code)
