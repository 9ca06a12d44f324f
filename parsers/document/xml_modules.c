#include "parsers/document/xml_modules.h"

#include "parsers/core/open.h"
#include "parsers/core/path_rule.h"
#include "parsers/text/text.h"

#define SPACES " \t\r\n"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:"
#define MAX_NAME_BYTES 256

enum {
    IS_MODULE = 1,
    IS_USED_WITHIN = 2, /* a declaration, a literal or a section's keyword */
};

/* The names form a tree of letters, so that no choice of them makes it slow. */
typedef struct gb_dtd_letter {
    struct gb_dtd_letter *next;
    struct gb_dtd_letter *other;
    uint8_t byte;
    uint8_t roles;
} letter;

typedef struct {
    gb_dtd_set *set;
    gb_bytes rest;
    size_t depth; /* of sections */
} survey;

gb_dtd_set *gb_dtd_set_of(gb_parse *parse)
{
    while (parse->parent)
        parse = parse->parent;
    if (!parse->dtds) {
        parse->dtds = gb_region_alloc(&parse->region, 1, sizeof *parse->dtds);
        *parse->dtds = (gb_dtd_set){.region = &parse->region};
    }
    return parse->dtds;
}

static letter *make_letter(gb_dtd_set *set, letter **place, uint8_t byte)
{
    while (*place && (*place)->byte != byte)
        place = &(*place)->other;
    if (!*place) {
        *place = gb_region_alloc(set->region, 1, sizeof **place);
        **place = (letter){.byte = byte};
    }
    return *place;
}

/* Within a literal, the text of a module is decoded once more, and joins what stands beside it. */
static bool add_role(gb_dtd_set *set, gb_bytes name, uint8_t role)
{
    if (name.size == 0 || name.size > MAX_NAME_BYTES)
        return false;
    letter *last = make_letter(set, &set->names, name.data[0]);
    for (size_t i = 1; i < name.size; i++)
        last = make_letter(set, &last->next, name.data[i]);
    last->roles |= role;
    return last->roles != (IS_MODULE | IS_USED_WITHIN);
}

static gb_bytes take(gb_bytes *text, size_t size)
{
    gb_bytes taken = gb_bytes_slice(*text, 0, size);
    *text = gb_bytes_from(*text, size);
    return taken;
}

static bool accept(survey *dtd, const char *mark)
{
    take(&dtd->rest, gb_bytes_span(dtd->rest, SPACES));
    return gb_bytes_starts(dtd->rest, gb_bytes_of(mark)) && take(&dtd->rest, strlen(mark)).size > 0;
}

static gb_bytes take_name(gb_bytes *text)
{
    return take(text, gb_bytes_span(*text, NAME_BYTES));
}

/* In an ignored section, readers look for these marks even within comments and literals. */
static bool take_until(survey *dtd, const char *end, gb_bytes *ret_text)
{
    *ret_text = take(&dtd->rest, gb_text_before(dtd->rest, end).size);
    gb_bytes with_end = gb_bytes_at(ret_text->data, ret_text->size + take(&dtd->rest, strlen(end)).size);
    bool has_mark = gb_text_has(with_end, "<![") || gb_text_has(with_end, "]]>");
    return with_end.size > ret_text->size && !(has_mark && dtd->depth > 0);
}

static bool take_literal(survey *dtd, gb_bytes *ret_text)
{
    if (accept(dtd, "\""))
        return take_until(dtd, "\"", ret_text);
    return accept(dtd, "'") && take_until(dtd, "'", ret_text);
}

static bool has_any(gb_bytes text, const char *bytes)
{
    return gb_bytes_span_not(text, bytes) < text.size;
}

/* No module has a name that is spelled otherwise, so such a use needs no record. */
static bool add_uses(survey *dtd, gb_bytes text)
{
    while (gb_text_has(text, "%")) {
        text = gb_text_after(text, "%");
        gb_bytes name = take_name(&text);
        if (name.size > 0 && !add_role(dtd->set, name, IS_USED_WITHIN))
            return false;
    }
    return true;
}

