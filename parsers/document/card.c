#include "parsers/document/card.h"

#include <ctype.h>

#include "parsers/core/path_rule.h"
#include "parsers/document/formats.h"
#include "parsers/document/yaml.h"
#include "parsers/document/yaml_schema.h"
#include "parsers/template/embedded.h"
#include "parsers/text/encoding.h"
#include "parsers/text/text.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/upload.h"

/* Takes a line off `text`, with whichever ending it has. */
static gb_bytes take_line(gb_bytes *text)
{
    size_t size = 0;
    while (size < text->size && text->data[size] != '\n' && text->data[size] != '\r')
        size++;
    gb_bytes line = gb_bytes_slice(*text, 0, size);
    *text = gb_bytes_slice(*text, size, SIZE_MAX);
    *text = gb_bytes_slice(*text, gb_bytes_starts(*text, GB_LITERAL("\r\n")) ? 2 : 1, SIZE_MAX);
    return line;
}

static bool is_fence(gb_bytes line)
{
    return gb_bytes_starts(line, GB_LITERAL("---")) && gb_bytes_is(gb_text_trim(line), "---");
}

/* Hosts allow white space before the first fence. */
static bool take_opening(gb_bytes *text)
{
    *text = gb_text_skip_space(*text);
    return is_fence(take_line(text));
}

/* gray-matter, which many site builders use, runs front matter in the language that follows the first fence.
 * It trims more kinds of space than we know, so only the letters count. */
static bool opens_with_script(gb_bytes text)
{
    static const char *const languages[] = {"js", "javascript", "coffee", "coffeescript", "cson", NULL};
    GB_AUTO(gb_buffer) letters = {0};
    if (!gb_bytes_starts(text, GB_LITERAL("---")))
        return false;
    for (size_t i = 0; i < text.size && text.data[i] != '\n'; i++) {
        if (isalpha(text.data[i]))
            gb_buffer_add_byte(&letters, (uint8_t)tolower(text.data[i]));
    }
    return gb_word_index(languages, gb_buffer_bytes(&letters)) >= 0;
}

/* Empty if there is none. */
static gb_bytes front_matter(gb_parse *parse, gb_bytes text)
{
    if (!take_opening(&text))
        return GB_LITERAL("");
    for (gb_bytes rest = text; rest.size > 0;) {
        gb_bytes line = take_line(&rest);
        if (is_fence(line))
            return gb_bytes_at(text.data, (size_t)(line.data - text.data));
    }
    gb_add_finding(parse, GB_NOTE_CARD, GB_AT(.line = 1), "no second --- closes the front matter");
    return GB_LITERAL("");
}

static bool is_python_space(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0x09, 0x0D},     {0x1C, 0x20},     {0x85, 0x85},     {0xA0, 0xA0},     {0x1680, 0x1680},
        {0x2000, 0x200A}, {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}};
    for (size_t i = 0; i < GB_COUNT(ranges); i++) {
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return true;
    }
    return false;
}

static gb_bytes skip_any_space(gb_bytes text)
{
    for (;;) {
        uint32_t character = 0;
        size_t size = text.size > 0 ? gb_utf8_decode(text, &character) : 0;
        if (size == 0 || !is_python_space(character))
            return text;
        text = gb_bytes_slice(text, size, SIZE_MAX);
    }
}

/* It may not end in a lone carriage return. */
static bool starts_with_closing(gb_bytes text)
{
    if (!gb_bytes_starts(text, GB_LITERAL("---")))
        return false;
    text = gb_bytes_slice(text, strlen("---"), SIZE_MAX);
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = gb_bytes_slice(text, 1, SIZE_MAX);
    return text.size == 0 || text.data[0] == '\n' || gb_bytes_starts(text, GB_LITERAL("\r\n"));
}

/* The front matter that huggingface_hub finds, whose first line may be a fence. It has no data if there is
 * none. */
static gb_bytes loaders_front_matter(gb_bytes text)
{
    text = skip_any_space(text);
    if (!gb_bytes_is(take_line(&text), "---"))
        return (gb_bytes){0};
    for (gb_bytes rest = text; rest.size > 0;) {
        take_line(&rest);
        if (starts_with_closing(rest))
            return gb_bytes_slice(text, 0, text.size - rest.size);
    }
    return (gb_bytes){0};
}

/* An escape can spell any key. */
static bool may_guide_loaders(gb_bytes yaml)
{
    return gb_text_has(yaml, "configs") || gb_text_has(yaml, "dataset_info") || gb_text_has(yaml, "\\");
}

