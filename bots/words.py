"""What the bot says in its own words, on every platform."""

from bots.platform import Action
from graph.language import Phrase

BUTTONS = {
    Action.SQL: Phrase("Show SQL", "查看 SQL"),
    Action.STEPS: Phrase("Show steps", "查看步骤"),
    Action.CSV: Phrase("CSV", "CSV"),
    Action.UP: Phrase("👍", "👍"),
    Action.DOWN: Phrase("👎", "👎"),
    Action.STOP: Phrase("Stop", "停止"),
    Action.VERIFY: Phrase("Save as verified", "保存为已验证"),
    Action.WITHDRAW: Phrase("Remove verification", "取消验证"),
    Action.RUN: Phrase("Run", "执行"),
    Action.CONFIRM: Phrase("Confirm", "确认"),
    Action.CANCEL: Phrase("Cancel", "取消"),
}

SCHEDULED = Phrase("Scheduled:", "定时发布：")  # heads the question in a run's first message
THINKING = Phrase("Thinking…", "正在思考…")
QUERYING = Phrase("Querying {subject}…", "正在查询 {subject}…")
USING = Phrase("Using {tool}…", "正在使用 {tool}…")
READING = Phrase("Reading {name}…", "正在读取 {name}…")

TOO_LONG = Phrase(
    "That question is too long: the limit is {limit:,} characters. Please shorten it.",
    "问题太长了：上限是 {limit:,} 个字符。请缩短后再问。",
)
TOO_FAST = Phrase(
    "You have reached the limit of {limit:,} questions a minute. Please ask again in a minute.",
    "你已达到每分钟 {limit:,} 个问题的上限。请一分钟后再问。",
)
BACKLOG = Phrase(
    "This thread already has {limit:,} questions waiting. Please ask again once they are answered.",
    "这个会话已有 {limit:,} 个问题在排队。请等它们回答完再问。",
)
BUDGET_SPENT = Phrase(
    "Today's budget of {limit:,} model tokens is used up. It resets at midnight, {zone} time.",
    "今天的 {limit:,} 个模型 token 额度已用完，将在 {zone} 时间零点重置。",
)
GAVE_UP = Phrase(
    "I gave up on this question: each time I worked on it, the worker crashed. "
    "Try a narrower question, and tell whoever runs DocMind.",
    "我已放弃这个问题：每次处理它时工作进程都会崩溃。请尝试缩小问题范围，并告知 DocMind 的管理员。",
)
BROKE = Phrase(
    "Something went wrong on my side, so I have no answer. "
    "Whoever runs DocMind can find the cause in its log, under {id}.",
    "我这边出了错，无法给出回答。DocMind 的管理员可以在日志中按 {id} 查找原因。",
)
STOPPED = Phrase("Stopped, as you asked.", "已按你的要求停止。")

HELP = Phrase(
    "Ask me about the company's data in plain words, and I answer with the real rows. "
    "Reply in the thread to follow up, or drop a file into it to ask about that.\n\n{examples}"
    "Commands, each as a whole message:\n"
    "- `tables`: what I can query\n"
    "- `report: TOPIC`: several questions at once, summed up\n"
    "- `post this every Monday at 9`, after an answer: repeat it on a schedule\n"
    "- `schedules`: list this place's schedules\n"
    "- `new`: start this conversation afresh\n"
    "- `forget`: erase my memory of this thread and its files\n"
    "- `help`: this message",
    "用日常语言向我询问公司的数据，我会用真实的记录来回答。在会话中回复即可追问，"
    "也可以把文件发到会话里再提问。\n\n{examples}"
    "命令（需单独作为一条消息发送）：\n"
    "- `表`（`tables`）：我能查询的表\n"
    "- `报告：主题`：一次回答多个问题并给出总结\n"
    "- 在回答之后发送 `每周一9点发这个`：定时重复发布\n"
    "- `定时任务`（`schedules`）：列出这里的定时任务\n"
    "- `新对话`（`new`）：重新开始这段对话\n"
    "- `忘记`（`forget`）：清除我对本会话及其文件的记忆\n"
    "- `帮助`（`help`）：显示本说明",
)
EXAMPLES = Phrase("For example:\n{questions}\n\n", "例如：\n{questions}\n\n")
TOTAL_BY = Phrase(
    "What is the sum of {number} by {label} in {table}?",
    "{table} 中各 {label} 的 {number} 合计是多少？",
)
TREND = Phrase("Chart {number} in {table} by month", "按月画出 {table} 中 {number} 的趋势")
LATEST = Phrase("Show the latest five rows of {table}", "查询 {table} 最新的五条记录")
COUNT = Phrase("How many rows are in {table}?", "{table} 有多少条记录？")
TABLES = Phrase("Tables and views that I can query: {count:,}", "我能查询的表和视图：{count:,} 个")
MORE_TABLES = Phrase("…and {count:,} more.", "……还有 {count:,} 个。")
FORGOTTEN = Phrase(
    "I have erased my memory of this conversation. The next question starts afresh.",
    "我已清除对这段对话的记忆，下一个问题将重新开始。",
)
NOT_YOURS_TO_FORGET = Phrase(
    "Only whoever started this thread, or an admin, can erase its memory.",
    "只有发起本会话的人或管理员才能清除它的记忆。",
)

