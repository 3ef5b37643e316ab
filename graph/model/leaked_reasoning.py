"""Removes reasoning that a server left in a reply's text, and keeps text that only mentions a tag.

The two are told apart by position. Reasoning tags stand between sentences, outside code. A tag
that is mentioned stands in code, or is a word of a sentence.
"""

import re

_CODE_OR_TAG = re.compile(
    r"(?P<fence>```|~~~).*?(?P=fence)|``[^\n]+?``|`[^`\n]+`"
    r"|<(?P<slash>/?)(?P<name>think|thinking|thought|reasoning)>",
    re.DOTALL | re.IGNORECASE,
)
# What follows a tag that is a word of a sentence: punctuation, or a space and no capital.
_SENTENCE_GOES_ON = re.compile(r"[,.;:)，。、；：）]|[ \t]+(?![A-Z\d\s])|[是和与的]|标签")
_SENTENCE_ENDS = tuple(".!?。！？")


def without_reasoning(text: str) -> str:
    """Either tag may be missing: a template can open the block, and a length limit can cut it."""
    kept, start, position, opened = "", 0, 0, False
    while found := _CODE_OR_TAG.search(text, position):
        position = found.end()
        if not found["name"]:
            continue
        before = kept + text[start : found.start()]
        if not found["slash"]:
            opened = True
            if (end := _end_of_block(text, found, before)) is not None:
                kept, start, position = before, end, end
        elif not opened and _ends_unopened_block(before, text[position:]):
            kept, start, opened = "", position, True
    return (kept + text[start:]).strip()


def _end_of_block(text: str, opening: re.Match[str], before: str) -> int | None:
    """Where the reasoning that this tag opens ends, or None if the tag is only mentioned."""
    first = not before.strip()
    starts_line = before.rstrip(" \t").endswith("\n") and not before.rstrip().endswith((":", "："))
    if not (first or starts_line or before.rstrip().endswith(_SENTENCE_ENDS)):
        return None
    in_sentence = _SENTENCE_GOES_ON.match(text, opening.end())
    closing = re.compile(rf"(?<!`)</{opening['name']}>|</{opening['name']}>(?!`)", re.IGNORECASE)
    closings = list(closing.finditer(text, opening.end()))
    ends = [each.end() for each in closings]
    # Reasoning may itself mention the closing tag, so one between sentences is preferred.
    for each in closings:
        after_sentence = text[: each.start()].rstrip(" \t").endswith((*_SENTENCE_ENDS, "\n"))
        if after_sentence or not _SENTENCE_GOES_ON.match(text, each.end()):
            return each.end()
    if in_sentence or not (first or (starts_line and not ends)):
        return None
    return ends[0] if ends else len(text)


def _ends_unopened_block(before: str, after: str) -> bool:
    if before.endswith(_SENTENCE_ENDS) and not before.endswith("..."):
        return True
    if _SENTENCE_GOES_ON.match(after) or before.rstrip().endswith((":", "：")):
        return False
    line = before.rpartition("\n")[2]
    if not line.strip() or line.rstrip().endswith(_SENTENCE_ENDS):
        return True
    # In the middle of a line, only a tag that is joined to the last word, with the answer after it.
    return line[-1].isalnum() and bool(re.match(r"\s*\n\s*\S| ?[A-Z\d]", after))
