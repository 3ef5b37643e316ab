"""What is known to be harmless. Anything else is refused, unless its source can be checked."""

import re

from tools.text import word_set

# Every IMMUTABLE built-in is allowed. These are the STABLE and VOLATILE ones that are too.
FUNCTIONS = word_set("""
    age clock_timestamp date date_add date_part date_subtract date_trunc extract generate_series
    in_range make_timestamptz now overlaps statement_timestamp time timeofday timestamp timestamptz
    timetz timezone to_char to_date to_number to_timestamp transaction_timestamp
    pg_timezone_abbrevs pg_timezone_names

    anytextcat array_to_string concat concat_ws convert convert_from convert_to format length money
    numeric quote_literal quote_nullable textanycat textsend unicode_assigned
    enum_first enum_last enum_range
    array_sample array_shuffle gen_random_uuid random random_normal uuidv4 uuidv7

    array_to_json row_to_json to_json to_jsonb
    json_agg json_agg_strict json_build_array json_build_object json_object_agg
    json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict
    json_populate_record json_populate_recordset json_to_record json_to_recordset
    jsonb_agg jsonb_agg_strict jsonb_build_array jsonb_build_object jsonb_object_agg
    jsonb_object_agg_strict jsonb_object_agg_unique jsonb_object_agg_unique_strict
    jsonb_populate_record jsonb_populate_record_valid jsonb_populate_recordset jsonb_to_record
    jsonb_to_recordset jsonb_path_exists_tz jsonb_path_match_tz jsonb_path_query_array_tz
    jsonb_path_query_first_tz jsonb_path_query_tz
    xml xml_is_well_formed

    get_current_ts_config json_to_tsvector jsonb_to_tsvector phraseto_tsquery plainto_tsquery
    to_tsquery to_tsvector ts_debug ts_headline ts_match_tq ts_match_tt ts_parse ts_token_type
    websearch_to_tsquery

    pg_column_compression pg_column_size pg_database_size pg_indexes_size pg_relation_size
    pg_table_size pg_total_relation_size

    current_database current_schema current_schemas current_user session_user version
    getdatabaseencoding pg_client_encoding pg_char_to_encoding pg_encoding_to_char
    col_description obj_description shobj_description format_type oidvectortypes pg_basetype
    pg_collation_for pg_typeof pg_input_error_info pg_input_is_valid
    pg_get_constraintdef pg_get_expr pg_get_function_arguments pg_get_function_identity_arguments
    pg_get_function_result pg_get_indexdef pg_get_keywords pg_get_partition_constraintdef
    pg_get_partkeydef pg_get_serial_sequence pg_get_triggerdef pg_get_userbyid pg_get_viewdef
    pg_function_is_visible pg_table_is_visible pg_type_is_visible
    pg_partition_ancestors pg_partition_tree regclass to_regclass to_regnamespace to_regproc
    to_regprocedure to_regtype to_regtypemod
    has_any_column_privilege has_column_privilege has_database_privilege has_function_privilege
    has_schema_privilege has_table_privilege pg_has_role row_security_active
""")

# Of those, the ones that tell of any table by its name or number, and the types that do. A profile
# that may not read everything goes without them.
DESCRIBING_FUNCTIONS = re.compile(
    r"pg_(?!column_|size_|timezone_|lsn|\w*encoding)\w+|has_\w+_privilege|to_reg\w+|\w+_description"
    r"|regclass|format_type|oidvectortypes|row_security_active|satisfies_hash_partition"
)
NAMING_TYPES = re.compile(r"_?reg(class|type|proc|procedure|oper|operator|namespace|role)")

# What current_setting() may be asked for.
SETTINGS = word_set("""
    timezone datestyle intervalstyle search_path server_version server_version_num server_encoding
    client_encoding default_text_search_config block_size lc_monetary lc_numeric lc_time
    statement_timeout lock_timeout transaction_read_only
""")

# What a function's own SET clause may change, besides the planner's enable_* switches.
FUNCTION_SETTINGS = word_set("""
    search_path timezone datestyle intervalstyle extra_float_digits work_mem jit plan_cache_mode
    max_parallel_workers_per_gather client_min_messages
""")

SAMPLERS = word_set("system bernoulli system_rows system_time")

# Extensions whose compiled functions only compute.
EXTENSIONS = word_set("""
    btree_gin btree_gist citext cube earthdistance fuzzystrmatch hstore intagg intarray ltree
    pgcrypto seg unaccent uuid-ossp vector
""")
# Extensions in which only the IMMUTABLE functions, and those listed here, are harmless.
IMMUTABLE_EXTENSIONS = word_set("""
    h3 hll isn pg_bigm pg_trgm postgis tdigest timescaledb timescaledb_toolkit
""")
EXTENSION_FUNCTIONS = {
    "pg_trgm": word_set("""
        show_limit similarity_op word_similarity_op word_similarity_commutator_op
        strict_word_similarity_op strict_word_similarity_commutator_op
    """),
    "postgis": word_set("st_asgeojson st_asgml st_askml st_transform st_distance st_dwithin"),
    "tablefunc": word_set("normal_rand"),
    "timescaledb": word_set("time_bucket time_bucket_gapfill locf interpolate"),
}
# By extension ("" is built in): functions that run their text arguments, which are checked too.
QUERY_RUNNERS = {
    "": word_set("ts_stat"),
    "tablefunc": word_set("crosstab crosstab2 crosstab3 crosstab4"),
}

# Catalogs of structure. None holds rows' values, credentials, settings or other sessions' work.
CATALOGS = {
    "pg_catalog": word_set("""
        pg_am pg_attrdef pg_attribute pg_cast pg_class pg_collation pg_constraint pg_database
        pg_depend pg_description pg_enum pg_extension pg_index pg_indexes pg_inherits pg_language
        pg_matviews pg_namespace pg_opclass pg_operator pg_partitioned_table pg_proc pg_range
        pg_sequence pg_tables pg_timezone_abbrevs pg_timezone_names pg_trigger pg_ts_config pg_type
        pg_views
    """),
    "information_schema": word_set("""
        attributes character_sets check_constraints collations column_domain_usage column_privileges
        column_udt_usage columns constraint_column_usage constraint_table_usage domain_constraints
        domains element_types foreign_tables information_schema_catalog_name key_column_usage
        parameters referential_constraints role_column_grants role_table_grants routines schemata
        sequences table_constraints table_privileges tables triggers user_defined_types
        view_column_usage view_table_usage views
    """),
}
