#include "parsers/document/yaml_pyyaml.h"

#include "parsers/document/yaml.h"
#include "parsers/document/yaml_schema.h"
#include "parsers/text/text.h"

/* Under the tag "!", PyYAML judges even a quoted text as a plain one, and overlooks a last line feed. */
bool gb_pyyaml_is_merge_key(const yaml_event_t *event, gb_bytes text)
{
    const char *tag = (const char *)event->data.scalar.tag;
    if (!tag)
        return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && gb_bytes_is(text, "<<");
    if (strcmp(tag, "!") == 0)
        return gb_bytes_is(text, "<<") || gb_bytes_is(text, "<<\n");
    return strcmp(tag, "tag:yaml.org,2002:merge") == 0;
}

const char *gb_pyyaml_doubt(const gb_yaml_scalar *scalar)
{
    const char *tag = (const char *)scalar->event->data.scalar.tag;
    bool has_anchor = scalar->event->data.scalar.anchor != NULL;
    bool is_plain = scalar->event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    /* A comma ends a tag for libyaml, but not for PyYAML. */
    if (tag && is_plain && scalar->text.size == 0)
        return "a tag has no value";
    if (gb_pyyaml_is_merge_key(scalar->event, scalar->text))
        return NULL;
    if (has_anchor && scalar->is_key)
        return "a key has an anchor";
    if (!tag)
        return NULL;
    if (strcmp(tag, "!") == 0)
        return "readers differ on the tag !";
    bool is_binary = strcmp(tag, "tag:yaml.org,2002:binary") == 0;
    if (scalar->is_name && is_binary)
        return "a name has the tag !!binary";
    bool hides_word = is_binary || strcmp(tag, "tag:yaml.org,2002:null") == 0;
    return hides_word && (has_anchor || scalar->is_key) ? "a key or an anchor has the tag !!null or !!binary"
                                                        : NULL;
}

bool gb_pyyaml_may_see_false(const gb_yaml_scalar *scalar)
{
    const yaml_event_t *event = scalar->event;
    return (scalar->is_name || event->data.scalar.anchor) && event->data.scalar.plain_implicit &&
           gb_yaml_may_be_false(scalar->text);
}

/* libyaml has seen the token after an empty scalar, or it would not know that it is empty. */
bool gb_pyyaml_reads_on_in_tag(const gb_yaml_scalar *scalar, const yaml_parser_t *parser)
{
    const yaml_token_t *next = parser->tokens.head;
    return scalar->event->data.scalar.tag && parser->token_available && next->type == YAML_FLOW_ENTRY_TOKEN &&
           next->start_mark.index == scalar->event->end_mark.index;
}

bool gb_yaml_has_mark_at_line_start(gb_bytes yaml)
{
    static const char *const marked[] = {"\n\uFEFF", "\r\uFEFF", "\xC2\x85\uFEFF", "\u2028\uFEFF",
                                         "\u2029\uFEFF"};
    for (size_t i = 0; i < GB_COUNT(marked); i++) {
        if (gb_text_has(yaml, marked[i]))
            return true;
    }
    return gb_bytes_starts(yaml, GB_LITERAL("\uFEFF"));
}