NO_SCHEDULES = Phrase(
    "Nothing is scheduled here. After an answer, say for example: post this every Monday at 9",
    "这里没有定时任务。可以在一个回答之后说：每周一9点发这个",
)
SCHEDULES = Phrase(
    "{listed}\n\nTo end one, send `schedules remove ID`.",
    "{listed}\n\n如需取消，请发送 `定时任务 删除 编号`。",
)
NO_SUCH_SCHEDULE = Phrase(
    "There is no such schedule here. `schedules` lists them, with their ids.",
    "这里没有这个定时任务。发送 `定时任务` 可查看各任务的编号。",
)
NOT_YOURS_TO_REMOVE = Phrase(
    "Only whoever confirmed a schedule, or an admin, can remove it.",
    "只有确认该定时任务的人或管理员才能删除它。",
)
UNSCHEDULED = Phrase("Schedule `{id}` is removed.", "定时任务 `{id}` 已删除。")

OTHER_WORKSPACE = Phrase(
    "I am not allowed to answer in this workspace or server. "
    "Whoever runs DocMind can add it to `access.workspaces`.",
    "我无权在这个工作区或服务器中回答。DocMind 的管理员可以把它加入 `access.workspaces`。",
)
NOT_NAMED = Phrase(
    "I have no access to any data here. Whoever runs DocMind can name `{place}` in a profile.",
    "我在这里无权访问任何数据。DocMind 的管理员可以把 `{place}` 加入某个权限配置（profile）。",
)
SHARED = Phrase(
    "People outside the organisation can read this place, so I do not answer here. "
    "Ask in an internal channel, or have whoever runs DocMind name `{place}` in a profile.",
    "组织外部的人也能看到这里的内容，所以我不在这里回答。"
    "请在内部频道提问，或请 DocMind 的管理员把 `{place}` 加入某个权限配置（profile）。",
)
OUTSIDER = Phrase(
    "I answer direct messages only from members of the organisation. "
    "Whoever runs DocMind can name `{place}` in a profile.",
    "我只回答本组织正式成员的私信。DocMind 的管理员可以把 `{place}` 加入某个权限配置（profile）。",
)
UNKNOWN_AUDIENCE = Phrase(
    "I cannot tell who can read this place, so I do not answer here. {why}",
    "我无法确定谁能看到这里的内容，所以不在这里回答。{why}",
)
RIGHTS_NARROWED = Phrase(
    "This place's rights have changed since that answer, so I no longer show it. Please ask again.",
    "这里的权限在那次回答之后已经改变，因此不再显示。请重新提问。",
)

