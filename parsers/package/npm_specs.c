#include "parsers/package/npm_specs.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD LETTERS "0123456789-_."
#define RANGE WORD "+^~<>=|*, "

static bool is_made_of(gb_bytes text, const char *characters)
{
    return gb_bytes_span(text, characters) == text.size;
}

static bool has_scheme(gb_bytes requirement)
{
    if (gb_bytes_starts_caseless(requirement, "git+"))
        requirement = gb_bytes_from(requirement, strlen("git+"));
    size_t size = gb_bytes_span(requirement, LETTERS);
    return size > 0 && gb_bytes_starts(gb_bytes_from(requirement, size), GB_LITERAL(":"));
}

static bool is_plain_word(gb_bytes text)
{
    return text.size > 0 && is_made_of(text, WORD);
}

/* "user/repo#commit", alone or after the SSH address of a host that npm knows. npm's parser gives up on a
 * wrong escape or on two slashes, and the whole is then a path. */
static bool is_hosted_repository(gb_bytes requirement)
{
    static const char *const hosts[] = {"git@github.com", "git@gitlab.com", "git@bitbucket.org", NULL};
    gb_bytes path = gb_bytes_before(requirement, '#');
    if (gb_word_index(hosts, gb_bytes_before(path, ':')) >= 0)
        gb_bytes_split(&path, ':');
    gb_bytes user = gb_bytes_split(&path, '/');
    return is_plain_word(user) && user.data[0] != '.' && is_plain_word(path) && path.data[0] != '.' &&
           !gb_bytes_has(requirement, '%') && !gb_text_has(requirement, "//");
}

/* npm hands git whatever follows this scheme, if it has a colon. Only after a host's name does git take that
 * for an SSH address, and not for a path, a URL or an option. */
static bool is_false_ssh_address(gb_bytes requirement)
{
    const char *scheme = "git+ssh://";
    gb_bytes rest = gb_bytes_before(gb_bytes_from(requirement, strlen(scheme)), '#');
    if (!gb_bytes_starts_caseless(requirement, scheme) || !gb_bytes_has(rest, ':'))
        return false;
    gb_bytes host = gb_bytes_split(&rest, ':');
    bool is_host = host.size > 1 && host.data[0] != '-' && is_made_of(host, WORD "@");
    return !is_host || gb_bytes_starts(rest, GB_LITERAL("//")) || gb_bytes_starts(rest, GB_LITERAL(":"));
}

/* It may lie in the package, and npm runs the scripts of what it clones. */
static bool is_local_repository(gb_bytes requirement)
{
    return gb_bytes_starts_caseless(requirement, "git+file:") || is_false_ssh_address(requirement);
}

/* Some versions of npm take any character, of up to three bytes, for the second dot of ".tar.gz". */
static bool has_tarball_suffix(gb_bytes text)
{
    if (gb_name_has_suffix(text, ".tgz .tar"))
        return true;
    if (!gb_name_has_suffix(text, "gz"))
        return false;
    text.size -= strlen("gz");
    bool found = false;
    for (size_t size = 1; size <= 3 && size <= text.size; size++)
        found |= gb_name_has_suffix(gb_bytes_slice(text, 0, text.size - size), ".tar");
    return found;
}

/* npm fetches "name@address", which is a path if the name looks like one, as "a.tgz" does. Only ".." leads
 * anywhere from there, but npm may first decode the address and drop characters from it. */
static bool may_climb(gb_bytes address)
{
    bool found = gb_text_has(address, "..") || gb_text_has(address, "%2e") || gb_text_has(address, "%2E");
    for (size_t i = 0; i < address.size; i++)
        found |= address.data[i] < ' ' || address.data[i] > '~';
    return found;
}

/* npm takes for a path whatever has a slash or a tarball's suffix, and is neither a URL nor a repository. */
bool gb_npm_is_path(gb_bytes requirement)
{
    gb_bytes trimmed = gb_text_trim(requirement);
    if (gb_bytes_starts_caseless(trimmed, "file:") || gb_bytes_starts_caseless(trimmed, "link:") ||
        gb_bytes_starts(trimmed, GB_LITERAL(".")) || gb_path_is_absolute(trimmed) ||
        is_local_repository(trimmed))
        return true;
    if (has_scheme(requirement))
        return may_climb(requirement);
    if (has_tarball_suffix(trimmed))
        return true;
    if (is_hosted_repository(requirement))
        return may_climb(requirement);
    return gb_bytes_span_not(trimmed, "/\\") < trimmed.size;
}

