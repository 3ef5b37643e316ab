"""Turns PyMySQL's errors into DocMind's."""

import pymysql

from tools.sql.common.limits import Limits
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_TIMEOUTS = {3024, 1969}  # MySQL's and MariaDB's
_LOCK_WAIT, _SYNTAX = 1205, 1064
_LOST = {0, 1053, 1927, 2006, 2013, 2014, 2055, 4031}
_NOT_YET_UP = {2003, 2006, 2013, 1053}
CANNOT_EXPLAIN_VIEW = 1345
_BEFORE_8 = "This is MySQL 5, which has no WITH, window functions, LATERAL or JSON_TABLE."

# PostgreSQL's SQLSTATE for each error that arises from the query's text alone.
_SQLSTATES = {
    number: state
    for state, numbers in {
        "42703": [1054],
        "42702": [1052],
        "42P01": [1049, 1051, 1109, 1146],
        "42501": [1044, 1142, 1143, 1227, 1370],
        "42601": [1064, 1149],
        "42883": [1305, 1318, 1582, 1583, 1584, 1630],
        "42803": [1055, 1056, 1111, 1140, 1463, 3029, 3065],
        "42000": [
            *(1046, 1060, 1066, 1096, 1191, 1221, 1222, 1235, 1241, 1247, 1248, 1250, 1253),
            *(1267, 1271, 1353, 1356, 3573, 3574, 3575, 3576, 3577, 3579, 3593, 3594, 4015),
        ],
        "42809": [CANNOT_EXPLAIN_VIEW],
        "21000": [1242],
        "22003": [1690],
        "25006": [1792],
    }.items()
    for number in numbers
}


def error_number(error: pymysql.Error) -> int:
    return error.args[0] if error.args and isinstance(error.args[0], int) else 0


def is_lost(error: pymysql.Error) -> bool:
    return error_number(error) in _LOST


def may_be_restarting(error: Exception) -> bool:
    return isinstance(error, pymysql.Error) and error_number(error) in _NOT_YET_UP


def query_error(
    error: pymysql.Error, limits: Limits, is_before_8: bool
) -> QueryFailed | DatabaseUnavailable:
    number = error_number(error)
    if number in _TIMEOUTS:
        return limits.timed_out()
    if number == _LOCK_WAIT:
        return QueryFailed("A table is locked by another session.", hint="Try again later.")
    if is_lost(error):
        return DatabaseUnavailable("The connection to MySQL was lost during the query. Try again.")
    return QueryFailed(
        f"{error.args[-1]} (error {number})",
        hint=_BEFORE_8 if is_before_8 and number == _SYNTAX else None,
        code=_SQLSTATES.get(number, "22000"),
    )


def connection_error(error: Exception) -> DatabaseUnavailable:
    """The message goes to a chat, so it has none of the server's words or the URL's."""
    number = error_number(error) if isinstance(error, pymysql.Error) else 0
    text = str(error).lower()
    if number in (1045, 1698, 1130, 3118, 3955, 4151):
        advice = "it refused the login. Check the user, the password, and the account's host"
    elif number in (1820, 1862):
        advice = "the account's password has expired. Set a new one with ALTER USER"
    elif number == 1129:
        advice = "it has blocked this host after failed connections. Flush its host cache"
    elif number == 2059 or "pynacl" in text:
        advice = (
            "the account's authentication plugin is not supported. Use a password account, or for "
            "MariaDB's ed25519 install PyNaCl"
        )
    elif number in (1044, 1049):
        advice = "the URL's database does not exist, or the account may not use it"
    elif number in (1040, 1203, 1226):
        advice = "it has too many connections. Lower SQL_POOL_SIZE, or raise the server's limit"
    elif number in (2026, 3159) or "ssl" in text or "certificate" in text:
        advice = (
            "TLS could not be set up. Check ssl-mode and ssl-ca in the URL. A server older than "
            "5.7.28 may have only obsolete TLS, and then needs ssl-mode=disabled"
        )
    elif number >= 1000 and not (2000 <= number < 3000 or number in _LOST):  # the server's own
        advice = (
            f"it refused to set up a read-only session (error {number}). DocMind needs MySQL 5.7 "
            "or MariaDB 10.2 or later, and not a server that only speaks their protocol"
        )
    else:
        advice = "it does not answer. Check that it is running, and the URL's host and port"
    return DatabaseUnavailable(f"MySQL cannot be used: {advice}.")
