"""The functions that a query may call: those that compute from their arguments and the clock."""

TABLE_FUNCTIONS = frozenset({"range", "generate_series", "unnest", "json_each", "json_tree"})

# Every built-in function that starts with one of these only computes.
_FAMILIES = ("arg_", "array_", "list_", "map_", "regexp_", "regr_", "struct_")

_NAMES = """
!__postfix !~~ !~~* % & && * ** + - ->> / // << <@ >> @ @> ^ ^@ | || ~ ~~ ~~* ~~~

abs acos acosh add asin asinh atan atan2 atanh binom bit_count cbrt ceil ceiling cos cosh cot
decimal_division degrees divide even exp factorial fdiv floor fmod gamma gcd greatest isfinite isinf
isnan lcm least lgamma ln log log10 log2 mod multiply pi pow power radians random round round_even
roundbankers sign sin sinh sqrt subtract tan tanh trunc xor

any_value approx_count_distinct approx_quantile approx_top_k arbitrary argmax argmin avg bit_and
bit_or bit_xor bool_and bool_or corr count count_if count_star countif covar_pop covar_samp
decimal_average entropy favg first fsum geomean geometric_mean group_concat histogram
histogram_exact kahan_sum kurtosis kurtosis_pop last list listagg mad max max_by mean median min
min_by mode percentile_cont percentile_disc product quantile quantile_cont quantile_disc
reservoir_quantile sem skewness stddev stddev_pop stddev_samp string_agg sum var_pop var_samp
variance wavg weighted_avg

cume_dist dense_rank fill first_value lag last_value lead nth_value ntile percent_rank rank
rank_dense row_number

ascii bar base64 bin bit_length char_length character_length chr concat concat_ws contains
damerau_levenshtein decode editdist3 encode ends_with format format_bytes from_base64 from_hex
hamming hash hex ilike_escape instr jaccard jaro_similarity jaro_winkler_similarity lcase left
left_grapheme len length length_grapheme levenshtein like_escape lower lpad ltrim md5 nfc_normalize
not_ilike_escape not_like_escape octet_length ord overlay position prefix printf repeat replace
reverse right right_grapheme rpad rtrim sha1 sha256 split split_part starts_with str_split
str_split_regex string_split string_split_regex string_to_array strip_accents strlen strpos substr
substring substring_grapheme suffix to_base to_base64 to_hex translate trim ucase unhex unicode
upper url_decode url_encode

age ago century current_date current_localtime current_localtimestamp date date_add date_diff
date_part date_sub date_trunc datediff datepart datesub datetrunc day dayname dayofmonth dayofweek
dayofyear days_in_month decade epoch epoch_ms epoch_ns epoch_us era get_current_time
get_current_timestamp hour isodow isoyear julian last_day make_date make_time make_timestamp
make_timestamp_ms make_timestamptz microsecond millennium millisecond minute month monthname
normalized_interval now quarter second strftime strptime time_bucket timezone timezone_hour
timezone_minute to_centuries to_days to_decades to_hours to_microseconds to_millennia
to_milliseconds to_minutes to_months to_quarters to_seconds to_timestamp to_weeks to_years today
transaction_timestamp try_strptime week weekday weekofyear year yearweek

from_json json json_array json_array_length json_contains json_exists json_extract
json_extract_path json_extract_path_text json_extract_string json_group_array json_group_object
json_keys json_object json_quote json_structure json_transform json_type json_valid json_value
row_to_json to_json

aggregate apply cardinality coalesce element_at equi_width_bins filter flatten generate_series
generate_subscripts if ifnull map nullif range reduce row typeof unnest"""
FUNCTIONS = frozenset(_NAMES.split())


def is_allowed(function: str) -> bool:
    return function in FUNCTIONS or function.startswith(_FAMILIES)
