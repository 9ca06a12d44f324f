#include "parsers/upload/media/mesh_paths.h"

#include <strings.h>

#include "parsers/core/path_rule.h"
#include "parsers/media/media.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"

#define GLB_JSON_SIZE_AT 12
#define GLB_JSON_AT 20

/* Beyond ASCII, Python knows more spaces to strip, and lower case may move the start of a name in its line.
 */
static bool leads_out(gb_bytes name, gb_bytes line)
{
    bool is_ascii = true;
    for (size_t i = 0; i < line.size; i++)
        is_ascii &= line.data[i] < 0x80;
    name = gb_text_trim(name);
    if (!is_ascii && gb_text_has(name, "/"))
        return true;
    return name.size > 0 && !gb_path_stays_inside(name);
}

static bool texture_leads_out(gb_bytes line)
{
    const char *word = "texturefile";
    size_t size = strlen(word);
    for (size_t at = 0; at + size <= line.size; at++) {
        if (strncasecmp((const char *)line.data + at, word, size) == 0)
            return leads_out(gb_bytes_slice(line, at + size, SIZE_MAX), line);
    }
    return false;
}

/* trimesh takes the first two lines for the signature and the format, whatever they say. */
bool gb_ply_leads_out(gb_bytes whole)
{
    for (size_t number = 0; whole.data && whole.size > 0; number++) {
        gb_bytes line = gb_bytes_slice(whole, 0, gb_text_find(whole, "\n"));
        if (number >= 2 && gb_bytes_is(gb_text_trim(line), "end_header"))
            return false;
        if (texture_leads_out(line))
            return true;
        whole = gb_bytes_slice(whole, line.size + 1, SIZE_MAX);
    }
    return false;
}

/* A key may come twice, so all are looked at. */
static bool uris_lead_out(gb_value owners)
{
    GB_EACH_ITEM (owner, owners) {
        GB_EACH_ENTRY (key, value, gb_value_kind(owner) == GB_MAP ? owner : (gb_value){0}) {
            gb_bytes uri = gb_value_bytes(value);
            if (gb_value_is(key, "uri") && !gb_text_has(uri, "base64,") && leads_out(uri, uri))
                return true;
        }
    }
    return false;
}

bool gb_glb_leads_out(gb_parse *parse, gb_bytes whole)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_bytes_starts(whole, GB_LITERAL("glTF")))
        return false;
    gb_bytes text =
        gb_bytes_slice(whole, GLB_JSON_AT, gb_bytes_le(whole, GLB_JSON_SIZE_AT, sizeof(uint32_t)));
    gb_value root = gb_json_read_quietly(parse, text, &tape);
    /* Python reads more than we take for JSON. */
    if (gb_value_kind(root) != GB_MAP)
        return gb_text_has(text, "uri") || gb_text_has(text, "\\u") ||
               (gb_text_has(text, "\"") && memchr(text.data, 0, text.size));
    GB_EACH_ENTRY (key, owners, root) {
        if ((gb_value_is(key, "buffers") || gb_value_is(key, "images")) && uris_lead_out(owners))
            return true;
    }
    return false;
}