/* Whether the digits of a character reference may stand for "<". */
static bool may_spell_bracket(gb_bytes text)
{
    while (gb_text_has(text, "&#")) {
        text = gb_text_after(text, "&#");
        take(&text, gb_bytes_span(text, "x0"));
        gb_bytes digits = take_name(&text);
        if (gb_bytes_is(digits, "60") || gb_bytes_is(digits, "3c") || gb_bytes_is(digits, "3C"))
            return true;
    }
    return false;
}

/* A general entity must hold no XInclude, however that is spelled. */
static bool is_plain_content(gb_bytes value)
{
    if (gb_text_has(value, "%"))
        return false;
    if (gb_text_has(value, "<"))
        return !gb_text_has(value, "include") && !gb_text_has(value, "&#");
    return !may_spell_bracket(value) || gb_text_before(value, ";").size + 1 == value.size;
}

static bool add_module(survey *dtd, gb_bytes name, gb_bytes path)
{
    dtd->set->has_module = true;
    return gb_path_stays_inside(path) && gb_bytes_span(path, NAME_BYTES "/") == path.size &&
           !gb_text_has(path, ":") && gb_name_has_suffix(path, GB_DTD_SUFFIXES) &&
           add_role(dtd->set, name, IS_MODULE) && accept(dtd, ">");
}

/* DocBook has sections for SGML, with SDATA and with public names alone. A reader of XML stops at those. */
static bool read_entity(survey *dtd)
{
    bool is_parameter = accept(dtd, "%");
    gb_bytes space = take(&dtd->rest, gb_bytes_span(dtd->rest, SPACES));
    gb_bytes name = take_name(&dtd->rest);
    gb_bytes value;
    if (name.size == 0 || (is_parameter && space.size == 0))
        return false;
    if (accept(dtd, "PUBLIC")) {
        if (!take_literal(dtd, &value))
            return false;
        return accept(dtd, ">") ||
               (is_parameter && take_literal(dtd, &value) && add_module(dtd, name, value));
    }
    if (accept(dtd, "SYSTEM"))
        return is_parameter && take_literal(dtd, &value) && add_module(dtd, name, value);
    accept(dtd, "SDATA");
    if (!take_literal(dtd, &value) || !accept(dtd, ">"))
        return false;
    return is_parameter ? !has_any(value, "<>[]&") && add_uses(dtd, value) : is_plain_content(value);
}

/* With no "<" in it, a declaration can hide no other, wherever a reader takes its literals to end. */
static bool read_declaration(survey *dtd)
{
    while (!accept(dtd, ">")) {
        gb_bytes piece = take(&dtd->rest, gb_bytes_span_not(dtd->rest, "<>[]\"'"));
        if (piece.size == 0 && (!take_literal(dtd, &piece) || gb_text_has(piece, "<")))
            return false;
        if (!add_uses(dtd, piece))
            return false;
    }
    return true;
}

static bool open_section(survey *dtd)
{
    gb_bytes keyword = take(&dtd->rest, gb_bytes_span(dtd->rest, NAME_BYTES SPACES "%;"));
    dtd->depth++;
    return add_uses(dtd, keyword) && accept(dtd, "[");
}

static bool read_markup(survey *dtd)
{
    gb_bytes text;
    if (accept(dtd, "<!--"))
        return take_until(dtd, "-->", &text);
    if (accept(dtd, "<?"))
        return take_until(dtd, "?>", &text) && !gb_text_has(text, "catalog");
    if (accept(dtd, "<!["))
        return open_section(dtd);
    if (accept(dtd, "]]>"))
        return dtd->depth-- > 0;
    if (accept(dtd, "<!ENTITY"))
        return read_entity(dtd);
    if (accept(dtd, "<!ELEMENT") || accept(dtd, "<!ATTLIST") || accept(dtd, "<!NOTATION"))
        return read_declaration(dtd);
    return accept(dtd, "%") && take_name(&dtd->rest).size > 0 && accept(dtd, ";");
}

bool gb_dtd_set_add(gb_dtd_set *set, gb_bytes text)
{
    survey dtd = {set, text};
    while (gb_bytes_span(dtd.rest, SPACES) < dtd.rest.size) {
        if (!read_markup(&dtd))
            return false;
    }
    return dtd.depth == 0;
}
