/* The options that a config gives its loader. Each is applied, or the config is refused: to pass one over
 * would give other data than its author meant. */
#include "parsers/document/yaml_schema.h"
#include "parsers/upload/config.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/upload.h"
#include "worker/wire/options.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PANDAS_NULLS \
    "#N/A,#N/A N/A,#NA,-1.#IND,-1.#QNAN,-NaN,-nan,1.#IND,1.#QNAN,<NA>,N/A,NA,NULL,NaN,None,n/a,nan,null"

enum {
    CSV = 1U << GB_FILE_CSV,
    JSON = 1U << GB_FILE_JSON,
    TEXT = 1U << GB_FILE_TEXT,
    PARQUET = 1U << GB_FILE_PARQUET,
    FOLDER = (1U << GB_FILE_KINDS) - (1U << GB_FILE_IMAGE),
    ALL = (1U << GB_FILE_KINDS) - 1,
};

typedef struct {
    const gb_card_config *config;
    gb_tape options; /* two open maps: the table's options, and what is left for reshape.c */
    gb_tape loader;
} translation;

static void translation_clear(translation *out)
{
    gb_tape_clear(&out->options);
    gb_tape_clear(&out->loader);
}

/* Writes nothing, and returns false, if the option does not take that text. */
static bool put_option(translation *out, const char *name, gb_bytes text)
{
    GB_AUTO(gb_buffer) copy = {0};
    gb_buffer_add_bytes(&copy, text);
    bool is_taken = text.size > 0 && strlen(gb_buffer_string(&copy)) == text.size &&
                    gb_option_accepts(gb_option_find(name), gb_buffer_string(&copy));
    if (is_taken)
        gb_put_text(&out->options, name, text);
    return is_taken;
}

static bool is_count(gb_value value)
{
    return gb_value_kind(value) == GB_INT && gb_value_int(value) >= 0;
}

static bool take_as_it_is(translation *out, gb_value key, gb_value value)
{
    return put_option(out, gb_value_text(key), gb_value_bytes(value));
}

/* `delimiter` counts for more than `sep`. */
static bool take_delimiter(translation *out, gb_value key, gb_value value)
{
    if (gb_value_is(key, "sep") && gb_value_kind(gb_value_get(out->config->entry, "delimiter")) > GB_NULL)
        return true;
    if (gb_value_is(value, "\\t"))
        return put_option(out, "delimiter", gb_value_bytes(value));
    if (gb_value_is(value, "\t"))
        return put_option(out, "delimiter", GB_LITERAL("tab"));
    return gb_value_bytes(value).size == 1 && put_option(out, "delimiter", gb_value_bytes(value));
}

/* Both say how many lines lie above the header. */
static bool take_lines(translation *out, gb_value key, gb_value value)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_value entry = out->config->entry;
    if (!is_count(value))
        return gb_value_is(key, "header") && gb_value_is(value, "infer");
    uint64_t lines =
        gb_value_uint(gb_value_get(entry, "skiprows")) + gb_value_uint(gb_value_get(entry, "header"));
    gb_buffer_printf(&text, "%llu", (unsigned long long)lines);
    return put_option(out, "skip-lines", gb_buffer_bytes(&text));
}

static bool take_columns(translation *out, gb_value key, gb_value value)
{
    bool are_names = gb_value_is(key, "names") || gb_value_is(key, "column_names");
    if (gb_value_kind(value) != GB_LIST)
        return false;
    gb_put_list(&out->loader, are_names ? "names" : gb_value_text(key));
    GB_EACH_ITEM (item, value) {
        GB_AUTO(gb_buffer) text = {0};
        gb_yaml_value_spell(item, &text);
        if (is_count(item) && !are_names)
            gb_tape_value(&out->loader, item);
        else
            gb_tape_text(&out->loader, gb_buffer_bytes(&text));
    }
    gb_tape_end(&out->loader);
    return true;
}

static bool take_row_count(translation *out, gb_value key, gb_value value)
{
    gb_put_value(&out->loader, gb_value_text(key), value);
    return is_count(value);
}

/* The mark that groups thousands follows from the decimal one. */
static bool take_number_mark(translation *out, gb_value key, gb_value value)
{
    bool has_comma = gb_value_is(gb_value_get(out->config->entry, "decimal"), ",");
    return gb_value_is(value, has_comma == gb_value_is(key, "decimal") ? "," : ".") &&
           put_option(out, "decimal", gb_bytes_of(has_comma ? "comma" : "point"));
}

