"""The time zone that a person's words name."""

import re
from functools import cache
from zoneinfo import available_timezones

# CST, IST and BST are left out: each names several zones.
_OTHER_NAMES = {
    "UTC": "utc|gmt|世界|世界标准|协调世界|格林尼治|格林威治",
    "Asia/Shanghai": "beijing|china|shenzhen|北京|上海|中国",
    "Asia/Hong_Kong": "hkt|香港",
    "Asia/Taipei": "taiwan|台北|台湾",
    "Asia/Singapore": "sgt|新加坡",
    "Asia/Tokyo": "jst|japan|东京|日本",
    "Asia/Seoul": "kst|korea|首尔|韩国",
    "Asia/Kolkata": "india|delhi|new delhi|mumbai|bangalore|印度",
    "Australia/Sydney": "aest|aedt|悉尼",
    "Europe/London": "uk|伦敦|英国",
    "Europe/Paris": "cet|cest|central european|france|巴黎|法国",
    "Europe/Berlin": "germany|柏林|德国",
    "America/New_York": "et|est|edt|eastern|nyc|boston|纽约|美东|美国东部",
    "America/Chicago": "ct|cdt|central|芝加哥",
    "America/Denver": "mt|mst|mdt|mountain",
    "America/Los_Angeles": "pt|pst|pdt|pacific|la|san francisco|seattle|洛杉矶|旧金山|美西|太平洋",
}
CHINESE_NAMES = "|".join(
    name for names in _OTHER_NAMES.values() for name in names.split("|") if not name.isascii()
)
_OFFSET = re.compile(r"(?:utc|gmt) ?([-+]) ?(\d\d?)(?::?00)?")


def zone_named(words: str) -> str | None:
    name = re.sub(r"(?: standard| daylight)? time(?: ?zone)?$|时间$", "", words.lower())
    if offset := _OFFSET.fullmatch(name):
        name = f"etc/gmt{-int(offset[1] + offset[2]):+}"
    return _zones().get(name.replace("_", " "))


@cache  # it reads the whole zone database
def _zones() -> dict[str, str]:
    zones = {}
    for zone in sorted((each for each in available_timezones() if "/" in each), reverse=True):
        name = zone.lower().replace("_", " ")
        zones[name] = zone
        if not name.startswith(("etc/", "us/", "canada/", "brazil/", "mexico/", "chile/")):
            zones[name.rpartition("/")[2]] = zone
    return zones | {name: zone for zone, names in _OTHER_NAMES.items() for name in names.split("|")}
