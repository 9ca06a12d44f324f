#include "parsers/archive/tar_order.h"

#include "parsers/archive/path.h"
#include "parsers/archive/tar_form.h"
#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"

/* A global header may come first. Go, Rust and Java put the long name before the long target, and the others
 * after it. Only Java's Commons Compress adds PAX records to those, for large numbers or foreign letters. */
static bool is_usual_order(gb_bytes types)
{
    static const char *const orders[] = {"x", "L", "K", "LK", "KL", "Lx", "Kx", "LKx", NULL};
    if (gb_bytes_starts(types, GB_LITERAL("g")))
        types = gb_bytes_from(types, 1);
    return types.size == 0 || gb_word_index(orders, types) >= 0;
}

/* Go and Rust give such a header to the installer as a member, which may remove what has that name, or take
 * it for a whiteout. The names are those of git, of Python, and of POSIX. */
static bool has_name_of_global(const gb_tar_block *block)
{
    gb_bytes name = gb_bytes_before(GB_TAR_FIELD(block->name), 0);
    if (block->prefix[0] != 0 || gb_path_has_parent_part(name))
        return false;
    return gb_bytes_is(name, "pax_global_header") || gb_bytes_is(name, "././@PaxHeader") ||
           gb_bytes_starts(gb_path_last_part(name), GB_LITERAL("GlobalHead."));
}

static bool is_usual_pax(const gb_tar_block *block, gb_bytes body)
{
    return gb_tar_has_known_version(block) && (body.size == 0 || gb_bytes_ends(body, GB_LITERAL("\n")));
}

static bool is_usual_name(gb_bytes body)
{
    gb_bytes name = gb_bytes_before(body, 0);
    return name.size > 0 && gb_all_zeros(gb_bytes_from(body, name.size));
}

static bool is_usual_header(const gb_tar_block *block, gb_bytes body)
{
    switch (block->type) {
    case 'g':
        return is_usual_pax(block, body) && has_name_of_global(block);
    case 'x':
        return is_usual_pax(block, body) && body.size > 0;
    case 'L':
    case 'K':
        return is_usual_name(body);
    default:
        return false;
    }
}

void gb_tar_order_add(gb_tar_order *order, const gb_tar_block *block, gb_bytes body)
{
    size_t count = strlen(order->types);
    bool has_room = count + 1 < sizeof order->types;
    if (has_room)
        order->types[count] = (char)block->type;
    order->is_odd |= !has_room || !is_usual_order(gb_bytes_of(order->types)) || !is_usual_header(block, body);
    order->needs_member |= block->type != 'g' && block->type != 'V';
}