static bool take_quote(translation *out, gb_value key, gb_value value)
{
    const uint64_t quote_all = 1;
    const uint64_t quote_none = 3;
    if (gb_value_uint(gb_value_get(out->config->entry, "quoting")) == quote_none &&
        !gb_value_is(key, "escapechar"))
        return put_option(out, "quote", GB_LITERAL("none"));
    if (gb_value_is(key, "quoting"))
        return is_count(value) && gb_value_uint(value) <= quote_all;
    if (gb_value_is(key, "escapechar"))
        return gb_value_is(value, "\\") && put_option(out, "quote", GB_LITERAL("backslash"));
    return gb_value_is(value, "'") ? put_option(out, "quote", GB_LITERAL("single"))
                                   : gb_value_is(value, "\"");
}

static bool take_blank_lines(translation *out, gb_value key, gb_value value)
{
    (void)key;
    return gb_value_kind(value) == GB_BOOL &&
           put_option(out, "empty-rows", gb_bytes_of(gb_value_bool(value) ? "skip" : "keep"));
}

static bool is_false(gb_value value)
{
    return gb_value_kind(value) == GB_BOOL && !gb_value_bool(value);
}

static void add_null_word(gb_buffer *list, gb_value word)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_yaml_value_spell(word, &text);
    gb_buffer_add_string(list, list->size > 0 ? "," : "");
    for (size_t i = 0; i < text.size; i++) {
        gb_buffer_add_string(list, text.data[i] == ',' || text.data[i] == '\\' ? "\\" : "");
        gb_buffer_add_byte(list, text.data[i]);
    }
}

static bool take_nulls(translation *out, gb_value key, gb_value value)
{
    GB_AUTO(gb_buffer) list = {0};
    gb_value entry = out->config->entry;
    gb_value words =
        is_false(gb_value_get(entry, "na_filter")) ? (gb_value){0} : gb_value_get(entry, "na_values");
    if (gb_value_is(key, "na_values") ? gb_value_kind(value) == GB_MAP : gb_value_kind(value) != GB_BOOL)
        return false;
    if (gb_value_bool(value))
        return true;
    if (!is_false(gb_value_get(entry, "na_filter")) && !is_false(gb_value_get(entry, "keep_default_na")))
        gb_buffer_add_string(&list, PANDAS_NULLS);
    if (gb_value_kind(words) > GB_NULL && gb_value_kind(words) != GB_LIST)
        add_null_word(&list, words);
    GB_EACH_ITEM (word, words)
        add_null_word(&list, word);
    gb_put_text(&out->options, "nulls", gb_buffer_bytes(&list));
    gb_put_string(&out->options, "nulls-in-text", "true");
    return true;
}

/* `usual` is the one value that glovebox takes, as YAML spells it; "*" for any, where the data is the same or
 * the option is read elsewhere. Null is always taken. */
