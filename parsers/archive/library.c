#include "parsers/archive/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <isa-l/crc.h>
#include <limits.h>

#include "parsers/archive/library_checks.h"
#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "parsers/core/unread.h"

typedef struct {
    gb_walk *walk;
    const gb_library_format *format;
    gb_source *source;
    gb_bytes whole; /* if the format seeks */
    struct archive *reader;
    uint64_t headers;     /* read so far */
    uint64_t passed_size; /* of the members before this one */
    gb_buffer path;       /* of this member: libarchive's copy does not survive a restart */
    gb_buffer target;
    gb_bytes block; /* decoded and not yet given out */
    bool at_end;
    bool has_members;
    bool has_lost_name; /* libarchive could not convert that of this member */
    uint64_t left;      /* of the size in its header */
    uint32_t crc;
    gb_cursor unchecked;   /* for the format's next_crc */
    gb_cursor unconfirmed; /* for its check_next */
    uint64_t data_end;     /* in the source, of the last byte so far that is not zero */
    gb_header_checks checks;
} library_walk;

static void library_walk_clear(library_walk *state)
{
    archive_read_free(state->reader);
    gb_buffer_clear(&state->path);
    gb_buffer_clear(&state->target);
    gb_header_checks_clear(&state->checks);
}

static gb_bytes bytes_or_empty(const char *text)
{
    return gb_bytes_of(text ? text : "");
}

static gb_entry_type type_of(struct archive_entry *header)
{
    switch (archive_entry_filetype(header)) {
    case AE_IFDIR:
        return GB_ENTRY_DIR;
    case AE_IFLNK:
        return GB_ENTRY_SYMLINK;
    case AE_IFCHR:
    case AE_IFBLK:
        return GB_ENTRY_DEVICE;
    case AE_IFIFO:
    case AE_IFSOCK:
        return GB_ENTRY_PIPE;
    default:
        return archive_entry_hardlink(header) ? GB_ENTRY_HARDLINK : GB_ENTRY_FILE;
    }
}

gb_entry gb_library_describe(struct archive_entry *header)
{
    gb_entry entry = {
        .path = bytes_or_empty(archive_entry_pathname(header)),
        .mtime = archive_entry_mtime(header),
        .mode = archive_entry_perm(header) & 07777,
        .type = type_of(header),
    };
    if (entry.type == GB_ENTRY_SYMLINK)
        entry.target = bytes_or_empty(archive_entry_symlink(header));
    if (entry.type == GB_ENTRY_FILE || entry.type == GB_ENTRY_HARDLINK) {
        entry.target = bytes_or_empty(archive_entry_hardlink(header));
        entry.size = (uint64_t)GB_MAX(archive_entry_size(header), 0);
    }
    /* cpio stores the content of linked files with the last of them, or with each. */
    if (entry.type == GB_ENTRY_HARDLINK && entry.size > 0)
        entry.type = GB_ENTRY_FILE;
    return entry;
}

/* libarchive gives most faults one errno, so its wording is all that tells them apart. */
static const gb_code *code_of(const char *message)
{
    static const struct {
        const char *words;
        const gb_code *code;
    } kinds[] = {
        {"encrypt", GB_UNSUPPORTED_ENCRYPTED}, {"truncated", GB_MALFORMED_TRUNCATED},
        {"CRC", GB_MALFORMED_CHECKSUM},        {"checksum", GB_MALFORMED_CHECKSUM},
        {"support", GB_UNSUPPORTED_METHOD},    {"unknown codec", GB_UNSUPPORTED_METHOD},
    };
    for (size_t i = 0; i < GB_COUNT(kinds); i++) {
        if (strcasestr(message, kinds[i].words))
            return kinds[i].code;
    }
    return GB_MALFORMED_ARCHIVE;
}

static bool explain(const library_walk *state)
{
    return !state->format->explain || state->format->explain(state->walk->parse, state->whole);
}

static bool fail(library_walk *state)
{
    const char *message = archive_error_string(state->reader);
    if (state->source->broken)
        return false;
    message = message ? message : "unreadable data";
    if (code_of(message) != GB_UNSUPPORTED_ENCRYPTED && !explain(state))
        return false;
    return gb_fail(state->walk->parse, code_of(message), GB_AT(.member = gb_buffer_bytes(&state->path)), "%s",
                   message);
}

