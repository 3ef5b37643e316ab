import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config.messages import Message
from graph.timing import notices
from graph.timing.request import Unclear, Wanted, schedule_request
from graph.timing.timing import Timing
from tests.support.shared import shared_path

HOME = "Asia/Shanghai"
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)

WANTED = """
Post this every Monday at 9 | every Monday at 09:00
send me that daily at 6:30pm | every day at 18:30
schedule this for weekdays 08:00 UTC | every weekday at 08:00 (UTC)
post it on the 1st of every month, only when there are rows | on the 1st of every month at 09:00 +
every hour if there are any results | every hour +
last day of the month | on the last day of every month at 09:00
Mondays and Thursdays at noon UK time | every Monday and Thursday at 12:00 (Europe/London)
post this daily at 9 New York time | every day at 09:00 (America/New_York)
Thanks! Could you send it to me each Friday at 5 p.m. JST? | every Friday at 17:00 (Asia/Tokyo)
Every morning at 7:15, post these results here | every day at 07:15
post this at 6 every evening | every day at 18:00
post this weekly | every Monday at 09:00
post this monthly on the 1st and 15th | on the 1st and 15th of every month at 09:00
post this on the last day of every month at midnight | on the last day of every month at 00:00
run this Sun-Tue at 9am and 5pm UTC+8 | every Monday, Tuesday and Sunday at 09:00 and 17:00 (UTC+8)
post this daily at 9, 13 and 17 Europe/London | every day at 09:00, 13:00 and 17:00 (Europe/London)
post this daily at sixpm | every day at 18:00
post this every sixhours | every 6 hours from 00:00
post this every day at 12am | every day at 00:00
post this every day at half past six in the evening | every day at 18:30
post this every 6 hours on weekends | every 6 hours from 00:00, every Saturday and Sunday
post this hourly at :15 unless it's empty | every hour from 00:15 +
I want this daily at 9 London | every day at 09:00 (Europe/London)
show me this every Tuesday | every Tuesday at 09:00
post this daily at 8 in Tokyo time | every day at 08:00 (Asia/Tokyo)
每周一早上9点发这个 | every Monday at 09:00
每个工作日下午六点半发一次，有数据才发 | every weekday at 18:30 +
每月1号推送 | on the 1st of every month at 09:00
請每週一、三、五下午３：０５把這個發給我 | every Monday, Wednesday and Friday at 15:05
每周一三点发这个 | every Monday at 03:00
每周二十点二十发这个 | every Tuesday at 10:20
每周一次，发这个 | every Monday at 09:00
周一到周五中午1点一刻推送，没有数据就不发 | every weekday at 13:15 +
每星期天纽约时间晚上八点发一下 | every Sunday at 20:00 (America/New_York)
每月十五号和最后一天发这个 | on the 15th and last day of every month at 09:00
每天下午3点和5点发到群里 | every day at 15:00 and 17:00
每晚12点发这个 | every day at 00:00
每两小时发一次 | every 2 hours from 00:00
每周一的早上9点定时发送这个报表 | every Monday at 09:00
Ｐｏｓｔ ｔｈｉｓ ｄａｉｌｙ | every day at 09:00
"""
UNCLEAR = """
post this every 5 minutes | TOO_OFTEN | every 5 minutes
post this daily at 9 and 9:30 | TOO_OFTEN | at 9 and 9:30
post this every other week | UNSUPPORTED | every other week
post this every 5 hours | UNSUPPORTED | every 5 hours
post this on the first Monday of every month | UNSUPPORTED | first Monday of every month
post this every 90 minutes | UNSUPPORTED | every 90 minutes
email this to me daily | UNKNOWN | email
post this twice a day | UNSUPPORTED | twice a day
post this every day at 25 | BAD_TIME | at 25
post this every day at 13am | BAD_TIME | at 13am
post this every evening | BAD_TIME | evening
post this on the 32nd of every month | BAD_DAY | on the 32nd of every month
post this daily at 9 CST | BAD_ZONE | CST
post this daily at 9 Narnia time | BAD_ZONE | Narnia time
post this Mondays at 9 and Fridays at 5pm | MIXED | Mondays at 9 and Fridays at 5pm
post this every day at 9 and on Mondays | MIXED | every day at 9 and on Mondays
post this every Monday if sales drop below 100 | CONDITION | if sales drop below 100
post this daily if there are no rows | CONDITION | if there are no rows
post this every day except weekends | UNKNOWN | except
post this to {sales} every day | UNKNOWN | to {sales}
post this every Monday until June | UNKNOWN | until June
post this every blue moon at 9 | UNKNOWN | every blue moon
post this every Mondey | UNKNOWN | every Mondey
schedule this | HOW_OFTEN | schedule this
schedule this for Monday | HOW_OFTEN | schedule this for Monday
send me sales by region every Monday at 9 | NEW_QUESTION | sales by region
Every Monday, post the top customers | NEW_QUESTION | top customers
每5分钟发一次 | TOO_OFTEN | 每5分钟
每两周发这个 | UNSUPPORTED | 每两周
每周三次发这个 | UNSUPPORTED | 每周三次
每月最后一个工作日发这个 | UNSUPPORTED | 每月最后一个工作日
每天25点发这个 | BAD_TIME | 25点
每周一晚上12点发这个 | BAD_TIME | 晚上12点
每天9点发这个，销售额超过100才发 | CONDITION | 销售额超过100才
每天发这个，节假日除外 | UNKNOWN | 节假日除外
每周一早上9点把各地区的销售额发给我 | NEW_QUESTION | 各地区的销售额
"""
ORDINARY = """
how many posts do we send every Monday?
show sales for every month
run that again for every region
run that again for every month
send me that for each day of the week
send me this with daily totals
send me this as a monthly chart
send me the monthly revenue
send me this month's sales for every day
send me the customers who order every Monday
send me flights departing daily at 9am
show this monthly
show that on Mondays
show me flights every Monday at 9
do we post this every Monday?
show users who share this every day at 9
don't post this every Monday
post counts per day
post views every day last week
schedule for flights on Mondays
send this to me
post this on Monday
every month
and on Mondays at 9?
weekdays only
schedules
每周一的销售额是多少
每天发多少条消息
每月发货量
每天早上9点发车的航班
每周一发的帖子
每月推送次数
每天发这个的人是谁
把每月的销售额发给我
这个每月更新吗
这个每天发吗
按每月显示这个
不要每天发这个
每天定时任务的数量
每月
每两32小时发一次
share of sales every Monday
post count every Monday morning
check that every month has data
run this every month for 2024
每天发给我的消息
每天9点给我们发消息的用户
"""


