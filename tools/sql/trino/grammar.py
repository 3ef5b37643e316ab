"""The SQL of Trino that the guard allows."""

import re
from typing import Any, ClassVar

from sqlglot.dialects.trino import Trino
from sqlglot.parsers.trino import TrinoParser

from tools.sql.common.guard.grammar import Grammar
from tools.text import word_set

_TOKENS = re.compile(
    r"""(?P<space>[ \t\r\n]+)
    |(?P<comment>/\*.*?\*/|--[^\r\n]*)
    |(?P<string>'(?:[^']|'')*+')
    |(?P<quoted>"(?:[^"]|"")++")
    |(?P<number>(?>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![A-Za-z_]))
    |(?P<word>[A-Za-z_][A-Za-z0-9_]*)
    |(?P<symbol>=>|(?!/\*)[-+*/%=<>!|&(),.;:\[\]])""",
    re.VERBOSE | re.DOTALL,
)
_SPECIAL_SYNTAX = word_set("""
    CAST TRY_CAST EXTRACT JSON_OBJECT JSON_QUERY JSON_VALUE LISTAGG NORMALIZE POSITION SUBSTRING
    TRIM
""")


class _Parser(TrinoParser):
    """Keeps each call as it is written, where sqlglot would convert or drop its arguments."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: parser
        for name, parser in TrinoParser.FUNCTION_PARSERS.items()
        if name in _SPECIAL_SYNTAX
    }


_FUNCTIONS = word_set("""
    any_value approx_distinct approx_most_frequent approx_percentile arbitrary array_agg avg
    bitwise_and_agg bitwise_or_agg bool_and bool_or checksum corr count count_if covar_pop
    covar_samp every geometric_mean grouping histogram kurtosis listagg map_agg map_union max max_by
    min min_by multimap_agg numeric_histogram reduce_agg regr_intercept regr_slope skewness stddev
    stddev_pop stddev_samp sum var_pop var_samp variance
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank
    row_number

    cast coalesce format format_number greatest if least nullif try try_cast typeof

    abs acos asin atan atan2 bit_count bitwise_and bitwise_left_shift bitwise_not bitwise_or
    bitwise_right_shift bitwise_xor cbrt ceil ceiling cos cosh cosine_similarity degrees e exp floor
    from_base infinity inverse_normal_cdf is_finite is_infinite is_nan ln log log10 log2 mod nan
    normal_cdf pi pow power radians rand random round sign sin sinh sqrt tan tanh to_base truncate
    width_bucket wilson_interval_lower wilson_interval_upper

    at_timezone current_time current_timestamp current_timezone date date_add date_diff date_format
    date_parse date_trunc day day_of_month day_of_week day_of_year dow doy extract format_datetime
    from_iso8601_date from_iso8601_timestamp from_unixtime from_unixtime_nanos hour
    human_readable_seconds last_day_of_month localtime localtimestamp millisecond minute month now
    parse_datetime parse_duration quarter second timezone_hour timezone_minute to_iso8601
    to_milliseconds to_unixtime week week_of_year with_timezone year year_of_week yow

    chr codepoint concat concat_ws crc32 from_base64 from_hex from_utf8 hamming_distance length
    levenshtein_distance lower lpad ltrim md5 normalize position regexp_count regexp_extract
    regexp_extract_all regexp_like regexp_position regexp_replace regexp_split replace reverse rpad
    rtrim sha1 sha256 sha512 soundex split split_part split_to_map starts_with strpos substr
    substring to_base64 to_hex to_utf8 translate trim upper uuid word_stem xxhash64
    url_decode url_encode url_extract_fragment url_extract_host url_extract_parameter
    url_extract_path url_extract_port url_extract_protocol url_extract_query

    is_json_scalar json_array json_array_contains json_array_get json_array_length json_exists
    json_extract json_extract_scalar json_format json_object json_parse json_query json_size
    json_value

    all_match any_match array_distinct array_except array_histogram array_intersect array_join
    array_max array_min array_position array_remove array_sort array_union arrays_overlap
    cardinality contains contains_sequence element_at filter flatten map map_concat map_entries
    map_filter map_from_entries map_keys map_values map_zip_with multimap_from_entries ngrams
    none_match reduce repeat sequence slice transform transform_keys transform_values trim_array
    unnest zip zip_with

    great_circle_distance st_area st_astext st_contains st_distance st_geometryfromtext
    st_intersects st_point st_within st_x st_y to_spherical_geography version
""")
_KEYWORDS = word_set("""
    all and any array as bernoulli between by case char cube decimal distinct else except exists
    from group having in intersect join lateral like not on or over rollup row select sets some
    system then time timestamp union using values varchar when where zone
""")

TRINO = Grammar(
    dialect=Trino(),
    parser=_Parser,
    tokens=_TOKENS,
    quote='"',
    name_parts=3,
    row_fields=True,
    functions=_FUNCTIONS,
    unsafe_functions=frozenset(),
    keywords=_KEYWORDS,
    bare_words=frozenset(),
    refused={
        # A table function can pass any text to another database, which runs it unchecked.
        "table": "TABLE and table functions are not allowed; write SELECT … FROM",
        "=>": "table functions are not allowed",
        "into": "the database is read-only",
    },
    reserved=frozenset(Trino.generator_class.RESERVED_KEYWORDS)
    | word_set("""
        cube current_catalog current_date current_path current_role current_schema current_time
        current_timestamp current_user grouping json_array json_exists json_object json_query
        json_table json_value listagg localtime localtimestamp normalize recursive rollup skip trim
        uescape unnest
    """),
    # The catalogs system and jmx, and the schemas that connectors show of their own servers.
    system_schemas=word_set(
        "system jmx information_schema mysql performance_schema pg_catalog sys"
    ),
    structure_tables=word_set("columns schemata tables views"),
)
