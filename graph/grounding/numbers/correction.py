"""Tells the model, and then the reader, what the number check found."""

from collections.abc import Sequence

from config.messages import Message
from graph.context.history import History
from graph.grounding.numbers.check import Untraced
from graph.language import Language

MARK = " (?)"  # plain characters, which no platform reads as formatting

_WHAT_THE_MARK_MEANS = Message(
    "I could not trace the numbers marked (?) to the data. Check them before you rely on them."
)
_MOST_LISTED = 10


def correction_note(found: Sequence[Untraced]) -> str:
    """The message that sends a draft back to the model.

    Reasons and nearest values quote the results in the evidence. Where the model may not see
    rows, the caller leaves the results out of the evidence, so that nothing stored is quoted.
    """
    lines = dict.fromkeys(
        f"- {each.written}: {each.reason}"
        + (f" (the row has {each.nearest})" if each.nearest else "")
        for each in found
    )
    return (
        "An automatic check could not confirm these parts of your answer:\n"
        + "\n".join(list(lines)[:_MOST_LISTED])
        + "\nCompare each with the rows and correct what is wrong. If you worked a figure out "
        "yourself, get it from SQL or the calculator. Then give the whole answer again, in the "
        "same language, without mentioning this note."
    )


def marked(text: str, found: Sequence[Untraced], language: Language) -> str:
    """The answer with a mark after each finding, and a closing line that explains the mark."""
    if not found:
        return text
    ends = sorted({each.end for each in found})
    parts = [text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    body = MARK.join(parts).rstrip()
    fence = "\n```" if body.count("```") % 2 else ""
    return f"{body}{fence}\n\n{_WHAT_THE_MARK_MEANS(language)}"


def without_marks(history: History) -> History:
    """The history with its answers as the model wrote them. Models imitate marks."""
    turns = list(history.turns)
    for at, turn in enumerate(turns):
        *work, answer = turn.entries
        paragraphs = answer.text.split("\n\n")
        with_mark = [index for index, each in enumerate(paragraphs) if MARK.strip() in each]
        if answer.role == "assistant" and len(with_mark) > 1:
            del paragraphs[with_mark[-1]]  # the line that explains the mark, in any language
            plain = answer.model_copy(update={"text": "\n\n".join(paragraphs).replace(MARK, "")})
            turns[at] = turn.model_copy(update={"entries": (*work, plain)})
    return history.model_copy(update={"turns": tuple(turns)})
