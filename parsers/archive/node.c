#include "parsers/archive/node.h"

#include <search.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "parsers/archive/text.h"
#include "worker/base/utf8.h"

/* No file system takes a longer name, and putting marks in order takes quadratic time. */
#define MAX_FOLDED_BYTES 1024

static int lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static int by_key(const void *left, const void *right)
{
    gb_bytes a = ((const gb_node *)left)->key;
    gb_bytes b = ((const gb_node *)right)->key;
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    for (size_t i = 0; i < a.size; i++) {
        if (a.data[i] != b.data[i] && lower(a.data[i]) != lower(b.data[i]))
            return lower(a.data[i]) - lower(b.data[i]);
    }
    return 0;
}

static int by_place(const void *left, const void *right)
{
    const gb_node *a = left;
    const gb_node *b = right;
    if (a->parent != b->parent)
        return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
    return gb_bytes_compare(a->name, b->name);
}

/* Gives memory to free, or NULL if the name is its own key. */
static uint8_t *set_key(gb_node *node)
{
    gb_bytes name = node->name;
    node->key = name;
    if (name.size > MAX_FOLDED_BYTES || gb_ascii_prefix(name) == name.size)
        return NULL;
    uint8_t *folded = NULL;
    utf8proc_ssize_t size = utf8proc_map(name.data, (utf8proc_ssize_t)name.size, &folded,
                                         UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    if (size >= 0)
        node->key = gb_bytes_at(folded, (size_t)size);
    return folded;
}

/* Adds the letter that starts `text`, in ASCII if it folds to that, and gives the size that it had. */
static size_t add_folded_letter(gb_buffer *out, gb_bytes text)
{
    size_t size = 1;
    while (size < text.size && (text.data[size] & 0xC0) == 0x80)
        size++;
    gb_node letter = {.name = gb_bytes_slice(text, 0, size)};
    uint8_t *folded = set_key(&letter);
    gb_buffer_add_bytes(out, gb_ascii_prefix(letter.key) == letter.key.size ? letter.key : letter.name);
    free(folded);
    return size;
}

/* One letter that stays foreign must not hide the words that the others spell. */
static gb_bytes fold_each_letter(gb_region *region, gb_bytes name)
{
    GB_AUTO(gb_buffer) text = {0};
    for (size_t at = 0; at < name.size;)
        at += add_folded_letter(&text, gb_bytes_from(name, at));
    return gb_bytes_equal(gb_buffer_bytes(&text), name) ? name
                                                        : gb_bytes_keep(region, gb_buffer_bytes(&text));
}

gb_bytes gb_name_fold_to_ascii(gb_region *region, gb_bytes name)
{
    gb_node node = {.name = name};
    uint8_t *folded = set_key(&node);
    if (folded && gb_ascii_prefix(node.key) == node.key.size)
        name = gb_bytes_keep(region, node.key);
    else if (folded)
        name = fold_each_letter(region, name);
    free(folded);
    return name;
}

static gb_node *look_up(const gb_node *wanted, void *const *tree, int (*compare)(const void *, const void *))
{
    gb_node **found = tfind(wanted, tree, compare);
    return found ? *found : NULL;
}

/* Sets the twin of `wanted`, and gives the node that is exactly it. */
static gb_node *find_exact(gb_node *wanted)
{
    wanted->twin = look_up(wanted, &wanted->parent->twin->children, by_key);
    if (!wanted->twin || by_place(wanted, wanted->twin) == 0)
        return wanted->twin;
    return look_up(wanted, &wanted->twin->variants, by_place);
}

gb_node *gb_node_find(gb_node *parent, gb_bytes name, bool is_case_blind)
{
    gb_node wanted = {.parent = parent, .name = name};
    uint8_t *folded = set_key(&wanted);
    gb_node *exact = find_exact(&wanted);
    free(folded);
    return exact || !is_case_blind ? exact : wanted.twin;
}

static gb_node *add_node(gb_nodes *nodes, const gb_node *wanted)
{
    gb_node *node = gb_region_alloc(&nodes->region, 1, sizeof *node);
    *node = *wanted;
    node->twin = wanted->twin ? wanted->twin : node;
    node->older = nodes->newest;
    nodes->newest = node;
    return node;
}

gb_node *gb_node_make(gb_nodes *nodes, gb_node *parent, gb_bytes name, gb_record *creator)
{
    gb_node wanted = {.parent = parent, .name = name, .creator = creator};
    uint8_t *folded = set_key(&wanted);
    gb_node *node = find_exact(&wanted);
    if (!node) {
        node = add_node(nodes, &wanted);
        if (folded)
            node->key = gb_bytes_keep(&nodes->region, wanted.key);
        if (wanted.twin)
            tsearch(node, &wanted.twin->variants, by_place);
        else
            tsearch(node, &parent->twin->children, by_key);
    }
    free(folded);
    return node;
}

void gb_nodes_start(gb_nodes *nodes)
{
    nodes->root = add_node(nodes, &(gb_node){.is_folder = true});
}

static void leave_alone(void *node)
{
    (void)node;
}

void gb_nodes_clear(gb_nodes *nodes)
{
    for (gb_node *node = nodes->newest; node; node = node->older) {
        tdestroy(node->children, leave_alone);
        tdestroy(node->variants, leave_alone);
    }
    gb_region_clear(&nodes->region);
    *nodes = (gb_nodes){0};
}

void gb_node_path(const gb_node *node, gb_buffer *out)
{
    size_t size = 0;
    for (const gb_node *part = node; part->parent; part = part->parent)
        size += part->name.size + (part != node);
    out->size = 0;
    uint8_t *start = gb_buffer_extend(out, size);
    if (!start)
        return;
    uint8_t *end = start + size;
    for (const gb_node *part = node; part->parent; part = part->parent) {
        if (part != node)
            *--end = '/';
        end -= part->name.size;
        memcpy(end, part->name.data, part->name.size);
    }
}