static bool next_piece(library_walk *state, gb_bytes *ret_piece)
{
    const gb_ar_table *table = &state->format->ar_table;
    uint64_t position = state->source->position;
    if (table->copy.size == 0 || position > table->offset)
        return gb_source_next(state->source, SSIZE_MAX, ret_piece);
    if (position < table->offset)
        return gb_source_next(state->source, table->offset - position, ret_piece);
    *ret_piece = table->copy;
    return gb_source_skip_to(state->source, position + table->copy.size);
}

static la_ssize_t feed(struct archive *reader, void *context, const void **ret_data)
{
    (void)reader;
    library_walk *state = context;
    gb_bytes piece;
    if (!next_piece(state, &piece))
        return ARCHIVE_FATAL;
    size_t zeros = gb_zero_suffix(piece);
    if (zeros < piece.size)
        state->data_end = state->source->position - zeros;
    *ret_data = piece.data;
    return (la_ssize_t)piece.size;
}

static bool open_reader(library_walk *state)
{
    archive_read_free(state->reader);
    state->reader = archive_read_new();
    state->headers = 0;
    state->format->enable(state->reader);
    if (!gb_source_rewind(state->source))
        return false;
    int status = state->format->seeks
                     ? archive_read_open_memory(state->reader, state->whole.data, state->whole.size)
                     : archive_read_open(state->reader, state, NULL, feed, NULL);
    return status == ARCHIVE_OK || fail(state);
}

static bool next_block(library_walk *state)
{
    const void *data = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int status = archive_read_data_block(state->reader, &data, &size, &offset);
    state->at_end = status == ARCHIVE_EOF;
    state->block = state->at_end || size == 0 ? GB_LITERAL("") : gb_bytes_at(data, size);
    return status == ARCHIVE_OK || state->at_end || fail(state);
}

static bool finish_member(library_walk *state)
{
    while (state->format->skips_wrongly && state->headers > 0 && !state->at_end) {
        if (!next_block(state))
            return false;
    }
    return true;
}

/* Gives NULL at the end. A warning about a name's encoding is none of our concern. Any other says that
 * libarchive has guessed, as when it skips bytes in search of a header. */
static bool next_header(library_walk *state, struct archive_entry **ret_header)
{
    if (!finish_member(state))
        return false;
    int status = archive_read_next_header(state->reader, ret_header);
    state->headers++;
    state->block = GB_LITERAL("");
    state->at_end = false;
    state->crc = 0;
    if (status == ARCHIVE_EOF && !state->walk->is_repeat)
        gb_check_end_mark(state->walk->parse, state->reader, *ret_header);
    if (status == ARCHIVE_EOF)
        *ret_header = NULL;
    else if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        state->left = (uint64_t)GB_MAX(archive_entry_size(*ret_header), 0);
    const char *warning = status == ARCHIVE_WARN ? archive_error_string(state->reader) : NULL;
    state->has_lost_name = warning && strstr(warning, "convert");
    return status == ARCHIVE_OK || status == ARCHIVE_EOF || state->has_lost_name || fail(state);
}

static bool read_content(void *context, uint8_t *to, size_t capacity, size_t *ret_size)
{
    library_walk *state = context;
    while (state->block.size == 0 && !state->at_end) {
        if (!next_block(state))
            return false;
    }
    *ret_size = GB_MIN(capacity, state->block.size);
    memcpy(to, state->block.data, *ret_size);
    state->block = gb_bytes_from(state->block, *ret_size);
    if (*ret_size == 0 && state->format->drops_last_zeros) {
        *ret_size = GB_MIN(capacity, state->left);
        memset(to, 0, *ret_size);
    }
    state->left -= GB_MIN(*ret_size, state->left);
    if (state->format->next_crc)
        state->crc = crc32_gzip_refl(state->crc, to, *ret_size);
    return true;
}

static bool restart_content(void *context)
{
    library_walk *state = context;
    uint64_t headers = state->headers;
    struct archive_entry *header;
    bool is_open = open_reader(state);
    while (is_open && state->headers < headers)
        is_open = next_header(state, &header);
    return is_open;
}

/* A member that is not compressed, of an archive that is in memory, comes as one block. */
static bool open_content(library_walk *state, uint64_t size, gb_source *ret_content)
{
    static const gb_stream_ops plain = {read_content, restart_content};
    static const gb_stream_ops expanding = {read_content, restart_content, .expands = true};
    gb_parse *parse = state->walk->parse;
    if (state->format->compresses) {
        *ret_content = gb_source_of_stream(parse, &expanding, state);
        ret_content->charged = state->walk->is_repeat ? size : 0;
        return true;
    }
    if (!next_block(state))
        return false;
    *ret_content = state->block.size == size ? gb_source_of_bytes(parse, state->block)
                                             : gb_source_of_stream(parse, &plain, state);
    return true;
}

