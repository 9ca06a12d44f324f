#include "parsers/template/syntax/tree.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    void (*visit)(const tpl_symbol *symbol, void *context);
    void *context;
} symbol_visitor;

static void leave_to_region(void *symbol)
{
    (void)symbol;
}

void tpl_tree_clear(tpl_tree *tree)
{
    tdestroy(tree->symbols, leave_to_region);
    gb_region_clear(&tree->region);
}

tpl_value tpl_constant_text(tpl_tree *tree, gb_bytes bytes)
{
    tpl_object *object = gb_region_alloc(&tree->region, 1, sizeof *object);
    *object = (tpl_object){.bytes = bytes.data, .size = bytes.size, .marked = true};
    return (tpl_value){.kind = TPL_TEXT, .object = object};
}

static int compare_symbols(const void *first, const void *second)
{
    return tpl_compare_bytes(tpl_bytes(((const tpl_symbol *)first)->text),
                             tpl_bytes(((const tpl_symbol *)second)->text));
}

tpl_symbol *tpl_intern(tpl_tree *tree, gb_bytes name)
{
    tpl_object text = {.bytes = name.data, .size = name.size};
    tpl_symbol wanted = {.text = {.kind = TPL_TEXT, .object = &text}};
    tpl_symbol **found = (tpl_symbol **)tfind(&wanted, &tree->symbols, compare_symbols);
    if (found)
        return *found;
    tpl_symbol *symbol = gb_region_alloc(&tree->region, 1, sizeof *symbol);
    symbol->text = tpl_constant_text(tree, gb_bytes_at(gb_region_copy(&tree->region, name), name.size));
    if (!tsearch(symbol, &tree->symbols, compare_symbols))
        abort();
    return symbol;
}

static void visit_in_order(const void *entry, VISIT when, void *context)
{
    const symbol_visitor *visitor = context;
    if (when == postorder || when == leaf)
        visitor->visit(*(const tpl_symbol *const *)entry, visitor->context);
}

void tpl_each_symbol(const tpl_tree *tree, void (*visit)(const tpl_symbol *symbol, void *context),
                     void *context)
{
    twalk_r(tree->symbols, visit_in_order, &(symbol_visitor){visit, context});
}
