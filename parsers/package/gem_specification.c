#include "parsers/package/gem_specification.h"

#include <nettle/base64.h>
#include <zlib.h>

#include "parsers/codec/codec.h"
#include "parsers/document/yaml.h"
#include "parsers/package/ecosystem.h"
#include "worker/base/utf8.h"

#define ROOT_TAG "!ruby/object:Gem::Specification"
#define INNER_OBJECT_DEPTH 2 /* within the specification and one of its objects */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

typedef struct {
    const char *doubt;
    gb_buffer text; /* of the last binary scalar */
} scalar_reader;

static void scalar_reader_clear(scalar_reader *reader)
{
    gb_buffer_clear(&reader->text);
}

/* Ruby passes over whatever is not base64, in ways of its own. */
static gb_bytes decode(scalar_reader *reader, gb_bytes text)
{
    GB_AUTO(gb_buffer) bytes = {0};
    struct base64_decode_ctx decoder;
    size_t size = 0;
    gb_buffer_add_zeros(&bytes, BASE64_DECODE_LENGTH(text.size) + 1);
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, bytes.data, text.size, (const char *)text.data) ||
        !base64_decode_final(&decoder))
        reader->doubt = "a binary value is not plain base64";
    reader->text.size = 0;
    gb_utf8_repair(&reader->text, gb_bytes_at(bytes.data, size));
    return reader->text.size > 0 ? gb_buffer_bytes(&reader->text) : GB_LITERAL("");
}

/* Psych merges under a key "<<" however it is written, even by an alias, and lets it replace earlier keys. */
static gb_bytes read_scalar(void *context, const char *tag, gb_bytes text)
{
    scalar_reader *reader = context;
    if (tag && (strcmp(tag, "!binary") == 0 || strcmp(tag, "tag:yaml.org,2002:binary") == 0))
        text = decode(reader, text);
    if (gb_bytes_is(text, "<<"))
        reader->doubt = "it has a merge key";
    return text;
}

/* Under any other tag Psych fills the object in another way. */
static bool has_root_tag(gb_bytes text)
{
    if (gb_bytes_starts(text, GB_LITERAL("--- ")))
        text = gb_text_skip_space(gb_bytes_from(text, strlen("---")));
    return gb_bytes_is(gb_bytes_slice(text, 0, gb_bytes_span_not(text, " \t\r\n")), ROOT_TAG);
}

/* Each key becomes a variable of the object, and these say where the gem is installed. A symbol does as well
 * as a string. */
static bool has_odd_key(gb_value root)
{
    static const char *const places[] = {"full_name",  "full_gem_path",   "spec_file",
                                         "cache_file", "build_info_file", NULL};
    GB_EACH_ENTRY (key, value, root) {
        gb_bytes name = gb_value_bytes(key);
        bool is_place = gb_word_index(places, name) >= 0 || gb_bytes_ends(name, GB_LITERAL("_dir"));
        if (gb_bytes_starts(name, GB_LITERAL(":")) || (is_place && gb_value_kind(value) != GB_NULL))
            return true;
    }
    return false;
}

/* Psych makes text of lists and maps too, so any text within counts. */
static bool holds_any(gb_value value, const char *characters)
{
    bool found = false;
    if (gb_value_kind(value) == GB_MAP) {
        GB_EACH_ENTRY (key, part, value)
            found |= holds_any(key, characters) || holds_any(part, characters);
    } else if (gb_value_kind(value) == GB_LIST) {
        GB_EACH_ITEM (part, value)
            found |= holds_any(part, characters);
    }
    gb_bytes text = gb_value_bytes(value);
    return found || gb_bytes_span_not(text, characters) < text.size;
}

static bool is_collection(gb_value value)
{
    return gb_value_kind(value) == GB_MAP || gb_value_kind(value) == GB_LIST;
}

/* The name is written between %q< and >. */
static bool breaks_quotes(gb_value dependency)
{
    if (gb_value_kind(dependency) != GB_MAP)
        return false;
    GB_EACH_ENTRY (key, value, dependency) {
        bool is_name = gb_text_has(gb_value_bytes(key), "name");
        if (is_name && (is_collection(value) || holds_any(value, "\\<>\r\n")))
            return true;
    }
    return false;
}

/* Any field may hold a platform, whose parts are written as Ruby's inspect gives them. For an object that is
 * a comment, which a line break ends. `maps` counts those around the value. */
static bool breaks_comment(gb_value value, int maps)
{
    bool is_map = gb_value_kind(value) == GB_MAP;
    if (is_map && maps == INNER_OBJECT_DEPTH)
        return holds_any(value, "\r\n");
    bool found = false;
    if (is_collection(value)) {
        GB_EACH_ITEM (part, value)
            found |= breaks_comment(part, maps + is_map);
    }
    return found;
}

