/* Finds web and mail addresses in escaped text, where Jinja2's urlize does. */
#include <strings.h>

#include "parsers/template/library/html.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/text.h"

/* Takes `prefix` off the text, in any case. */
static bool take(gb_bytes *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || strncasecmp((const char *)text->data, prefix, size) != 0)
        return false;
    *text = tpl_from(*text, size);
    return true;
}

/* Takes up to `most` such characters off the text, and returns how many. */
static size_t take_run(gb_bytes *text, tpl_char_test test, size_t most)
{
    size_t count = 0;
    for (size_t size = 0; count < most && text->size > 0 && test(tpl_next_char(*text, &size)); size = 0) {
        *text = tpl_from(*text, size);
        count++;
    }
    return count;
}

static bool is_label_char(uint32_t c)
{
    return tpl_is_word(c) || c == '%' || c == '-';
}

static bool is_hex_digit(uint32_t c)
{
    return tpl_digit_value(c) < 16;
}

/* Takes labels and their dots, each of `least` to `most` characters. Returns how many. */
static size_t take_labels(gb_bytes *text, size_t least, size_t most)
{
    size_t count = 0;
    for (gb_bytes rest = *text; take_run(&rest, is_label_char, most) >= least && take(&rest, "."); count++)
        *text = rest;
    return count;
}

/* After a host comes an optional port, then nothing, or a path, query or fragment. */
static bool ends_host(gb_bytes rest)
{
    if (take(&rest, ":") && take_run(&rest, tpl_is_decimal, 5) == 0)
        return false;
    return rest.size == 0 || tpl_is_one_of(rest.data[0], "/?#");
}

static bool is_encoded_label_char(uint32_t c)
{
    return c != '-' && is_label_char(c);
}

static bool is_named_host(gb_bytes text)
{
    take_labels(&text, 1, SIZE_MAX);
    if (take(&text, "xn--"))
        return take_run(&text, is_encoded_label_char, 59) >= 2 && ends_host(text);
    return take_run(&text, tpl_is_ascii_letter, 63) >= 2 && ends_host(text);
}

static bool is_well_known_host(gb_bytes text)
{
    static const char *const domains[] = {"com", "net", "int", "edu", "gov", "org", "info", "mil"};
    if (take_labels(&text, 2, 63) == 0)
        return false;
    for (size_t i = 0; i < GB_COUNT(domains); i++) {
        if (take(&text, domains[i]))
            return ends_host(text);
    }
    return false;
}

static bool is_ipv4_host(gb_bytes text)
{
    for (int i = 0; i < 4; i++) {
        if ((i > 0 && !take(&text, ".")) || take_run(&text, tpl_is_decimal, 3) == 0)
            return false;
    }
    return ends_host(text);
}

static bool is_ipv6_host(gb_bytes text)
{
    if (!take(&text, "["))
        return false;
    for (int i = 0; i < 8; i++) {
        take_run(&text, is_hex_digit, 4);
        if (!take(&text, ":") && i < 2)
            return false;
    }
    return take(&text, "]") && ends_host(text);
}

static bool is_web_address(gb_bytes text)
{
    if (is_well_known_host(text))
        return true;
    if (take(&text, "http://") || take(&text, "https://"))
        return is_named_host(text) || is_ipv4_host(text) || is_ipv6_host(text);
    return take(&text, "www.") && is_named_host(text);
}

static bool is_domain_char(uint32_t c)
{
    return tpl_is_word(c) || c == '.' || c == '-';
}

static bool is_mail_address(gb_bytes text)
{
    if (!text.data)
        return false;
    size_t domain = tpl_skip_back(text, text.size, is_domain_char);
    size_t top = tpl_skip_back(text, text.size, tpl_is_word);
    return domain >= 2 && text.data[domain - 1] == '@' && tpl_skip(text, domain, tpl_is_word) > domain &&
           top > domain && top < text.size && text.data[top - 1] == '.';
}

static void add_link(tpl_run *run, tpl_value out, const char *scheme, gb_bytes address, gb_bytes attributes,
                     gb_bytes shown)
{
    tpl_add_string(run, out, "<a href=\"");
    tpl_add_string(run, out, scheme);
    tpl_add(run, out, address);
    tpl_add_string(run, out, "\"");
    tpl_add(run, out, attributes);
    tpl_add_string(run, out, ">");
    tpl_add(run, out, shown);
    tpl_add_string(run, out, "</a>");
}

