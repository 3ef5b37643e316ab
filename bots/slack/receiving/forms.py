"""The modal in which someone who pressed a button types a line or two."""

from typing import Self

from bots.platform import Action, Form
from bots.slack.api import Json
from bots.slack.sending.blocks import plain_text
from config.messages import translate
from config.records import Frozen

CALLBACK_ID = "docmind_form"

_FIELD = "text"
_MAX_TITLE, _MAX_LABEL = 24, 2000


class Origin(Frozen):
    """A button press. A modal carries it to its submission, which any gateway may then take."""

    action: Action
    question_id: str
    channel: str
    thread_ts: str | None = None
    response_url: str | None = None

    @classmethod
    def of_press(cls, body: Json) -> Self:
        button, container = body["actions"][0], body.get("container", {})
        return cls(
            action=button["action_id"],
            question_id=button["value"],
            channel=container.get("channel_id") or body["channel"]["id"],
            thread_ts=body.get("message", {}).get("thread_ts") or container.get("thread_ts"),
            response_url=body.get("response_url"),
        )

    @classmethod
    def of_submission(cls, body: Json) -> Self:
        return cls.model_validate_json(body["view"]["private_metadata"])


def modal(form: Form, origin: Origin, language: str) -> Json:
    field = {
        "type": "plain_text_input",
        "action_id": _FIELD,
        "multiline": True,
        "max_length": form.most_chars,
        **({"initial_value": form.draft} if form.draft else {}),
    }
    label = plain_text(form.label, _MAX_LABEL)
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        "private_metadata": origin.model_dump_json(),
        "title": plain_text(form.title, _MAX_TITLE),
        "submit": plain_text(translate(language, "Send"), _MAX_TITLE),
        "blocks": [{"type": "input", "block_id": _FIELD, "label": label, "element": field}],
    }


def typed_in(submission: Json) -> str:
    return str(submission["view"]["state"]["values"][_FIELD][_FIELD].get("value") or "")
