#include "parsers/template/library/wrap.h"

#include "parsers/template/values/text.h"

/* A chunk is a run of white space, a dash, or a word up to where it may be broken. Positions count
 * characters. */
typedef struct {
    const tpl_wrapping *wrapping;
    const uint32_t *chars;
    int64_t count;
    int64_t at;
    int64_t chunk_end;   /* of the chunk that `at` is in */
    int64_t visible_end; /* just past that chunk's last character that is not white space */
} wrapper;

static uint32_t char_at(const wrapper *text, int64_t at)
{
    return at >= 0 && at < text->count ? text->chars[at] : 0;
}

static bool is_gap(uint32_t c)
{
    return tpl_is_one_of(c, " \t\n\v\f\r");
}

static bool is_letter(const wrapper *text, int64_t at)
{
    return tpl_is_word(char_at(text, at)) && !tpl_is_decimal(char_at(text, at));
}

/* The end of two or more hyphens between words, or 0. */
static int64_t dash_end(const wrapper *text, int64_t at)
{
    uint32_t before = char_at(text, at - 1);
    if (char_at(text, at) != '-' || !(tpl_is_word(before) || tpl_is_one_of(before, "!\"'&.,?")))
        return 0;
    int64_t end = at;
    while (char_at(text, end) == '-')
        end++;
    return end - at >= 2 && tpl_is_word(char_at(text, end)) ? end : 0;
}

/* A hyphen with two letters on each side, which may themselves have a hyphen between them. */
static bool is_word_hyphen(const wrapper *text, int64_t at)
{
    return char_at(text, at) == '-' && is_letter(text, at - 1) && is_letter(text, at + 1) &&
           is_letter(text, at - 2 - (char_at(text, at - 2) == '-')) &&
           is_letter(text, at + 2 + (char_at(text, at + 2) == '-'));
}

static int64_t find_chunk_end(const wrapper *text, int64_t start)
{
    bool in_gap = is_gap(char_at(text, start));
    bool at_hyphens = text->wrapping->breaks_at_hyphens && !in_gap;
    if (at_hyphens && dash_end(text, start))
        return dash_end(text, start);
    int64_t end = start + 1;
    for (; end < text->count && is_gap(text->chars[end]) == in_gap; end++) {
        if (at_hyphens && is_word_hyphen(text, end))
            return end + 1;
        if (at_hyphens && dash_end(text, end))
            break;
    }
    return GB_MIN(end, text->count);
}

static int64_t without_trailing_space(const wrapper *text, int64_t start, int64_t end)
{
    while (end > start && tpl_is_space(text->chars[end - 1]))
        end--;
    return end;
}

static void next_chunk(wrapper *text)
{
    text->at = text->chunk_end;
    text->chunk_end = find_chunk_end(text, text->at);
    text->visible_end = without_trailing_space(text, text->at, text->chunk_end);
}

/* Takes what fits of a chunk that is longer than a line, up to its last hyphen if it has one there. */
static void break_chunk(wrapper *text, int64_t room)
{
    int64_t end = text->at + room;
    int64_t first = text->at;
    while (first < end && text->chars[first] == '-')
        first++;
    for (int64_t at = end - 1; text->wrapping->breaks_at_hyphens && at > first; at--) {
        if (text->chars[at] == '-') {
            end = at + 1;
            break;
        }
    }
    text->at = end;
}

/* Returns where the line ends, less its last chunk if that is blank. */
static int64_t fill_line(wrapper *text)
{
    int64_t width = text->wrapping->width;
    int64_t start = text->at;
    int64_t last = start;
    while (text->at < text->count && text->chunk_end - start <= width) {
        last = text->at;
        next_chunk(text);
    }
    if (text->chunk_end - text->at > width && text->wrapping->breaks_words) {
        last = text->at;
        break_chunk(text, width - (text->at - start));
    } else if (text->chunk_end - text->at > width && text->at == start) {
        next_chunk(text);
    }
    return without_trailing_space(text, last, text->at) == last ? last : text->at;
}

tpl_value tpl_wrap(tpl_run *run, tpl_value paragraph, const tpl_wrapping *wrapping)
{
    if (wrapping->width <= 0)
        tpl_fail(run, "the width to wrap at must be positive");
    gb_bytes bytes = tpl_scan(run, paragraph);
    uint32_t *chars = tpl_scratch(run, tpl_text_length(run, paragraph), sizeof *chars);
    wrapper text = {wrapping, chars};
    for (size_t at = 0; at < bytes.size;)
        chars[text.count++] = tpl_next_char(bytes, &at);
    tpl_value lines = tpl_new(run, TPL_LIST, 0);
    for (next_chunk(&text); text.at < text.count;) {
        if (tpl_count(lines) > 0 && text.visible_end <= text.at)
            next_chunk(&text);
        int64_t start = text.at;
        int64_t end = fill_line(&text);
        tpl_value line = tpl_new_text(run);
        for (int64_t i = start; i < end; i++)
            tpl_add_char(run, line, chars[i]);
        if (end > start)
            tpl_push(run, lines, line);
    }
    return lines;
}