/* RubyGems writes the specification out as Ruby, and evaluates that. These values go into a comment as they
 * are, and the names of dependencies into a string. */
static bool injects_code(gb_value root)
{
    static const char *const unquoted[] = {
        "name", "version", "require_paths", "extensions", "specification_version", NULL};
    gb_value dependencies = gb_value_get(root, "dependencies");
    bool found = gb_value_kind(dependencies) == GB_MAP || breaks_comment(root, 0);
    GB_EACH_ENTRY (key, value, root) {
        gb_bytes name = gb_value_bytes(key);
        if (gb_word_index(unquoted, name) >= 0 || gb_bytes_ends(name, GB_LITERAL("platform")))
            found |= holds_any(value, "\r\n");
    }
    if (gb_value_kind(dependencies) == GB_LIST) {
        GB_EACH_ITEM (dependency, dependencies)
            found |= breaks_quotes(dependency);
    }
    return found;
}

static void doubt(const gb_listing *part, const gb_record *manifest, const char *detail)
{
    gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path), "%s", detail);
}

/* RubyGems cuts this tag from the end of any line before it parses the text, even from a key or a path. */
static void drop_null_tags(gb_buffer *out, gb_bytes text)
{
    const gb_bytes ending = GB_LITERAL(" !!null \n");
    while (text.size > 0) {
        gb_bytes line = gb_bytes_slice(text, 0, gb_bytes_index(text, '\n') + 1);
        bool has_tag = gb_bytes_ends(line, ending);
        gb_utf8_repair(out, gb_bytes_slice(line, 0, line.size - (has_tag ? ending.size : 0)));
        gb_buffer_add_string(out, has_tag ? " \n" : "");
        text = gb_bytes_from(text, line.size);
    }
}

static bool read_text(const gb_listing *part, const gb_record *manifest, gb_bytes stored, gb_tape *out)
{
    if (!has_root_tag(stored))
        return gb_fail_manifest(part, manifest, "it is not a specification");
    /* Gems from Ruby 1.8 can have text in any encoding. */
    GB_AUTO(gb_buffer) text = {0};
    drop_null_tags(&text, stored);
    GB_AUTO(scalar_reader) reader = {0};
    bool has_complex_key = false;
    gb_yaml_options options = {manifest->entry.path,       .tags_are_data = true,
                               .scalars_are_text = true,   .has_complex_key = &has_complex_key,
                               .scalar_text = read_scalar, .context = &reader};
    if (!gb_yaml_read(part->parse, gb_buffer_bytes(&text), &options, out))
        return false;
    if (gb_value_kind(gb_tape_root(out)) != GB_MAP)
        return gb_fail_manifest(part, manifest, "it is not a specification");
    if (has_complex_key || has_odd_key(gb_tape_root(out)))
        reader.doubt = "it has a key that RubyGems does not write";
    if (injects_code(gb_tape_root(out)))
        reader.doubt = "RubyGems would run part of a name, a version or a path as code";
    if (reader.doubt)
        doubt(part, manifest, reader.doubt);
    return true;
}

static uint64_t size_of_first_member(gb_bytes packed)
{
    uint8_t discarded[16 * GB_KIB];
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)GB_MIN(packed.size, UINT32_MAX)};
    for (int status = inflateInit2(&stream, GZIP_WINDOW_BITS); status == Z_OK;
         status = inflate(&stream, Z_NO_FLUSH)) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
    }
    uint64_t size = stream.total_out;
    inflateEnd(&stream);
    return size;
}

/* 7-Zip writes the text under the name in its gzip header, where a suffix may bring another reader. */
static void check_stored_name(gb_parse *parse, const gb_record *manifest)
{
    gb_bytes name = gb_gzip_stored_name(manifest->kept);
    if (!gb_bytes_has(name, '.'))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = manifest->entry.path, .target = name),
                   "7-Zip writes it under a name that was not checked");
    parse->session->incomplete = true;
}

bool gb_gem_read_specification(const gb_listing *part, const gb_record *manifest, gb_tape *out)
{
    if (gb_bytes_is(manifest->name, "metadata"))
        return read_text(part, manifest, manifest->kept, out);
    if (!gb_gzip_codec.detect(manifest->kept))
        return gb_fail_manifest(part, manifest, "it is not gzip");
    check_stored_name(part->parse, manifest);
    GB_AUTO(gb_source) stored = gb_source_of_bytes(part->parse, manifest->kept);
    GB_AUTO(gb_source) plain = gb_codec_open(&gb_gzip_codec, part->parse, &stored);
    gb_bytes text;
    if (!gb_source_view(&plain, &text))
        return false;
    if (size_of_first_member(manifest->kept) != text.size)
        doubt(part, manifest, "it goes on in a second gzip member, which RubyGems does not read");
    return read_text(part, manifest, text, out);
}