/* These come first. Later on, readers take such a name for a member's. */
static bool is_symbol_table(const library_walk *state, gb_bytes path)
{
    static const char *const names[] = {
        "/", "//", "/SYM64/", "__.SYMDEF", "__.SYMDEF SORTED", "__.SYMDEF_64", "__.SYMDEF_64 SORTED", NULL};
    return (archive_format(state->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_AR &&
           !state->has_members && gb_word_index(names, path) >= 0;
}

static bool check_rest(library_walk *state, gb_source *content, uint64_t size, const uint32_t *crc)
{
    gb_parse *parse = state->walk->parse;
    const gb_where *where = GB_AT(.member = gb_buffer_bytes(&state->path));
    if (!gb_source_drain(content))
        return false;
    if (content->position != size)
        return explain(state) &&
               gb_fail(parse, GB_MALFORMED_TRUNCATED, where, "the content is not of the size in its header");
    return !crc || *crc == state->crc || gb_fail(parse, GB_MALFORMED_CHECKSUM, where, "wrong CRC");
}

/* 7-Zip names such a member after the archive, and records the mode of the pipe that it read. */
static void mend_piped(const gb_parse *parse, struct archive_entry *header)
{
    GB_AUTO(gb_buffer) name = {0};
    const uint8_t *dot = parse->name.size > 0 ? memrchr(parse->name.data, '.', parse->name.size) : NULL;
    if (type_of(header) == GB_ENTRY_PIPE && archive_entry_size(header) > 0)
        archive_entry_set_filetype(header, AE_IFREG);
    if (type_of(header) == GB_ENTRY_DIR || bytes_or_empty(archive_entry_pathname(header)).size > 0)
        return;
    bool has_stem = dot && dot > parse->name.data;
    gb_buffer_add_bytes(&name, has_stem ? gb_bytes_slice(parse->name, 0, (size_t)(dot - parse->name.data))
                                        : GB_LITERAL("[Content]"));
    gb_buffer_add_byte(&name, 0);
    archive_entry_copy_pathname(header, (const char *)name.data);
}

/* 7-Zip keeps a name that is not valid UTF-16, where libarchive gives none. */
static void check_lost_name(const library_walk *state, const gb_entry *entry)
{
    if (!state->format->may_lack_names || !state->has_lost_name)
        return;
    gb_add_finding(state->walk->parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->path),
                   "7-Zip gives it a name that could not be read");
    state->walk->parse->session->incomplete = true;
}

static bool ask_second_opinion(library_walk *state, gb_entry *entry)
{
    gb_parse *parse = state->walk->parse;
    if (state->walk->is_repeat || !state->format->check_next)
        return true;
    const gb_where *where = GB_AT(.member = gb_buffer_bytes(&state->path));
    size_t offset = GB_MIN((size_t)archive_filter_bytes(state->reader, 0), state->whole.size);
    gb_header_doubt doubt = state->format->check_next(&state->unconfirmed, state->whole, entry, offset);
    if (entry)
        entry->has_frail_content = doubt != GB_HEADER_AGREES;
    if (doubt == GB_HEADER_DIFFERS)
        gb_add_finding(parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "unrar or 7-Zip finds another member here");
    if (doubt == GB_HEADER_HAS_MORE)
        gb_add_finding(parse, GB_NOTE_SECOND_READING, where, "7-Zip also writes a stream or an old version");
    if (doubt == GB_HEADER_HAS_NO_SUM)
        gb_add_finding(parse, GB_NOTE_SECOND_READING, where, "no checksum shows that unrar decodes it alike");
    if (doubt == GB_HEADER_HAS_OTHER_TARGET)
        gb_add_finding(parse, GB_NOTE_SECOND_READING, where,
                       "unrar takes a backslash in its target for a slash");
    parse->session->incomplete |= doubt > GB_HEADER_IS_COMPRESSED && doubt < GB_HEADER_DIFFERS;
    return doubt != GB_HEADER_IS_SPLIT ||
           gb_fail(parse, GB_MALFORMED_TRUNCATED, where, "the archive goes on in another volume");
}

static bool visit_member(library_walk *state, struct archive_entry *header)
{
    bool is_nameless = bytes_or_empty(archive_entry_pathname(header)).size == 0;
    if (state->format->may_lack_names)
        mend_piped(state->walk->parse, header);
    gb_walk *walk = state->walk;
    gb_visit member = {.entry = gb_library_describe(header)};
    gb_entry *entry = &member.entry;
    entry->has_frail_name = is_nameless || (state->format->respells && state->format->respells(entry));
    entry->has_frail_content = state->format->has_frail_content && entry->size > 0;
    entry->may_be_cut = state->format->has_cut_names;
    if (is_symbol_table(state, entry->path)) {
        /* 7-Zip writes out all but the table of names. */
        if (!walk->is_repeat && !gb_bytes_is(entry->path, "//"))
            gb_count_unread(walk->parse, entry->path, entry->size, GB_UNREAD_UNKNOWN);
        return true;
    }
    state->has_members = true;
    gb_buffer_add_bytes(&state->path, entry->path);
    gb_ar_restore_path(&state->format->ar_table, &state->path);
    gb_buffer_add_bytes(&state->target, entry->target);
    entry->path = gb_buffer_bytes(&state->path);
    entry->target = gb_buffer_bytes(&state->target);
    if (!walk->is_repeat && !gb_charge_member(walk->parse))
        return false;
    if (archive_entry_is_encrypted(header))
        return gb_fail(walk->parse, GB_UNSUPPORTED_ENCRYPTED, GB_AT(.member = entry->path), NULL);
    if (!walk->is_repeat) {
        gb_check_header(&state->checks, state->reader, header, entry);
        check_lost_name(state, entry);
        if (is_nameless && entry->type == GB_ENTRY_FILE)
            gb_check_nameless(walk->parse, entry);
    }
    if (!ask_second_opinion(state, entry))
        return false;
    uint32_t crc;
    bool has_crc = state->format->next_crc && state->format->next_crc(&state->unchecked, &crc);
    if (entry->type != GB_ENTRY_FILE)
        return walk->visit(walk, &member);
    entry->may_be_reparse_point = state->format->hides_reparse_points;
    GB_AUTO(gb_source) content = {0};
    if (!state->format->compresses || state->format->tells_offsets)
        member.offset = (uint64_t)archive_filter_bytes(state->reader, 0);
    if (!open_content(state, entry->size, &content))
        return false;
    member.content = &content;
    member.rewind_cost = state->passed_size;
    state->passed_size += entry->size + GB_KIB;
    return walk->visit(walk, &member) &&
           (walk->is_repeat || check_rest(state, &content, entry->size, has_crc ? &crc : NULL));
}

/* libarchive stops at cpio's end mark, while Linux reads on into the next archive of an initramfs. */
static bool check_trailer(library_walk *state)
{
    gb_source *source = state->source;
    uint64_t end = (uint64_t)archive_filter_bytes(state->reader, 0);
    const void *piece;
    while (feed(NULL, state, &piece) > 0)
        continue;
    if (source->broken || state->data_end <= end)
        return !source->broken;
    if (!gb_source_rewind(source) || !gb_source_skip_to(source, end) || !gb_source_skip_zeros(source, 1) ||
        !gb_source_fill(source, GB_CODEC_SAMPLE_BYTES))
        return false;
    if (gb_bytes_starts(source->window, GB_LITERAL("0707")) || gb_codec_detect(source->window)) {
        gb_add_finding(state->walk->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(source->position),
                       "another archive follows the end mark");
        return true;
    }
    return gb_trailer_read(state->walk->parse, source, end, "archive's");
}

bool gb_library_walk(gb_walk *walk, const gb_library_format *format, gb_source *source)
{
    GB_AUTO(library_walk)
    state = {.walk = walk, .format = format, .source = source, .checks = {walk->parse, format}};
    if ((format->seeks && !gb_source_view(source, &state.whole)) || !open_reader(&state))
        return false;
    state.unchecked = gb_cursor_over(state.whole);
    state.unconfirmed = state.unchecked;
    while (!walk->stop) {
        struct archive_entry *header;
        state.path.size = 0;
        state.target.size = 0;
        if (!next_header(&state, &header) || (header && !visit_member(&state, header)))
            return false;
        if (!header)
            return ask_second_opinion(&state, NULL) &&
                   (walk->is_repeat || format->compresses || check_trailer(&state));
    }
    return true;
}
