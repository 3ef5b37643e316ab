"""What Discord would refuse in a request: its published schema, and the limits that it omits."""

import json
from functools import cache

from tests.support.shared import SHARED

SUPPRESS_EMBEDS, EPHEMERAL = 4, 64


def length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def message_faults(body, files):
    content = body.get("content") or ""
    if length(content) > 2000:
        yield f"content has {length(content)} characters"
    if not (content.strip() or files):
        yield "the message is empty"
    if len(files) > 10 or sum(map(len, files.values())) > 25 * 2**20:
        yield "too many files, or too much in all"
    ids = [each["custom_id"] for row in body.get("components") or () for each in row["components"]]
    if len(ids) != len(set(ids)):
        yield "two buttons have one custom_id"
    if any(len(each) > 100 for each in ids):
        yield "a custom_id has over 100 characters"


def modal_faults(modal):
    if not (0 < length(modal["title"]) <= 45 and 0 < len(modal["custom_id"]) <= 100):
        yield "a modal's title has up to 45 characters, and its custom_id up to 100"
    if not 1 <= len(modal["components"]) <= 5:
        yield "a modal has 1 to 5 components"
    for label in modal["components"]:
        field = label["component"]
        if not 0 < length(label["label"]) <= 45:
            yield "a label has up to 45 characters"
        if not length(field.get("value") or "") <= field.get("max_length", 4000) <= 4000:
            yield "a text field's value is over its max_length, or that is over 4,000"


def manner_faults(body, editing=False):
    """Discord accepts these, but DocMind promises never to do them."""
    allowed = body.get("allowed_mentions")
    if allowed is None or any(allowed.values()):
        yield "the message could ping"
    if "://" in (body.get("content") or "") and not (
        editing or body.get("flags", 0) & SUPPRESS_EMBEDS
    ):
        yield "a link could unfurl"


def schema_faults(method, path, body):
    """Nothing where the specification is not on this machine."""
    if not (spec := _spec()):
        return
    if method.lower() not in spec["paths"].get(path, ()):
        yield "no such operation in the specification"
    elif body is not None and (validator := _validator(method.lower(), path)):
        # The specification has ids as strings; discord.py sends some as numbers.
        yield from (error.message[:300] for error in validator.iter_errors(_ids_as_text(body)))


@cache
def _spec():
    path = SHARED / "specs/discord/openapi.json"
    return json.loads(path.read_bytes()) if path.exists() else None


@cache
def _validator(method, path):
    from jsonschema import Draft202012Validator

    content = _spec()["paths"][path][method].get("requestBody", {}).get("content", {})
    if schema := content.get("application/json", {}).get("schema"):
        return Draft202012Validator({**schema, "components": _spec()["components"]})
    return None


def _ids_as_text(body):
    body = body.copy()
    if "attachments" in body:
        body["attachments"] = [{**each, "id": str(each["id"])} for each in body["attachments"]]
    if "recipient_id" in body:
        body["recipient_id"] = str(body["recipient_id"])
    if "message_reference" in body:
        reference = body["message_reference"]
        ids = {name: str(value) for name, value in reference.items() if name.endswith("_id")}
        body["message_reference"] = reference | ids
    return body
