"""What the bot says in its own words when the model's answer cannot stand."""

import re
from collections.abc import Iterable

from graph.language import Phrase


def fenced(statements: Iterable[str]) -> str:
    """Code blocks that no backticks in the SQL can close."""
    blocks = []
    for sql in statements:
        fence = max(["``", *re.findall("`+", sql)], key=len) + "`"
        blocks.append(f"{fence}sql\n{sql}\n{fence}")
    return "\n".join(blocks)


def code(name: str) -> str:
    """A name as inline code, where no platform makes a link or a style of it."""
    return "`" + " ".join(name.replace("`", "'").split()) + "`"


ROW_SECURITY = Phrase(
    "⚠️ Row security applies to {tables}: the database may have left out rows, so counts and "
    "totals cover only the rows that I may read.",
    "⚠️ {tables} 启用了行级安全：数据库可能隐藏了部分记录，因此计数和合计只包含我有权读取的记录。",
)
ROWS_DROPPED = Phrase(
    "⚠️ Some of this answer's rows are no longer stored, so a table is missing. Ask again.",
    "⚠️ 这个回答的部分记录已不再保存，因此缺少表格。请重新提问。",
)
VERIFIED = Phrase(
    "✅ Verified: these rows come from a query that was approved for this question.",
    "✅ 已验证：以下记录来自为这个问题审核过的查询。",
)
QUERIES_FAILED = Phrase(
    "I have no answer, because every query that I tried failed. The last error was:\n{reason}",
    "我尝试的查询全部失败，因此无法回答。最后一个错误是：\n{reason}",
)
QUERIES_FAILED_TOO = Phrase(
    "Every database query that I tried failed, so none of this comes from the database.",
    "我尝试的数据库查询全部失败，以上内容均非来自数据库。",
)
STEP_LIMIT = Phrase(
    "I stopped after {steps} steps without reaching an answer. Try a narrower question.",
    "我在 {steps} 步之后仍未得出答案，已停止。请尝试把问题问得更具体一些。",
)
NO_REPLY = Phrase(
    "The model gave no usable answer. Please ask again, perhaps in other words.",
    "模型没有给出可用的回答。请再问一次，或换一种问法。",
)
CUT_OFF = Phrase(
    "(The model's reply was cut off at its length limit.)",
    "（模型的回答达到长度上限，已被截断。）",
)
CITATION_REMOVED = Phrase("[unconfirmed source removed]", "[未经证实的来源已删除]")
NO_DATABASE = Phrase("{reason}", "无法连接数据库。{reason}")

COSTLY = Phrase(
    "This could be heavy on the database, so it has not run. The database estimates its cost at "
    "{cost:,.0f}, and anything above {limit:,.0f} needs a yes.\n{sql}",
    "这个查询可能给数据库带来很大负担，因此尚未执行。数据库估算其开销为 {cost:,.0f}，"
    "超过 {limit:,.0f} 的查询需要确认。\n{sql}",
)
NOT_RUN = Phrase("Cancelled. The costly query did not run.", "已取消，高开销的查询没有执行。")
NOT_WAITING = Phrase(
    "That is no longer waiting: it has expired, or a newer question took its place. Ask again.",
    "该请求已不再等待确认：它已过期，或已被新的问题取代。请重新提问。",
)

NO_TOPIC = Phrase(
    "Name the report's topic, as in `report: sales this year`.",
    "请写明报告的主题，例如 `报告：今年的销售情况`。",
)
NO_PARTS = Phrase(
    "I have no report, because every part failed.", "报告的各部分全部失败，无法生成。"
)
MISSED_PARTS = Phrase("These parts failed, and are left out:", "以下部分失败，未包含在内：")
NO_SUMMARY = Phrase(
    "The tables follow, but I have no summary. {why}", "表格如下，但未能生成总结。{why}"
)
PART_EMPTY = Phrase("nothing was found", "没有找到数据")
PART_BROKE = Phrase("an error on my side", "内部错误")

