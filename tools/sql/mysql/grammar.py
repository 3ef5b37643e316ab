"""The SQL of MySQL and MariaDB that the guard allows."""

import re
from typing import Any, ClassVar

from sqlglot.dialects.mysql import MySQL
from sqlglot.parsers.mysql import MySQLParser

from tools.sql.common.guard.grammar import Grammar
from tools.text import word_set

# These rules hold only without ANSI_QUOTES and NO_BACKSLASH_ESCAPES, which each session turns off.
# MySQL takes any character beyond ASCII for part of a name. Spaces among those are refused.
_LETTER = r"(?:[A-Za-z0-9_$]|[^\x00-\x7f\s])"
_TOKENS = re.compile(
    rf"""(?P<space>[ \t\r\n\f\v]+)
    |(?P<directive>/\*(?:[!+]|[Mm]!))
    |(?P<comment>/\*.*?\*/|(?:\#|--(?=[\x00-\x20]|\Z))[^\n]*)
    |(?P<string>'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.|"")*+")
    |(?P<quoted>`(?:[^`]|``)++`)
    |(?P<number>(?>0x[0-9A-Fa-f]+|0b[01]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
        (?!{_LETTER}))
    |(?P<word>(?![0-9$]){_LETTER}+)
    |(?P<symbol>:=|\|\||(?!/\*)[-+*/%=<>!~^&|(),.;@])""",
    re.VERBOSE | re.DOTALL,
)
_SPECIAL_SYNTAX = word_set("""
    CAST CONVERT CHAR EXTRACT GROUP_CONCAT JSON_TABLE JSON_VALUE MATCH MID POSITION SUBSTR
    SUBSTRING TRIM
""")


class _Parser(MySQLParser):
    """Keeps each call as it is written, where sqlglot would convert or drop its arguments."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: parser
        for name, parser in MySQLParser.FUNCTION_PARSERS.items()
        if name in _SPECIAL_SYNTAX
    }
    LAMBDAS: ClassVar[dict[Any, Any]] = {}  # `column -> path` reads JSON


# The two rollup_ functions occur only in the definitions that MySQL prints for its views.
_FUNCTIONS = word_set("""
    any_value avg bit_and bit_or bit_xor count group_concat grouping json_arrayagg json_objectagg
    max median min rollup_group_item rollup_sum_switcher
    std stddev stddev_pop stddev_samp sum var_pop var_samp variance
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank
    percentile_cont percentile_disc rank row_number

    cast coalesce convert greatest if ifnull interval isnull least nullif nvl nvl2

    abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 degrees exp floor ln log
    log10 log2 mod pi pow power radians rand round sign sin sqrt tan truncate

    add_months adddate addtime convert_tz curdate current_date current_time current_timestamp
    curtime date date_add date_format date_sub datediff day dayname dayofmonth dayofweek dayofyear
    extract from_days from_unixtime get_format hour last_day localtime localtimestamp makedate
    maketime microsecond minute month monthname now period_add period_diff quarter sec_to_time
    second str_to_date subdate subtime sysdate time time_format time_to_sec timediff timestamp
    timestampadd timestampdiff to_char to_days to_seconds unix_timestamp utc_date utc_time
    utc_timestamp week weekday weekofyear year yearweek

    ascii bin bit_length char char_length character_length charset chr collation concat concat_ws
    elt export_set field find_in_set format from_base64 hex insert instr lcase left length locate
    lower lpad ltrim make_set match md5 mid natural_sort_key oct octet_length ord position quote
    regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim
    sha sha1 sha2 soundex space strcmp substr substring substring_index to_base64 trim ucase unhex
    upper

    json_array json_array_append json_array_insert json_compact json_contains json_contains_path
    json_depth json_exists json_extract json_insert json_keys json_length json_merge
    json_merge_patch json_merge_preserve json_object json_overlaps json_pretty json_query
    json_quote json_remove json_replace json_search json_set json_table json_type json_unquote
    json_valid json_value

    bin_to_uuid database inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv6 is_uuid schema
    uuid uuid_to_bin version

    point st_area st_asgeojson st_astext st_aswkt st_centroid st_contains st_distance
    st_distance_sphere st_geomfromtext st_intersects st_latitude st_length st_longitude st_srid
    st_within st_x st_y
""")
_UNSAFE_FUNCTIONS = word_set("""
    benchmark sleep load_file get_lock release_lock release_all_locks is_free_lock is_used_lock
    last_insert_id uuid_short nextval setval lastval master_pos_wait source_pos_wait
    master_gtid_wait wait_for_executed_gtid_set des_encrypt des_decrypt
""")
_KEYWORDS = word_set("""
    against all and any as between binary by case columns datetime decimal distinct div double else
    except exists float from group having in intersect is join lateral like nchar not numeric of on
    or over regexp rlike rollup row select some straight_join then union using varchar when where
    xor int bigint
""")
_BARE_WORDS = word_set("""
    microsecond second minute hour day week month quarter year date time datetime timestamp
    utc_date utc_time utc_timestamp
""")
_MODIFIERS = word_set("""
    distinctrow high_priority sql_big_result sql_buffer_result sql_cache sql_calc_found_rows
    sql_no_cache sql_small_result unique
""")
_REFUSED = {
    "@": "variables are not allowed; use a CTE or a window function",
    ":=": "variables are not allowed; use a CTE or a window function",
    "||": "|| means OR in MySQL; write CONCAT(a, b) to join text, or else OR",
    "into": "SELECT INTO writes, and the database is read-only",
    "lock": "a query may not lock rows",
    "procedure": "procedures are not allowed",
    "table": "TABLE is not allowed; write SELECT … FROM",
} | {word: f"{word.upper()} is not allowed" for word in _MODIFIERS}

MYSQL = Grammar(
    dialect=MySQL(),
    parser=_Parser,
    tokens=_TOKENS,
    quote="`",
    name_parts=2,
    row_fields=False,
    ignores_case=True,
    functions=_FUNCTIONS,
    unsafe_functions=_UNSAFE_FUNCTIONS,
    keywords=_KEYWORDS,
    bare_words=_BARE_WORDS,
    refused=_REFUSED,
    reserved=frozenset(MySQL.generator_class.RESERVED_KEYWORDS)
    | word_set("offset returning qualify tablesample manual parallel library external"),
    system_schemas=word_set("information_schema mysql performance_schema sys"),
    structure_tables=word_set("""
        check_constraints columns key_column_usage referential_constraints schemata statistics
        table_constraints tables views
    """),
)
