"""Chat commands, such as `help` and `forget`. A command is always the whole message."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bots.platform import Request
from config.file import ConfigFile
from config.messages import Message, translate
from docmind.knowledge.commands import KnowledgeCommands, knowledge_command
from docmind.queue.leases import Lease
from docmind.schedules.commands import ScheduleCommands, schedule_command
from docmind.service.console_link import ConsoleLinks
from docmind.service.help_texts import help_text, tables_text
from docmind.service.profile_agent import ProfileAgent
from docmind.service.thread_files import ThreadFiles
from docmind.storage.answers import AnswerStore
from docmind.storage.schedules import side_thread_id
from docmind.storage.threads import Threads
from graph.answer import Answer
from graph.question import Question
from tools.sql.errors import DatabaseUnavailable, QueryFailed

Verb = Literal["knowledge", "help", "tables", "new", "forget", "schedules", "console"]

_VERBS: dict[str, Verb] = {
    **dict.fromkeys(("", "help", "帮助", "幫助", "ヘルプ", "ayuda"), "help"),
    **dict.fromkeys(("tables", "表", "テーブル", "tablas"), "tables"),
    **dict.fromkeys(("new", "新对话", "新對話", "新しい会話", "nuevo", "nueva"), "new"),
    **dict.fromkeys(("forget", "忘记", "忘記", "忘れて", "olvidar"), "forget"),
    **dict.fromkeys(
        ("schedules", "定时任务", "定時任務", "スケジュール", "programaciones"), "schedules"
    ),
    **dict.fromkeys(("console", "控制台", "コンソール", "consola"), "console"),
}

_FORGOTTEN = Message(
    "I have erased my memory of this conversation. The next question starts afresh."
)
_NOT_YOURS_TO_ERASE = Message(
    "Only whoever started this thread, or an admin, can erase its memory."
)


class Command(NamedTuple):
    """A parsed command. `subject` says what to do, and to which schedule."""

    verb: Verb
    subject: str = ""

    @property
    def erases(self) -> bool:
        return self.verb in ("new", "forget")


def command_in(question: Question) -> Command | None:
    if question.chosen:  # the model wrote these words
        return None
    if knowledge_command(question.text):
        return Command("knowledge")
    words_typed = unicodedata.normalize("NFKC", question.text).split()
    said = " ".join(words_typed).strip(" `.!?。¿¡").casefold()
    if question.quoted and not said:  # a bare mention asks about what it came with
        return None
    if change := schedule_command(said):
        return Command("schedules", change)
    return Command(_VERBS[said]) if said in _VERBS else None


@dataclass(frozen=True)
class Commands:
    """Runs chat commands, with no model call."""

    file: ConfigFile
    answers: AnswerStore
    threads: Threads
    files: ThreadFiles
    schedules: ScheduleCommands
    knowledge: KnowledgeCommands
    console: ConsoleLinks

    async def run(
        self, command: Command, request: Request, profile_agent: ProfileAgent, lease: Lease
    ) -> Answer:
        question = request.question
        if command.verb == "console":
            return await self.console.answer(request)
        if command.verb == "knowledge":
            known = profile_agent.prompt_builder.knowledge
            return await self.knowledge.run(question, known, profile_agent.rights)
        if command.erases:
            return await self._forget(command, question, profile_agent, lease)
        if command.verb == "schedules":
            return await self.schedules.run(command.subject, question, profile_agent.rights)
        language = question.language
        try:
            schemas, down = await profile_agent.schemas()
        except (DatabaseUnavailable, QueryFailed) as error:
            if command.verb == "tables":
                return Answer.failure(translate(language, "{reason}", reason=error), language)
            schemas, down = {}, {}
        if command.verb == "help":
            text = help_text(schemas, language, profile_agent.has_small_model)
            return Answer(text=text, language=language)
        sources = profile_agent.resources.sources
        return Answer(text=tables_text(sources, schemas, down, language), language=language)

    async def _forget(
        self, command: Command, question: Question, profile_agent: ProfileAgent, lease: Lease
    ) -> Answer:
        language = question.language
        thread = await self.threads.get(question.thread_id)
        if thread and not self._may_undo(question, thread.starter):
            return Answer.failure(_NOT_YOURS_TO_ERASE(language), language)
        await lease.check()
        await self.files.forget(question.thread_id)
        erase = self.answers.forget if command.verb == "forget" else self.answers.reset
        for thread_id in (question.thread_id, side_thread_id(question.thread_id)):
            await profile_agent.agent.forget(thread_id)
            await erase(thread_id)
        return Answer(text=_FORGOTTEN(language), language=language)

    def _may_undo(self, question: Question, owner: str) -> bool:
        return question.direct or question.asker in (owner, *self.file.access.admins)