/* Where the two ways to find it differ, a loader's counts if it could say which files to open. */
static gb_bytes choose_front_matter(gb_parse *parse, gb_bytes text, bool has_byte_order_mark)
{
    if (opens_with_script(text)) {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.line = 1),
                       "site builders run this front matter as a script");
        parse->session->incomplete = true;
    }
    gb_bytes theirs = has_byte_order_mark ? (gb_bytes){0} : loaders_front_matter(text);
    if (gb_name_has_suffix(parse->name, "README.md") && may_guide_loaders(theirs))
        return theirs;
    gb_bytes ours = front_matter(parse, text);
    if (parse->context.card && may_guide_loaders(ours)) {
        gb_add_finding(parse, GB_NOTE_CARD, GB_AT(.line = 1),
                       "loaders do not see this front matter; its first line must be --- and nothing else");
        /* Editors add a mark unasked, so the planner looks at what loaders do without the card. */
        if (has_byte_order_mark)
            gb_put_bool(parse->context.card, "is_unseen", true);
        else
            parse->session->incomplete = true;
    }
    return ours;
}

/* Every text in the value counts, so that no form that some loader takes goes unchecked. Only in a list's
 * item is `split` a name. */
static void check_paths(gb_parse *parse, gb_value value, gb_bytes place, bool is_item)
{
    if (gb_value_kind(value) == GB_MAP) {
        GB_EACH_ENTRY (key, item, value) {
            if (!is_item || !gb_value_is(key, "split"))
                check_paths(parse, item, place, false);
        }
        return;
    }
    GB_EACH_ITEM (item, value)
        check_paths(parse, item, place, true);
    if (!gb_path_stays_inside(gb_value_bytes(value)))
        gb_add_finding(parse, GB_EXTERNAL_REF_DATA_FILES,
                       GB_AT(.object = place, .target = gb_value_bytes(value)), NULL);
}

/* `place` is that of `config`, and is left longer. */
static void check_config(gb_parse *parse, gb_value config, gb_buffer *place)
{
    size_t size = place->size;
    GB_EACH_ENTRY (key, item, config) {
        if (!gb_value_is(key, "data_files") && !gb_value_is(key, "data_dir"))
            continue;
        place->size = size;
        gb_buffer_printf(place, "/%s", gb_value_text(key));
        check_paths(parse, item, gb_buffer_bytes(place), false);
    }
}

static void refuse_folder(gb_parse *parse, gb_bytes place, const char *key, gb_bytes name)
{
    gb_add_finding(parse, GB_UNSAFE_PATH_UPLOAD_NAME, GB_AT(.object = place, .target = name),
                   "loaders name a folder after the config's %s", key);
}

/* `datasets` writes rows to NAME/VERSION in its cache. It refuses a slash in a name, but spells a version of
 * any type, and only later looks whether that is a version. */
static void check_cache_folder(gb_parse *parse, gb_value config, gb_bytes place)
{
    GB_AUTO(gb_buffer) version = {0};
    gb_value name = gb_value_get(config, "config_name");
    if (!gb_value_present(name))
        return;
    if (gb_value_is(name, ".."))
        refuse_folder(parse, place, "name", gb_value_bytes(name));
    gb_yaml_value_spell(gb_value_get(config, "version"), &version);
    if (!gb_path_stays_inside(gb_buffer_bytes(&version)))
        refuse_folder(parse, place, "version", gb_buffer_bytes(&version));
}

static void check_configs(gb_parse *parse, gb_value metadata)
{
    GB_AUTO(gb_buffer) place = {0};
    gb_value configs = gb_value_get(metadata, "configs");
    size_t index = 0;
    check_config(parse, metadata, &place);
    GB_EACH_ITEM (config, configs) {
        place.size = 0;
        gb_buffer_printf(&place, "/configs/%zu", index++);
        if (gb_value_kind(config) != GB_MAP)
            continue;
        check_cache_folder(parse, config, gb_buffer_bytes(&place));
        check_config(parse, config, &place);
    }
    place.size = 0;
    gb_buffer_add_string(&place, "/configs");
    if (gb_value_kind(configs) == GB_MAP)
        check_config(parse, configs, &place);
}

/* Loaders take data_dir: no for no folder at all, and so read the files at the top. */
static void check_false_folders(gb_parse *parse, gb_value metadata)
{
    GB_EACH_ITEM (config, gb_value_get(metadata, "configs")) {
        gb_bytes folder = gb_value_bytes(gb_value_get(config, "data_dir"));
        if (!gb_yaml_may_be_false(folder))
            continue;
        gb_add_finding(parse, GB_NOTE_CARD, GB_AT(.target = folder),
                       "loaders see this data_dir only in quotes");
        parse->session->incomplete = true;
    }
}

static gb_bytes notice_binary(void *has_binary, const char *tag, gb_bytes text)
{
    if (tag && strcmp(tag, "tag:yaml.org,2002:binary") == 0)
        *(bool *)has_binary = true;
    return text;
}

/* Loaders name a folder after a config's version and columns after its names. They would spell the bytes that
 * we keep as Base64. */
static void check_binary_names(gb_parse *parse, gb_value metadata)
{
    static const char *const spelled[] = {"version", "names", "column_names", NULL};
    GB_EACH_ITEM (config, gb_value_get(metadata, "configs")) {
        for (const char *const *key = spelled; *key; key++) {
            if (!gb_value_present(gb_value_get(config, *key)))
                continue;
            gb_add_finding(parse, GB_NOTE_CARD, NULL, "the tag !!binary may hide a path in a config's %s",
                           *key);
            parse->session->incomplete = true;
            return;
        }
    }
}

