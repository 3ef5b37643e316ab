"""Why a request for a schedule cannot be met, each with an example that can."""

from graph.language import Phrase

UNKNOWN = Phrase(
    "Nothing is scheduled: I did not understand “{part}”. Try “post this every Monday at 9”.",
    "未创建定时任务：我没有理解“{part}”。可以这样说：“每周一早上9点发这个”。",
)
NEW_QUESTION = Phrase(
    "Nothing is scheduled: I can only repeat an answer that I have given. Ask for “{part}” first, "
    "then reply “post this every Monday at 9”.",
    "未创建定时任务：我只能定时发送已经给出的回答。请先询问“{part}”，再回复“每周一早上9点发这个”。",
)
CONDITION = Phrase(
    "Nothing is scheduled: I cannot check “{part}”. Ask a question that has rows only in that "
    "case, then reply “post this every day at 9, only when there are rows”.",
    "未创建定时任务：我无法判断“{part}”。请先问一个只在这种情况下才有结果的问题，"
    "再回复“每天早上9点发这个，有数据才发”。",
)
TOO_OFTEN = Phrase(
    "Nothing is scheduled: “{part}” is more often than hourly. Try “post this every hour”.",
    "未创建定时任务：“{part}”过于频繁，最多每小时一次。可以这样说：“每小时发这个”。",
)
UNSUPPORTED = Phrase(
    "Nothing is scheduled: I cannot post “{part}”. I can post hourly, daily, or on set days of "
    "the week or month. Try “post this on the 1st and 15th of every month”.",
    "未创建定时任务：不支持“{part}”。我可以每小时、每天，或在每周、每月的固定日期发送。"
    "可以这样说：“每月1号和15号发这个”。",
)
BAD_TIME = Phrase(
    "Nothing is scheduled: “{part}” is not a clear time of day. Try “post this daily at 18:30”.",
    "未创建定时任务：“{part}”不是明确的时间。可以这样说：“每天18:30发这个”。",
)
BAD_DAY = Phrase(
    "Nothing is scheduled: no month has “{part}”. Try “post this on the last day of every month”.",
    "未创建定时任务：没有“{part}”这个日期。可以这样说：“每月最后一天发这个”。",
)
BAD_ZONE = Phrase(
    "Nothing is scheduled: I cannot tell which time zone “{part}” is. "
    "Try “post this daily at 9 Asia/Kolkata”.",
    "未创建定时任务：我无法确定“{part}”是哪个时区。可以这样说：“每天9点发这个 Asia/Kolkata”。",
)
MIXED = Phrase(
    "Nothing is scheduled: “{part}” does not make one schedule. Ask for one at a time, as in "
    "“post this every Monday and Thursday at 9”.",
    "未创建定时任务：“{part}”无法合成一个定时任务。请分开设置，例如：“每周一和周四早上9点发这个”。",
)
HOW_OFTEN = Phrase(
    "Nothing is scheduled: “{part}” does not say how often. Try “post this every Monday at 9”.",
    "未创建定时任务：“{part}”没有说明多久发一次。可以这样说：“每周一早上9点发这个”。",
)