PROPOSAL = Phrase(
    "Shall I post this {when}? The first run would be on {first}. Each run repeats:\n{sql}",
    "要定时发布吗？时间：{when}。首次发布：{first}。每次将执行：\n{sql}",
)
ONLY_WITH_ROWS = Phrase("{when}, only when there are rows", "{when}，仅在有记录时")
SCHEDULED = Phrase(
    "I will post this {when}. `schedules` lists it, and `schedules remove {id}` ends it.",
    "已设置定时发布：{when}。发送 `定时任务` 可查看，发送 `定时任务 删除 {id}` 可取消。",
)
NOT_SCHEDULED = Phrase("Cancelled. Nothing is scheduled.", "已取消，没有设置定时发布。")
NOTHING_TO_SCHEDULE = Phrase(
    "There is nothing to post yet. Ask a question about the data first, then ask for the "
    "schedule in the same thread.",
    "还没有可发布的内容。请先就数据提一个问题，再在同一会话中要求定时发布。",
)
CANNOT_POST_HERE = Phrase(
    "I cannot post here on a schedule. Ask in a Slack or Discord channel that I am in.",
    "我无法在这里定时发布。请在我已加入的 Slack 或 Discord 频道中设置。",
)
TOO_MANY_SCHEDULES = Phrase(
    "This place already has {limit} schedules. Send `schedules`, and remove one first.",
    "这里已有 {limit} 个定时任务。请发送 `定时任务`，先删除一个。",
)
RERUN = Phrase(
    "These rows come from the saved SQL of schedule `{id}`. Reply here to follow up.",
    "以下记录来自定时任务 `{id}` 保存的 SQL。在这里回复即可追问。",
)
RERUN_FAILED = Phrase(
    "A saved query of schedule `{id}` failed: {reason}\n`schedules remove {id}` ends it.",
    "定时任务 `{id}` 保存的查询失败了：{reason}\n发送 `定时任务 删除 {id}` 可取消它。",
)

MODEL_BAD_KEY = Phrase(
    "The model's provider rejected the API key. Whoever runs DocMind needs to check the key.",
    "模型服务拒绝了 API 密钥。请 DocMind 的管理员检查密钥。",
)
MODEL_NO_CREDIT = Phrase(
    "The model's account has no credit left. Whoever runs DocMind needs to top it up.",
    "模型账户的余额已用完。请 DocMind 的管理员充值。",
)
MODEL_UNKNOWN = Phrase(
    "The provider does not know this model. "
    "Whoever runs DocMind needs to check LLM_MODEL and LLM_BASE_URL.",
    "模型服务找不到所配置的模型。请 DocMind 的管理员检查 LLM_MODEL 和 LLM_BASE_URL。",
)
MODEL_NO_TOOLS = Phrase(
    "This model, or its server, cannot call tools. Whoever runs DocMind needs to choose one that "
    "can; vLLM also needs --enable-auto-tool-choice and --tool-call-parser.",
    "所配置的模型或其服务不支持调用工具。请 DocMind 的管理员改用支持工具的模型；"
    "vLLM 还需要 --enable-auto-tool-choice 和 --tool-call-parser。",
)
MODEL_REFUSED = Phrase(
    "The model's provider refused the request. DocMind's log has its reason.",
    "模型服务拒绝了这个请求。原因见 DocMind 的日志。",
)
MODEL_FILTERED = Phrase(
    "The provider's content filter blocked the model's answer. Try other words.",
    "模型服务的内容过滤拦截了回答。请换一种问法。",
)
MODEL_AWAY = Phrase(
    "The model did not answer, though I tried several times. Please ask again in a few minutes. "
    "If this goes on, whoever runs DocMind should check LLM_BASE_URL and the provider's status.",
    "多次尝试后模型仍无响应，请过几分钟再问。"
    "如果问题持续，请 DocMind 的管理员检查 LLM_BASE_URL 和模型服务的状态。",
)
MODEL_TOO_LONG = Phrase(
    "This does not fit the model's context, even without the thread's history. "
    "Ask a shorter question, or have LLM_CONTEXT_TOKENS checked.",
    "即使不带历史记录，内容也超出了模型的上下文长度。"
    "请缩短问题，或请管理员检查 LLM_CONTEXT_TOKENS。",
)