static gb_bytes shortened(tpl_run *run, gb_bytes address, tpl_value most)
{
    tpl_value text = tpl_text(run, address);
    if (!tpl_is_given(most) ||
        !tpl_compare(run, TPL_GREATER, tpl_int((int64_t)tpl_text_length(run, text)), most))
        return address;
    text = tpl_text(run, tpl_bytes(tpl_slice(run, text, tpl_none(), most, tpl_none())));
    tpl_add_string(run, text, "...");
    return tpl_bytes(text);
}

static bool has_scheme(tpl_run *run, gb_bytes word, tpl_value schemes)
{
    for (size_t i = 0; i < tpl_count(schemes); i++) {
        gb_bytes scheme = tpl_scan(run, tpl_at(schemes, i));
        if (word.size > scheme.size && gb_bytes_starts(word, scheme))
            return true;
    }
    return false;
}

static bool is_bare_mail_address(gb_bytes word)
{
    return is_mail_address(word) && word.data[0] != '@' && !gb_bytes_starts(word, GB_LITERAL("www.")) &&
           !memchr(word.data, ':', word.size);
}

static void add_address(tpl_run *run, tpl_value out, gb_bytes word, const tpl_linking *linking)
{
    gb_bytes mailto = GB_LITERAL("mailto:");
    if (is_web_address(word)) {
        bool is_whole =
            gb_bytes_starts(word, GB_LITERAL("http://")) || gb_bytes_starts(word, GB_LITERAL("https://"));
        add_link(run, out, is_whole ? "" : "https://", word, linking->attributes,
                 shortened(run, word, linking->most_shown));
    } else if (gb_bytes_starts(word, mailto) && is_mail_address(tpl_from(word, mailto.size))) {
        add_link(run, out, "", word, GB_LITERAL(""), tpl_from(word, mailto.size));
    } else if (is_bare_mail_address(word)) {
        add_link(run, out, "mailto:", word, GB_LITERAL(""), word);
    } else if (has_scheme(run, word, linking->schemes)) {
        add_link(run, out, "", word, linking->attributes, word);
    } else {
        tpl_add(run, out, word);
    }
}

/* The length of a word without the punctuation after it. Brackets that close one within it are kept. */
static size_t without_punctuation(tpl_run *run, gb_bytes word)
{
    static const char *const brackets[][2] = {{"(", ")"}, {"<", ">"}, {"&lt;", "&gt;"}};
    size_t end = word.size;
    while (end > 0) {
        bool is_escaped = gb_bytes_ends(gb_bytes_slice(word, 0, end), GB_LITERAL("&gt;"));
        if (!is_escaped && !tpl_is_one_of(word.data[end - 1], ")>.,"))
            break;
        end -= is_escaped ? 4 : 1;
    }
    for (size_t i = 0; i < GB_COUNT(brackets); i++) {
        gb_bytes closing = gb_bytes_of(brackets[i][1]);
        size_t opened = tpl_occurrences(run, gb_bytes_slice(word, 0, end), gb_bytes_of(brackets[i][0]));
        if (opened <= tpl_occurrences(run, gb_bytes_slice(word, 0, end), closing))
            continue;
        for (size_t at; opened > 0 && (at = tpl_find(run, word, closing, end)) != TPL_NOT_FOUND; opened--)
            end = at + closing.size;
    }
    return end;
}

static size_t after_openings(gb_bytes text, size_t at)
{
    for (;;) {
        if (gb_bytes_starts(tpl_from(text, at), GB_LITERAL("&lt;")))
            at += 4;
        else if (tpl_is_one_of(tpl_byte_at(text, at), "(<"))
            at++;
        else
            return at;
    }
}

tpl_value tpl_add_links(tpl_run *run, tpl_value text, const tpl_linking *linking)
{
    gb_bytes bytes = tpl_scan(run, text);
    tpl_value out = tpl_new_text(run);
    for (size_t done = 0; done < bytes.size;) {
        size_t start = after_openings(bytes, tpl_skip(bytes, done, tpl_is_space));
        gb_bytes word = tpl_between(bytes, start, tpl_skip(bytes, start, tpl_is_not_space));
        size_t size = without_punctuation(run, word);
        tpl_add(run, out, tpl_between(bytes, done, start));
        add_address(run, out, gb_bytes_slice(word, 0, size), linking);
        tpl_add(run, out, tpl_from(word, size));
        done = start + word.size;
    }
    return out;
}
