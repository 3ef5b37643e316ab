"""The chat commands that list and change knowledge. They work where a form cannot be shown."""

import re
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from bots import notices
from config.access import Rights
from config.messages import Message
from docmind.knowledge.teaching import Teaching
from docmind.storage.answers import AnswerStore
from graph.answer import Answer, Proposal
from graph.knowledge.base import Knowledge
from graph.knowledge.notes import Note
from graph.question import Question
from tools.text import code, fence

_ID = r"\s*`?(\w*)[\s`.!。]*"
_FORMS = {
    "list": r"(?:notes|笔记|メモ|notas)()[\s`.!?。？]*",
    "remove": r"(?:notes? (?:remove|delete)|(?:remove|delete) note\b|笔记 ?删除|删除笔记"
    rf"|メモ ?削除(?![ぁ-鿿])|notas? eliminar|eliminar nota\b){_ID}",
    "accept": r"(?:notes? accept|笔记 ?接受|接受笔记"
    rf"|メモ ?承認(?![ぁ-鿿])|notas? aceptar|aceptar nota\b){_ID}",
    "reject": r"(?:notes? reject|笔记 ?拒绝|拒绝笔记"
    rf"|メモ ?却下(?![ぁ-鿿])|notas? rechazar|rechazar nota\b){_ID}",
    "verify": r"(?:save as verified|保存为已验证|検証済みとして保存|guardar como verificada)"
    r"\s*(?:[:：]|$)(.*)",
    "feedback": r"(?:feedback|反馈|フィードバック|comentario)\s*[:：](.+)",
}

_NO_NOTES = Message(
    "There are no notes here. Correct an answer or ask me to remember something, and I offer one."
)
_NOTES = Message("The notes that apply here. An admin can end one with `notes remove ID`.")
_PROPOSALS = Message("These wait for an admin's `notes accept ID` or `notes reject ID`:")
_ABOUT = Message("`{id}`, from {by} on {day}")
_IN_THREAD = Message(", in the thread {thread}")
_APPROVED = Message(", accepted by {admin}")
_REPLACES = Message(", replaces `{id}`")
_WITHHELD = Message("It is not shown or used, because it names something that is hidden here.")
_BROKEN_FILE = Message(
    "⚠️ docmind.toml is broken, so its last good version is in use. The log has the cause."
)
_NO_SUCH_NOTE = Message("There is no such note here. `notes` lists them, with their ids.")
_NOT_YOURS_TO_REMOVE = Message("Only an admin can remove a note.")
_REMOVED = Message("Note `{id}` is removed.")
_NO_ANSWER = Message("There is no answer in this thread yet. Ask a question first.")


def knowledge_command(text: str) -> tuple[str, str] | None:
    """The verb and its subject, if the whole message is one of these commands."""
    said = " ".join(text.split()).lstrip("`")
    for verb, form in _FORMS.items():
        if found := re.fullmatch(form, said, re.IGNORECASE):
            return verb, found[1].strip()
    return None


@dataclass(frozen=True)
class KnowledgeCommands:
    """Runs what `knowledge_command` recognises."""

    teaching: Teaching
    answers: AnswerStore

    async def run(self, question: Question, knowledge: Knowledge, rights: Rights) -> Answer:
        verb, subject = knowledge_command(question.text) or ("list", "")
        if verb == "list":
            return Answer(
                text=await _listing(knowledge, question.language), language=question.language
            )
        if verb in ("verify", "feedback"):
            return await self._on_latest_answer(verb, subject, question, knowledge.profile, rights)
        return await self._on_note(verb, subject.lower(), question, knowledge)

    async def _on_note(
        self, verb: str, id: str, question: Question, knowledge: Knowledge
    ) -> Answer:
        language, user = question.language, question.asker
        if not (note := await knowledge.notes.get(id)):
            return Answer.failure(_NO_SUCH_NOTE(language), language)
        if verb != "remove":
            proposal = Proposal(profile=knowledge.profile, id=id)
            outcome = await self.teaching.decide(proposal, user, accept=verb == "accept")
            return Answer(text=outcome(language), language=language)
        own_proposal = user == note.by and not note.approved_by
        if not (own_proposal or self.teaching.is_admin(user)):
            return Answer.failure(_NOT_YOURS_TO_REMOVE(language), language)
        await knowledge.notes.remove(id)
        return Answer(text=_REMOVED(language, id=id), language=language)

    async def _on_latest_answer(
        self, verb: str, text: str, question: Question, profile: str, rights: Rights
    ) -> Answer:
        language = question.language
        if not (given := await self.answers.latest(question.thread_id)):
            return Answer.failure(_NO_ANSWER(language), language)
        if not rights.shows(given.rights):
            return Answer.failure(notices.RIGHTS_NARROWED(language), language)
        act = self.teaching.verify if verb == "verify" else self.teaching.give_reason
        reply = (await act(given, profile, question.asker, text)).without_form()
        return Answer(text=reply.text, language=reply.language)


async def _listing(knowledge: Knowledge, language: str) -> str:
    zone = ZoneInfo((await knowledge.file.current()).timezone)
    hidden = await knowledge.visibility.hidden()

    def entry(note: Note) -> str:
        day = f"{datetime.fromtimestamp(note.at, zone):%Y-%m-%d %H:%M}"
        about = _ABOUT(language, id=note.id, by=code(note.by), day=day)
        if note.thread:
            about += _IN_THREAD(language, thread=code(note.thread))
        if note.approved_by and note.approved_by != note.by:
            about += _APPROVED(language, admin=code(note.approved_by))
        if note.replaces:
            about += _REPLACES(language, id=note.replaces)
        shown = hidden is not None and not hidden.in_prose(note.text)
        return f"{about}:\n{fence(note.text) if shown else _WITHHELD(language)}"

    notes, proposals = await knowledge.notes.notes(), await knowledge.notes.proposals()
    parts = [(_NOTES if notes else _NO_NOTES)(language), *map(entry, notes)]
    if proposals:
        parts += [_PROPOSALS(language), *map(entry, proposals)]
    if knowledge.file.problem:
        parts.append(_BROKEN_FILE(language))
    return "\n\n".join(parts)