def table(text):
    return [line.split(" | ") for line in text.strip().splitlines()]


@pytest.mark.parametrize(("text", "meaning"), table(WANTED))
def test_wanted(text, meaning):
    wanted = schedule_request(text, HOME)
    assert isinstance(wanted, Wanted), wanted
    described = wanted.timing.describe("en").removesuffix(f" ({HOME})")
    assert described + " +" * wanted.only_with_rows == meaning


@pytest.mark.parametrize(("text", "why", "part"), table(UNCLEAR))
def test_unclear_names_the_part(text, why, part):
    unclear = schedule_request(text, HOME)
    assert isinstance(unclear, Unclear), unclear
    for language in ("en", "zh"):
        assert unclear.why(language) == getattr(notices, why)(language, part=part)


@pytest.mark.parametrize("text", ORDINARY.strip().splitlines())
def test_an_ordinary_question_is_left_alone(text):
    assert schedule_request(text, HOME) is None


def test_public_questions_are_left_alone():
    files = shared_path("data/sql").glob("*.jsonl")
    cases = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    questions = [turn["question"] for case in cases for turn in case["turns"]]
    assert questions
    assert [each for each in questions if schedule_request(each, HOME)] == []


def test_every_suggested_example_works():
    phrases = [each for each in vars(notices).values() if isinstance(each, Message)]
    for text in (
        text for phrase in phrases for text in phrase.with_fields(part="").in_every_language()
    ):
        assert isinstance(schedule_request(re.findall("“(.*?)”", text)[-1], HOME), Wanted), text


times = st.builds(
    lambda hours, minute: [hour * 60 + minute for hour in hours],
    st.sets(st.integers(0, 23), min_size=1, max_size=3),
    st.integers(0, 59),
)
zones = st.sampled_from(["UTC", "America/Port-au-Prince", "Etc/GMT+5", "Asia/Kolkata"])
timings = st.builds(
    Timing, zone=zones, minutes=times, weekdays=st.sets(st.integers(0, 6), max_size=6)
) | st.builds(
    Timing,
    zone=zones,
    minutes=times,
    days=st.sets(st.sampled_from([*range(1, 29), 31]), max_size=3),
)
orders = st.sampled_from([("en", "post this {}"), ("en", "{}, send it"), ("zh", "{}发这个")])


@quick
@given(timings, orders)
def test_a_description_reads_back_as_itself(timing, order):
    text = order[1].format(timing.describe(order[0]))
    assert schedule_request(text, HOME) == Wanted(timing, False), text


@quick
@given(timings, orders, st.sampled_from(["not", "except", "99", "非", "🙂", "x" * 500]), st.data())
def test_no_word_is_dropped(timing, order, stray, data):
    parts = order[1].format(timing.describe(order[0])).split(" ")
    parts.insert(data.draw(st.integers(0, len(parts))), stray)
    assert not isinstance(schedule_request(" ".join(parts), HOME), Wanted), parts


VOCABULARY = sorted(set(re.findall(r"[A-Za-z]+ ?|\d+|.", WANTED + UNCLEAR + ORDINARY)))


@quick
@given(
    st.sampled_from(["", "post this every ", "post this daily ", "发这个，每", "schedule "]),
    st.lists(st.sampled_from(VOCABULARY) | st.text(max_size=3), max_size=8),
)
def test_any_text_gets_a_verdict(start, rest):
    match schedule_request(start + "".join(rest), HOME):
        case Wanted(timing, _):
            assert timing.last_due(1e9) <= 1e9 < timing.next_after(1e9)
        case Unclear(why):
            assert "“”" not in why("en") + why("zh")
