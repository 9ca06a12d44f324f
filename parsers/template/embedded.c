#include "parsers/template/embedded.h"

/* Until there is an analysis, whatever may be a template counts as not scanned. */
bool gb_template_check_text(gb_parse *parse, gb_bytes text, gb_bytes object)
{
    if (text.size > 0 && (memmem(text.data, text.size, "{{", 2) || memmem(text.data, text.size, "{%", 2)))
        gb_find(parse, GB_UNSUPPORTED_FORMAT, GB_AT(.object = object), "templates are not analysed");
    return true;
}

bool gb_template_check_strings(gb_parse *parse, gb_value value, gb_bytes object)
{
    return gb_template_check_text(parse, gb_value_encoding(value), object);
}

bool gb_template_check_document(gb_parse *parse, gb_value root)
{
    gb_value held = gb_value_get(root, "chat_template");
    return !gb_value_present(held) || gb_template_check_strings(parse, held, GB_LITERAL("/chat_template"));
}

bool gb_template_render_document(gb_parse *parse, gb_value root)
{
    return gb_template_check_document(parse, root) && gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, NULL);
}
