"""Who can read a place in Slack."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from bots.lookups import Lookups
from bots.platform import Request
from bots.slack import words
from bots.slack.address import Address
from bots.slack.api import Json, Refused, SlackApi, call
from graph.language import Language
from graph.question import Audience

_KEEP_SECONDS = 60
_EXTERNAL = ("is_ext_shared", "is_pending_ext_shared", "pending_connected_team_ids")
_NOT_STAFF = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


class _Person(NamedTuple):
    full_member: bool  # of their own workspace, which need not be ours
    homes: frozenset[str]  # their workspace, and its Enterprise Grid organisation


class Readers:
    def __init__(self, api: SlackApi, groups: Collection[str]) -> None:
        self._api = api
        self._named = groups
        self._shared = Lookups(self._is_shared, _KEEP_SECONDS)
        self._people = Lookups(self._person, _KEEP_SECONDS)
        self._groups = Lookups(self._members, _KEEP_SECONDS)

    async def audience(self, request: Request) -> Audience:
        address, question = Address.of(request), request.question
        try:
            return await self._audience(address, question.asker.removeprefix("slack:"))
        except Refused as refusal:
            return Audience(unknown=_cause_and_fix(refusal, question.language))

    async def can_see(self, address: Address) -> bool:
        """Slack describes a public channel to a bot that is not in it, but no other place."""
        if address.direct:
            return False
        try:
            await self._shared.get(address.channel)
        except Refused:
            return False
        return True

    async def _audience(self, address: Address, user: str) -> Audience:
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
        except Refused as refusal:
            if not (refusal.outside and address.response_url and not address.by_url):
                raise
            # A command that is not prepared yet, and will be answered to its asker alone.
            return Audience(outsiders=await self._is_outsider(address, user))

    async def _is_outsider(self, address: Address, user: str) -> bool:
        if address.shared:
            return True
        person = await self._people.get(user)
        return not person.full_member or person.homes.isdisjoint({address.team, address.enterprise})

    async def _groups_of(self, address: Address, user: str) -> tuple[str, ...]:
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
        return _Person(not any(map(facts.get, _NOT_STAFF)), homes)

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
    if not facts:  # no flags must not read as no outsiders
        raise Refused("empty_reply")
    return facts


def _cause_and_fix(refusal: Refused, language: Language) -> str:
    if refusal.code == "missing_scope":
        return words.SCOPE_MISSING(language, scope=refusal.needed or "*:read")
    if refusal.code in ("plan_upgrade_required", "paid_teams_only"):
        return words.NO_USER_GROUPS(language)
    return (words.PLACE_HIDDEN if refusal.outside else words.NOT_TOLD)(language, code=refusal.code)