FILE_READ = Phrase(
    "I have read {names}. Ask me about it here.", "我已读完 {names}，可以在这里就它提问。"
)
FILES_READ = Phrase(
    "I have read {names}. Ask me about them here.", "我已读完 {names}，可以在这里就它们提问。"
)
FILES_OFF = Phrase(
    "I do not read files here, because documents are turned off. Paste the part that matters.",
    "此处已关闭文档功能，我不读取文件。请直接粘贴相关内容。",
)
FILE_NOT_READ = Phrase("I could not read {name}. {why}", "无法读取 {name}。{why}")
FILE_PARTLY_READ = Phrase("About {name}: {why}", "关于 {name}：{why}")
A_FILE = Phrase("the file", "该文件")
FILE_UNSUPPORTED = Phrase(
    "I do not read this kind of file. Save it as PDF, Word (.docx), Excel, PowerPoint (.pptx), "
    "CSV, Markdown, HTML or text, and send it again.",
    "不支持这种文件。请另存为 PDF、Word（.docx）、Excel、PowerPoint（.pptx）、CSV、Markdown、"
    "HTML 或纯文本后重新发送。",
)
FILE_TOO_LARGE = Phrase(
    "It is over the limit of {size} MB. Send the part that matters.",
    "它超过了 {size} MB 的上限。请只发送需要的部分。",
)
FILE_GONE = Phrase(
    "It has been deleted, or its link has expired. Send it again.",
    "它已被删除，或链接已过期。请重新发送。",
)
FILE_ELSEWHERE = Phrase(
    "It is kept on another site, and I download nothing from there. Upload the file itself.",
    "它存放在其他网站上，我不会从那里下载。请直接上传文件本身。",
)
FILE_UNREACHABLE = Phrase(
    "The download failed or took too long. Send it again in a moment.",
    "下载失败或超时。请稍后重新发送。",
)
FILE_BROKE = Phrase(
    "Something went wrong on my side. "
    "Whoever runs DocMind can find the cause in its log, under {id}.",
    "我这边出了错。DocMind 的管理员可以在日志中按 {id} 查找原因。",
)

PRESS_FAILED = Phrase(
    "That did not work just now. Press the button again in a moment.",
    "刚才没有成功，请稍后再按一次。",
)
THANKS = Phrase("Thanks, noted.", "谢谢，已记录。")
EXPIRED = Phrase(
    "I no longer keep the details of this answer. Please ask again.",
    "我已不再保留这个回答的详情，请重新提问。",
)
NO_QUERY = Phrase("No query ran for this answer.", "这个回答没有执行查询。")
EARLIER_QUERY = Phrase(
    "No query ran for this answer. The rows came from an earlier one:",
    "这个回答没有执行新的查询，记录来自之前的查询：",
)
CSV_READY = Phrase("All the rows that were fetched.", "已读取的全部记录。")
STEP_MODEL = Phrase("Asked the model ({tokens:,} tokens)", "询问模型（{tokens:,} 个 token）")
STEP_TOOL = Phrase("Ran `{tool}`", "执行 `{tool}`")
STEP_FAILED = Phrase("failed", "失败")
ADMINS_ONLY = Phrase(
    "Only an admin can change which answers are verified.", "只有管理员才能更改已验证的回答。"
)
SAVED = Phrase(
    "Saved. From now on this question runs this SQL, with no model call:",
    "已保存。今后这个问题将直接执行以下 SQL，不再调用模型：",
)
WITHDRAWN = Phrase("This question is no longer verified.", "这个问题已取消验证。")
VERIFIED_IN_FILE = Phrase(
    "This question is verified in docmind.toml. Remove it there.",
    "这个问题是在 docmind.toml 中验证的，请在该文件中删除。",
)
NOT_YOURS_TO_DECIDE = Phrase(
    "Only the person who asked, or an admin, can decide this.", "只有提问者或管理员才能决定。"
)
ALREADY_DECIDED = Phrase("This has already been decided.", "这件事已经决定了。")
GOING_AHEAD = Phrase("Going ahead…", "正在执行…")
CANCELLING = Phrase("Cancelling…", "正在取消…")
STOPPING = Phrase("Stopping…", "正在停止…")
NOT_YOURS_TO_STOP = Phrase("Only the person who asked can stop this.", "只有提问者才能停止。")
ALREADY_DONE = Phrase("This question is already finished.", "这个问题已经处理完了。")
NOT_REPEATABLE = Phrase(
    "This answer drew on a file, a document or the web, so its query cannot be saved.",
    "这个回答用到了文件、文档或网页，因此无法保存它的查询。",
)