static const struct {
    const char *name;
    unsigned kinds;
    const char *usual;
    bool (*take)(translation *out, gb_value key, gb_value value);
} known[] = {
    {"config_name", ALL, "*"},
    {"data_files", ALL, "*"},
    {"data_dir", ALL, "*"},
    {"default", ALL, "*"},
    {"version", ALL, "*"},
    {"description", ALL, "*"},
    {"features", ALL, "*"},
    {"drop_metadata", ALL, "*"},
    {"drop_labels", ALL, "*"},
    {"chunksize", ALL, "*"},
    {"batch_size", ALL, "*"},
    {"encoding", CSV | JSON | TEXT, NULL, take_as_it_is},
    {"encoding_errors", CSV | JSON | TEXT, "strict"},
    {"sep", CSV, NULL, take_delimiter},
    {"delimiter", CSV, NULL, take_delimiter},
    {"header", CSV, NULL, take_lines},
    {"skiprows", CSV, NULL, take_lines},
    {"names", CSV, NULL, take_columns},
    {"column_names", CSV, NULL, take_columns},
    {"usecols", CSV, NULL, take_columns},
    {"nrows", CSV, NULL, take_row_count},
    {"decimal", CSV, NULL, take_number_mark},
    {"thousands", CSV, NULL, take_number_mark},
    {"quotechar", CSV, NULL, take_quote},
    {"quoting", CSV, NULL, take_quote},
    {"escapechar", CSV, NULL, take_quote},
    {"skip_blank_lines", CSV, NULL, take_blank_lines},
    {"na_values", CSV, NULL, take_nulls},
    {"keep_default_na", CSV, NULL, take_nulls},
    {"na_filter", CSV, NULL, take_nulls},
    {"engine", CSV, "*"},
    {"verbose", CSV, "*"},
    {"memory_map", CSV, "*"},
    {"float_precision", CSV, "*"},
    {"warn_bad_lines", CSV, "*"},
    {"on_bad_lines", CSV, "error"},
    {"error_bad_lines", CSV, "true"},
    {"index_col", CSV, "false"},
    {"skipinitialspace", CSV, "false"},
    {"mangle_dupe_cols", CSV, "true"},
    {"doublequote", CSV, "true"},
    {"skipfooter", CSV, "0"},
    {"lineterminator", CSV, "\n"},
    {"prefix", CSV},
    {"converters", CSV},
    {"true_values", CSV},
    {"false_values", CSV},
    {"comment", CSV},
    {"dialect", CSV},
    {"date_format", CSV},
    {"field", JSON, NULL, take_as_it_is},
    {"use_threads", JSON, "*"},
    {"block_size", JSON, "*"},
    {"newlines_in_values", JSON, "*"},
    {"on_mixed_types", JSON},
    {"parse_agent_traces", JSON, "false"},
    {"keep_linebreaks", TEXT, "false"},
    {"sample_by", TEXT, "line"},
    {"columns", PARQUET, NULL, take_columns},
    {"fragment_scan_options", PARQUET, "*"},
    {"on_bad_files", PARQUET, "error"},
    {"filters", PARQUET | FOLDER},
    {"metadata_filenames", ALL},
};

static bool is_usual(const char *usual, gb_value value)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_yaml_value_spell(value, &text);
    return usual && (strcmp(usual, "*") == 0 || gb_bytes_is(gb_buffer_bytes(&text), usual));
}

/* A key that the loader of these files does not have changes nothing there either. */
static void take_option(translation *out, unsigned kinds, gb_value key, gb_value value)
{
    gb_where where = out->config->where;
    where.target = gb_value_bytes(key);
    for (size_t i = 0; i < GB_COUNT(known); i++) {
        if (!gb_value_is(key, known[i].name) || (known[i].kinds != ALL && !(known[i].kinds & kinds)))
            continue;
        if (gb_value_kind(value) != GB_NULL &&
            !(known[i].take ? known[i].take(out, key, value) : is_usual(known[i].usual, value)))
            gb_add_finding(out->config->parse, GB_UNSUPPORTED_LOADER_OPTION, &where, "%s, in the config %s",
                           known[i].name, gb_value_text(gb_value_get(out->config->entry, "config_name")));
        return;
    }
    gb_add_finding(out->config->parse, GB_NOTE_CARD, &where, "the loader of these files has no such option");
}

/* pandas reads no header when it is given names. */
static bool has_no_header(gb_value entry)
{
    gb_value header = gb_value_get(entry, "header");
    bool has_names =
        gb_value_size(gb_value_get(entry, "names")) + gb_value_size(gb_value_get(entry, "column_names")) > 0;
    return gb_value_kind(header) == GB_NULL || (has_names && gb_value_kind(header) != GB_INT);
}

/* PyYAML takes 010 and 1_0 for numbers, so pandas would find other columns by them. */
static bool are_plain_columns(gb_value columns, bool takes_places)
{
    GB_EACH_ITEM (item, columns) {
        gb_bytes name = gb_value_bytes(item);
        bool is_word =
            gb_value_kind(item) == GB_TEXT && name.size > 0 && !strchr("+-.0123456789", name.data[0]);
        if (!is_word && !(takes_places && is_count(item)))
            return false;
    }
    return true;
}

static bool is_among(const char *const *names, gb_value key)
{
    return gb_word_index(names, gb_value_bytes(key)) >= 0;
}

/* The forms that real cards have. To Python the text "false" is true, and a delimiter of two characters,
 * as '\t' is, is a regular expression that heeds no quotes. */
