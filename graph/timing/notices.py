"""Why a request for a schedule cannot be met, each with an example that can."""

from config.messages import Message

UNKNOWN = Message(
    "Nothing is scheduled: I did not understand “{part}”. Try “post this every Monday at 9”."
)
NEW_QUESTION = Message(
    "Nothing is scheduled: I can only repeat an answer that I have given. Ask for “{part}” "
    "first, then reply “post this every Monday at 9”."
)
CONDITION = Message(
    "Nothing is scheduled: I cannot check “{part}”. Ask a question that has rows only in that "
    "case, then reply “post this every day at 9, only when there are rows”."
)
TOO_OFTEN = Message(
    "Nothing is scheduled: “{part}” is more often than hourly. Try “post this every hour”."
)
UNSUPPORTED = Message(
    "Nothing is scheduled: I cannot post “{part}”. I can post hourly, daily, or on set days of "
    "the week or month. Try “post this on the 1st and 15th of every month”."
)
BAD_TIME = Message(
    "Nothing is scheduled: “{part}” is not a clear time of day. Try “post this daily at 18:30”."
)
BAD_DAY = Message(
    "Nothing is scheduled: no month has “{part}”. Try “post this on the last day of every month”."
)
BAD_ZONE = Message(
    "Nothing is scheduled: I cannot tell which time zone “{part}” is. Try “post this daily at 9 "
    "Asia/Kolkata”."
)
MIXED = Message(
    "Nothing is scheduled: “{part}” does not make one schedule. Ask for one at a time, as in "
    "“post this every Monday and Thursday at 9”."
)
HOW_OFTEN = Message(
    "Nothing is scheduled: “{part}” does not say how often. Try “post this every Monday at 9”."
)