static bool check_dropped(gb_parse *parse, gb_tape *dropped)
{
    gb_tape_end(dropped);
    if (dropped->buffer.failed)
        return gb_fail(parse, GB_LIMIT_MEMORY, NULL, "values of over 4 GiB");
    return gb_template_check_strings(parse, gb_tape_root(dropped), GB_LITERAL(""));
}

/* Hosts cannot read an unquoted {{ template }}, but it matters more whether it would run code. */
static bool read_yaml(gb_parse *parse, gb_bytes yaml, uint64_t lines_before, gb_tape *out)
{
    static const char *const name_keys[] = {"configs", "config_name", "config_names", "config",     "split",
                                            "name",    "path",        "data_dir",     "data_files", "field",
                                            NULL};
    GB_AUTO(gb_tape) dropped = {0};
    gb_text_fault fault;
    bool has_complex_key = false;
    bool has_false_name = false;
    bool has_binary = false;
    gb_yaml_options options = {
        .fault = &fault,
        .dropped = &dropped,
        .lines_before = lines_before,
        .has_complex_key = &has_complex_key,
        .has_false_name = &has_false_name,
        .keeps_tags = !parse->context.card && gb_document_keeps_tags(parse),
        .is_for_pyyaml = true,
        .name_keys = name_keys,
        .duplicate_code = GB_AMBIGUOUS_CARD_KEY,
        .scalar_text = notice_binary,
        .context = &has_binary,
    };
    gb_tape_map(&dropped);
    if (gb_yaml_read(parse, yaml, &options, out) && !has_complex_key) {
        if (has_false_name && parse->context.card)
            check_false_folders(parse, gb_tape_root(out));
        if (has_binary)
            check_binary_names(parse, gb_tape_root(out));
        return check_dropped(parse, &dropped);
    }
    if (parse->failed || !gb_template_check_text(parse, yaml, GB_LITERAL("")))
        return false;
    if (fault.code)
        return gb_fail(parse, fault.code, &fault.where, "%s", fault.detail);
    return gb_fail(parse, GB_MALFORMED_CARD, NULL, "a key is a list or a map; a {{ value }} needs quotes");
}

bool gb_card_read(gb_parse *parse, gb_source *source, bool is_bare, gb_tape *out)
{
    GB_AUTO(gb_buffer) storage = {0};
    GB_AUTO(gb_tape) tape = {0};
    gb_bytes text;
    gb_bytes raw;
    if (!gb_document_text(parse, source, &storage, &text) || !gb_source_view(source, &raw))
        return false;
    bool has_mark = gb_encoding_mark_size(raw, gb_encoding_detect(raw)) > 0;
    gb_bytes yaml = is_bare ? text : choose_front_matter(parse, text, has_mark);
    uint64_t first_line = yaml.size > 0 ? gb_text_place(text, (size_t)(yaml.data - text.data)).line : 1;
    if (gb_yaml_has_mark_at_line_start(yaml))
        return gb_fail(parse, GB_MALFORMED_CARD, GB_AT(.line = first_line),
                       "a line starts with a byte order mark");
    if (!read_yaml(parse, yaml, first_line - 1, &tape))
        return false;
    gb_value metadata = gb_tape_root(&tape);
    if (gb_value_kind(metadata) == GB_NULL) {
        gb_tape_map(out);
        gb_tape_end(out);
        return true;
    }
    if (gb_value_kind(metadata) != GB_MAP)
        return gb_fail(parse, GB_MALFORMED_CARD, GB_AT(.line = first_line), "it is not a mapping");
    check_configs(parse, metadata);
    gb_tape_value(out, metadata);
    return gb_template_check_strings(parse, metadata, GB_LITERAL(""));
}

static bool parse_card(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_tape) metadata = {0};
    if (!gb_card_read(parse, source, false, &metadata) || !gb_document_open_result(parse, 1))
        return false;
    gb_document_send(parse, gb_tape_root(&metadata));
    gb_put_value(&parse->result, "metadata", gb_tape_root(&metadata));
    gb_tape_end(&parse->result);
    return true;
}

static gb_match detect(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes name = sample->parse->name;
    if (!gb_name_has_suffix(name, ".md .markdown"))
        return GB_MATCH_NONE;
    gb_bytes text = gb_encoding_sample(gb_bytes_slice(sample->head, 0, GB_KIB), &storage);
    bool is_readme = sample->is_text && gb_name_has_suffix(name, "README.md");
    /* Any amount of space can come before a language. */
    bool is_cut = gb_bytes_starts(text, GB_LITERAL("---")) && !gb_text_has(text, "\n");
    return is_readme || is_cut || opens_with_script(text) || take_opening(&text) ? GB_MATCH_REFINED
                                                                                 : GB_MATCH_NONE;
}

const gb_format gb_card_format = {
    .name = "card",
    .suffixes = "README.md",
    .gives = GB_GIVES_DOCUMENT,
    .is_text = true,
    .abilities = GB_CAN_READ,
    .detect = detect,
    .parse = parse_card,
};