static bool is_plain_option(gb_value key, gb_value value)
{
    if (gb_value_kind(value) == GB_NULL)
        return !is_among(
            WORDS("doublequote", "quotechar", "quoting", "skip_blank_lines", "na_filter", "keep_default_na"),
            key);
    if (is_among(WORDS("sep", "delimiter", "quotechar", "decimal", "thousands"), key))
        return gb_value_bytes(value).size == 1;
    /* With no names, pandas makes an index of every column. */
    if (is_among(WORDS("names", "column_names"), key) && gb_value_size(value) == 0)
        return false;
    if (is_among(WORDS("names", "column_names", "usecols", "columns", "na_values"), key))
        return are_plain_columns(value, gb_value_is(key, "usecols"));
    if (is_among(WORDS("encoding", "encoding_errors", "field", "sample_by", "on_bad_lines", "on_bad_files"),
                 key))
        return gb_value_kind(value) == GB_TEXT;
    /* pandas counts no blank lines above the header, and we do. */
    if (gb_value_is(key, "header") && is_count(value))
        return gb_value_uint(value) == 0;
    if (is_among(WORDS("header", "skiprows", "nrows", "quoting"), key))
        return is_count(value) || gb_value_is(value, "infer");
    return gb_value_kind(value) == GB_BOOL;
}

/* The size of a chunk decides how a loader parses JSON. */
static bool is_for_tables(gb_value key)
{
    for (size_t i = 0; i < GB_COUNT(known); i++) {
        if (gb_value_is(key, known[i].name))
            return known[i].kinds != ALL || gb_value_is(key, "chunksize");
    }
    return false;
}

/* The reader of CSV knows what pandas makes of '\t', as long as no other option for CSV comes with it. */
static bool has_only_tab_pattern(gb_value entry)
{
    GB_EACH_ENTRY (key, value, entry) {
        bool is_pattern = is_among(WORDS("sep", "delimiter"), key) && gb_value_is(value, "\\t");
        bool is_encoding = gb_value_is(key, "encoding") && is_plain_option(key, value);
        if (is_for_tables(key) && !is_pattern && !is_encoding)
            return false;
    }
    return true;
}

bool gb_config_may_move_cells(gb_value entry)
{
    if (has_only_tab_pattern(entry))
        return false;
    GB_EACH_ENTRY (key, value, entry) {
        if (is_for_tables(key) && !is_plain_option(key, value))
            return true;
    }
    bool is_sniffed = gb_value_kind(gb_value_get(entry, "sep")) == GB_NULL &&
                      gb_value_kind(gb_value_get(entry, "delimiter")) <= GB_NULL;
    bool is_named_twice = gb_value_kind(gb_value_get(entry, "names")) > GB_NULL &&
                          gb_value_kind(gb_value_get(entry, "column_names")) > GB_NULL;
    return is_sniffed || is_named_twice;
}

static bool changes_tables(gb_value entry, size_t option)
{
    const char *name = known[option].name;
    gb_value value = gb_value_get(entry, name);
    if (strcmp(name, "encoding") == 0 && (gb_value_is(value, "utf-8") || gb_value_kind(value) == GB_NULL))
        return false;
    if (strcmp(name, "sep") == 0 && gb_value_is(value, ","))
        return false;
    return known[option].take && gb_value_present(value);
}

bool gb_config_has_table_options(gb_value entry, bool with_csv)
{
    for (size_t i = 0; i < GB_COUNT(known); i++) {
        if (changes_tables(entry, i) && (with_csv || known[i].kinds != CSV))
            return true;
    }
    return false;
}

/* The kinds of file whose loader lacks an option that we apply. */
static unsigned kinds_without_options(gb_value entry, unsigned kinds)
{
    unsigned without = 0;
    for (size_t i = 0; i < GB_COUNT(known); i++) {
        if (changes_tables(entry, i) && known[i].kinds & kinds)
            without |= ALL & ~known[i].kinds;
    }
    return without;
}

void gb_config_write_options(const gb_card_config *config, unsigned kinds, const char *labels, gb_tape *out)
{
    GB_AUTO(translation) found = {.config = config};
    gb_tape_map(&found.options);
    gb_tape_map(&found.loader);
    if (has_no_header(config->entry) && (kinds & CSV))
        gb_put_string(&found.options, "header", "none");
    GB_EACH_ENTRY (key, value, config->entry)
        take_option(&found, kinds, key, value);
    if (labels)
        gb_put_string(&found.options, "labels", labels);
    gb_tape_end(&found.options);
    gb_tape_end(&found.loader);
    gb_put_value(out, "options", gb_tape_root(&found.options));
    gb_put_value(out, "loader", gb_tape_root(&found.loader));
    gb_put_uint(out, "other_kinds", kinds_without_options(config->entry, kinds));
}
