"""What the bot says in its own words, on every platform."""

from bots.platform import Action
from config.messages import Message

BUTTONS = {
    Action.SQL: Message("Show SQL"),
    Action.STEPS: Message("Show steps"),
    Action.CSV: Message("CSV"),
    Action.EXCEL: Message("Excel"),
    Action.UP: Message("👍"),
    Action.DOWN: Message("👎"),
    Action.STOP: Message("Stop"),
    Action.VERIFY: Message("Save as verified"),
    Action.WITHDRAW: Message("Remove verification"),
    Action.RUN: Message("Run"),
    Action.CONFIRM: Message("Confirm"),
    Action.CANCEL: Message("Cancel"),
    Action.ACCEPT: Message("Accept"),
    Action.REJECT: Message("Reject"),
}

SCHEDULED = Message("Scheduled:")  # heads the question in a run's first message

TOO_LONG = Message(
    "That question is too long: the limit is {limit:,} characters. Please shorten it."
)
BROKE = Message(
    "Something went wrong on my side, so I have no answer. Whoever runs DocMind can find the "
    "cause in its log, under {id}."
)


RIGHTS_NARROWED = Message(
    "This place's rights have changed since that answer, so I no longer show it. Please ask again."
)

FILE_GONE = Message("It has been deleted, or its link has expired. Send it again.")
FILE_ELSEWHERE = Message(
    "It is kept on another site, and I download nothing from there. Upload the file itself."
)
FILE_UNREACHABLE = Message("The download failed or took too long. Send it again in a moment.")

PRESS_FAILED = Message("That did not work just now. Press the button again in a moment.")
EXPIRED = Message("I no longer keep the details of this answer. Please ask again.")
