/* The services of a module, which javac loads from --processor-module-path. */
#include "parsers/package/jar.h"

bool gb_jar_is_module_descriptor(gb_bytes name)
{
    return gb_bytes_is(name, "module-info.class") ||
           (gb_bytes_starts(name, GB_LITERAL("META-INF/versions/")) &&
            gb_bytes_ends(name, GB_LITERAL("/module-info.class")));
}

static bool is_continuation(gb_bytes text, size_t position)
{
    return position < text.size && (text.data[position] & 0xC0) == 0x80;
}

/* Java also takes a letter that is spelled in two or three bytes. */
static uint8_t take_letter(gb_bytes *rest)
{
    uint8_t letter = rest->data[0];
    size_t size = 1;
    if ((letter & 0xFE) == 0xC0 && is_continuation(*rest, 1))
        size = 2;
    else if (letter == 0xE0 && is_continuation(*rest, 1) && is_continuation(*rest, 2))
        size = 3;
    if (size > 1)
        letter = (uint8_t)(rest->data[size - 2] << 6 | (rest->data[size - 1] & 0x3F));
    *rest = gb_bytes_from(*rest, size);
    return letter;
}

/* A module that names a service is taken to provide it. */
void gb_jar_add_module_services(gb_package *package, const gb_record *descriptor)
{
    GB_AUTO(gb_buffer) names = {0};
    for (gb_bytes rest = descriptor->kept; rest.size > 0;) {
        uint8_t letter = take_letter(&rest);
        gb_buffer_add(&names, letter == '/' ? (const uint8_t *)"." : &letter, 1);
    }
    if (gb_text_has(gb_buffer_bytes(&names), "javax.annotation.processing.Processor"))
        gb_package_add_hook(package, "annotation-processor", descriptor, GB_NO_TEXT);
    if (gb_text_has(gb_buffer_bytes(&names), "com.sun.source.util.Plugin"))
        gb_package_add_hook(package, "compiler-plugin", descriptor, GB_NO_TEXT);
}