/* "user/repo" is GitHub's. An "npm:" alias still comes from the registry. */
bool gb_npm_is_outside_registry(gb_bytes requirement)
{
    return !gb_bytes_starts(requirement, GB_LITERAL("npm:")) &&
           !gb_bytes_starts(requirement, GB_LITERAL("workspace:")) &&
           (gb_bytes_has(requirement, ':') || gb_bytes_has(requirement, '/'));
}

/* npm puts a name into a path, and before a version to say what it fetches. */
bool gb_npm_is_package_name(gb_bytes name)
{
    if (gb_bytes_starts(name, GB_LITERAL("@"))) {
        gb_bytes scope = gb_bytes_split(&name, '/');
        if (!is_plain_word(gb_bytes_from(scope, 1)))
            return false;
    } else if (gb_name_has_suffix(name, ".tgz .tar .tar.gz")) {
        return false;
    }
    return is_plain_word(name) && !gb_bytes_starts(name, GB_LITERAL("."));
}

bool gb_npm_is_title(gb_bytes name)
{
    return gb_bytes_has(name, ' ') && is_made_of(name, WORD " ") && gb_bytes_span(name, ". ") == 0 &&
           !has_tarball_suffix(name);
}

bool gb_npm_is_range(gb_bytes text)
{
    return is_made_of(text, RANGE) && !gb_npm_is_path(text);
}

/* "name" or "name@range". */
static bool is_release(gb_bytes text)
{
    size_t size = 1 + gb_bytes_span_not(gb_bytes_from(text, 1), "@");
    return text.size > 0 && gb_npm_is_package_name(gb_bytes_slice(text, 0, size)) &&
           gb_npm_is_range(gb_bytes_from(text, size + 1));
}

/* npm may decode an address more than once, so no escape may give another escape, a dot or a control. */
static bool has_plain_escapes(gb_bytes address)
{
    static const char *const codes[] = {"20", "2b", "2c", "2f", "3a", "3b", "3c",
                                        "3d", "3e", "40", "5e", "7c", "7e"};
    for (size_t i = 0; i < address.size; i++) {
        bool is_plain = address.data[i] != '%';
        for (size_t k = 0; k < GB_COUNT(codes) && !is_plain; k++)
            is_plain = gb_bytes_starts_caseless(gb_bytes_from(address, i + 1), codes[k]);
        if (!is_plain)
            return false;
    }
    return true;
}

/* git would take a commit that starts with a dash for an option. A host's path can name a commit too, and a
 * registry's has a folder called "-". */
static bool may_hold_option(gb_bytes address)
{
    bool found = gb_text_has(address, "#-") || gb_text_has(address, ":-");
    while (address.size > 0) {
        gb_bytes part = gb_bytes_split(&address, '/');
        found |= part.size > 1 && part.data[0] == '-';
    }
    return found;
}

/* What follows a scheme. */
static bool is_plain_address(gb_bytes address)
{
    gb_bytes commit = address;
    gb_bytes place = gb_bytes_split(&commit, '#');
    return gb_bytes_span(place, LETTERS "0123456789") > 0 && is_made_of(place, WORD "/:@+~?&=,%") &&
           has_plain_escapes(place) && is_made_of(commit, RANGE "/:@") && !may_hold_option(address);
}

static bool take_prefix(gb_bytes *text, const char *prefix)
{
    bool is_found = gb_bytes_starts(*text, gb_bytes_of(prefix));
    if (is_found)
        *text = gb_bytes_from(*text, strlen(prefix));
    return is_found;
}

/* npm tries several parsers in turn, and repairs what they refuse. So it finds a repository even in
 * "workspace:a@github.com/b/c", although it refuses the plain use of that scheme by other installers. */
bool gb_npm_is_plain_source(gb_bytes source)
{
    static const char *const schemes[] = {
        "https://",    "http://", "git://",  "ssh://",     "git+ssh://", "git+https://",
        "git+http://", "github:", "gitlab:", "bitbucket:", "gist:",      "sourcehut:"};
    if (gb_npm_is_path(source))
        return false;
    if (take_prefix(&source, "npm:"))
        return is_release(source);
    if (take_prefix(&source, "workspace:") || take_prefix(&source, "catalog:"))
        return is_made_of(source, RANGE);
    for (size_t i = 0; i < GB_COUNT(schemes); i++) {
        if (take_prefix(&source, schemes[i]))
            return is_plain_address(source);
    }
    return is_hosted_repository(source) ? is_plain_address(source) : gb_npm_is_range(source);
}
