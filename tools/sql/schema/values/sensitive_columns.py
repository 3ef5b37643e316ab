"""Columns whose values are not gathered unasked, going by their names and by the values' look."""

import re
from collections.abc import Sequence

from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.terms import runs


def _names(anywhere: str, whole: str = "") -> re.Pattern[str]:
    """`anywhere` may be run together with other words; `whole` ones are too short for that.

    Names are matched as `runs` spells them: without digits, and with "is" for "iz".
    """
    return re.compile("|".join([*anywhere.split(), *(rf"\b{word}s?\b" for word in whole.split())]))


_PRIVATE = _names(
    r"""passw pass.?phrase pass.?code secret token credential (api|access|private|licen[cs]e).?key
    (auth|ssh|signing|encryption).?key (recovery|verification|security|access|reset).?(code|answer)
    encrypted cookie session.?(id|key) signature webhook connection.?string
    e.?mail phone mobile passport social.?security iban birth salary address street
    (national|tax|citisen|insurance|identity).?(id|n[ou]) (card|account|licen[cs]e|policy).?n[ou]
    \bid.?(card|n[ou]) credit.?card (postal|post|zip).?code 邮编
    密码 口令 密钥 秘钥 令牌 验证码 邮箱 邮件 电话 手机 联系方式 身份证 证件号 护照 银行卡 卡号 账号
    社保 税号 住址 地址 生日 出生日期 工资 薪资 微信""",
    "pass pw pwd hash salt pin otp totp jwt dsn cvv cvc ssn sin nin dob tel fax mail ip addr",
)
# In a table of secrets or settings, a column of any name may hold one.
_VAULT = _names("passw secret token credential api.?key 密码 密钥 令牌")
_SETTINGS = _names("setting config 配置 设置", "env option")
_CONTENT = _names("value 值", "val data content")
_PERSON = _names(
    r"(first|last|middle|full|given|family|sur|nick|user|contact).?name login 姓名 用户名 联系人"
)
_PEOPLE = _names(
    "user customer client employee staff people person patient member student contact "
    "用户 客户 员工 患者 会员 学生"
)
_NAME = _names(r"name$ 名字 名称")
_PRIVATE_VALUE = re.compile(
    r"""[\w.+-]@[\w-]+\.\w                                    # an e-mail address
    | ^(?!\d{4}-\d\d-\d\d)\+?(?:[ ().-]{0,2}\d){9,}[xX]?$     # a phone, card or ID number
    | ^\$\w+\$ | ^eyJ | ^(?:sk|pk|rk|ghp|xox\w)[-_]\w         # a password hash or a token
    | (?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20} | ://[^/\s]*@""",
    re.VERBOSE,
)


def is_private(table: Table, column: TableColumn) -> bool:
    """Whether it holds secrets, contact details or ID numbers, which are never sampled."""
    name, place = _words(column.name), _words(table.name)
    comment = (column.comment or "").splitlines()  # a description from dbt is a line of its own
    return bool(
        _PRIVATE.search(name)
        or _VAULT.search(place)
        or (_SETTINGS.search(place) and _CONTENT.search(name))
        # A short comment is the column's real name, where the names are codes or pinyin.
        or any(len(line) <= 40 and _PRIVATE.search(_words(line)) for line in comment)
    )


def names_people(table: Table, column: TableColumn) -> bool:
    """Whether it holds people's names, which can be searched for but are never listed."""
    name = _words(column.name)
    people = _PEOPLE.search(f"{_words(table.name)} {name}")
    return bool(_PERSON.search(name) or (people and _NAME.search(name)))


def without_private(values: Sequence[str]) -> list[str]:
    """The values that do not look private. If many do, none: the rest probably are too."""
    kept = [value for value in values if not _PRIVATE_VALUE.search(value)]
    return kept if len(kept) >= 0.7 * len(values) else []


def _words(name: str) -> str:
    return " ".join(runs(name))
