#include "parsers/template/embedded.h"

#include "parsers/template/action.h"
#include "parsers/template/syntax/lexer.h"
#include "parsers/template/values/unicode.h"
#include "parsers/text/text.h"
#include "worker/base/digits.h"
#include "worker/base/utf8.h"

/* One of a document's chat templates. */
typedef struct {
    gb_bytes name;
    gb_value text;
    gb_bytes object;
} chat_template;

typedef bool (*chat_visitor)(gb_parse *parse, const chat_template *found, void *context);

static bool may_be_template(gb_bytes text)
{
    return gb_text_has(text, "{{") || gb_text_has(text, "{%");
}

static bool starts_go_expression(gb_bytes text, tpl_token token)
{
    uint8_t first = tpl_byte_at(text, token.offset);
    return (token.kind == TPL_TOKEN_OPERATOR && first == '.') ||
           (token.kind == TPL_TOKEN_FAULT && first == '$');
}

/* Helm and Prometheus use Go's templates. Jinja's extensions add only tags, so text with {{ .x }} or {{ $x }}
 * compiles nowhere, and none of it runs. No other fault shows that: Jinja2 lets some pass in a dead branch.
 */
static bool is_go_template(gb_bytes text)
{
    tpl_lexer lexer = {.source = text};
    tpl_token_kind before = TPL_TOKEN_TEXT;
    while (before != TPL_TOKEN_END) {
        tpl_token token = tpl_lex(&lexer);
        if (before == TPL_TOKEN_PRINT_OPEN && starts_go_expression(text, token))
            return true;
        before = token.kind;
    }
    return false;
}

/* Only a string that is chosen for the job of a template has to parse. */
static bool check_string(gb_parse *parse, gb_bytes text, gb_bytes object, bool must_parse)
{
    GB_AUTO(tpl_template) template = {parse, object};
    if (tpl_template_check(&template, text, TPL_DIALECT_CHAT))
        return true;
    const tpl_fault *fault = &template.tree.fault;
    if (fault->code == GB_LIMIT_DEPTH)
        return tpl_template_fail(&template);
    if (must_parse) {
        gb_where where = tpl_template_place(&template, fault->offset);
        gb_add_finding(parse, fault->code, &where, "%s", fault->detail);
    }
    return true;
}

bool gb_template_check_text(gb_parse *parse, gb_bytes text, gb_bytes object)
{
    if (!may_be_template(text))
        return true;
    GB_AUTO(gb_buffer) repaired = {0};
    gb_utf8_repair(&repaired, text);
    text = gb_buffer_bytes(&repaired);
    return is_go_template(text) || check_string(parse, text, object, false);
}

/* A place is cut to length in a finding, so a long key need not be copied for every value beneath it. */
static void add_key(gb_buffer *pointer, gb_bytes key)
{
    gb_buffer_add_byte(pointer, '/');
    for (size_t i = 0; i < key.size && pointer->size <= GB_MAX_NAME_BYTES; i++) {
        if (key.data[i] == '~' || key.data[i] == '/')
            gb_buffer_add_string(pointer, key.data[i] == '~' ? "~0" : "~1");
        else
            gb_buffer_add_byte(pointer, key.data[i]);
    }
}

static void add_position(gb_buffer *pointer, size_t position)
{
    gb_buffer_add_byte(pointer, '/');
    gb_digits_uint(pointer, position);
}

static bool check_value(gb_parse *parse, gb_value value, gb_buffer *pointer)
{
    gb_kind kind = gb_value_kind(value);
    if (kind == GB_TEXT)
        return gb_template_check_text(parse, gb_value_bytes(value), gb_buffer_bytes(pointer));
    size_t size = pointer->size;
    gb_iter items = gb_value_iter(value);
    for (size_t position = 0; items.left > 0; position++) {
        gb_value key = kind == GB_MAP ? gb_iter_next(&items) : (gb_value){0};
        if (kind == GB_MAP)
            add_key(pointer, gb_value_bytes(key));
        else
            add_position(pointer, position);
        if (!check_value(parse, key, pointer) || !check_value(parse, gb_iter_next(&items), pointer))
            return false;
        pointer->size = size;
    }
    return true;
}

bool gb_template_check_strings(gb_parse *parse, gb_value value, gb_bytes object)
{
    if (!gb_value_present(value) || !may_be_template(gb_value_encoding(value)))
        return true;
    GB_AUTO(gb_buffer) pointer = {0};
    gb_buffer_add_bytes(&pointer, object);
    return check_value(parse, value, &pointer);
}

/* Also visits whatever stands where a template should and is not a string. */
static bool each_chat_template(gb_parse *parse, gb_value root, chat_visitor visit, void *context)
{
    gb_value held = gb_value_get(root, "chat_template");
    gb_kind kind = gb_value_kind(held);
    GB_AUTO(gb_buffer) pointer = {0};
    gb_buffer_add_string(&pointer, "/chat_template");
    if (kind == GB_TEXT)
        return visit(parse, &(chat_template){GB_LITERAL("default"), held, gb_buffer_bytes(&pointer)},
                     context);
    size_t size = pointer.size;
    gb_iter items = gb_value_iter(held);
    for (size_t position = 0; items.left > 0; position++) {
        gb_value name = kind == GB_MAP ? gb_iter_next(&items) : (gb_value){0};
        gb_value text = gb_iter_next(&items);
        pointer.size = size;
        if (kind == GB_MAP)
            add_key(&pointer, gb_value_bytes(name));
        else
            add_position(&pointer, position);
        if (kind == GB_LIST && gb_value_present(gb_value_get(text, "template"))) {
            name = gb_value_get(text, "name");
            text = gb_value_get(text, "template");
            add_key(&pointer, GB_LITERAL("template"));
        }
        if (!visit(parse, &(chat_template){gb_value_bytes(name), text, gb_buffer_bytes(&pointer)}, context))
            return false;
    }
    return true;
}

/* `skipped` points to the one that will be checked when it is rendered, or is NULL. */
static bool check_chat_template(gb_parse *parse, const chat_template *found, void *skipped)
{
    if (skipped && found->text.at == ((const gb_value *)skipped)->at)
        return true;
    if (gb_value_kind(found->text) != GB_TEXT)
        return gb_template_check_strings(parse, found->text, found->object);
    return check_string(parse, gb_value_bytes(found->text), found->object, true);
}

bool gb_template_check_document(gb_parse *parse, gb_value root)
{
    return each_chat_template(parse, root, check_chat_template, NULL);
}

typedef struct {
    const char *wanted;
    gb_value text;
    gb_bytes object;
    gb_buffer names; /* all that there are, for a message */
} choice;

static void choice_clear(choice *chosen)
{
    gb_buffer_clear(&chosen->names);
}

/* Of two with one name, transformers keeps the later. */
static bool consider(gb_parse *parse, const chat_template *found, void *context)
{
    choice *chosen = context;
    if (gb_value_kind(found->text) != GB_TEXT)
        return true;
    if (chosen->names.size < GB_MAX_DETAIL_BYTES)
        gb_buffer_printf(&chosen->names, "%s'%.*s'", chosen->names.size > 0 ? ", " : "",
                         TPL_SHOWN(found->name));
    if (gb_bytes_is(found->name, chosen->wanted)) {
        chosen->text = found->text;
        chosen->object = gb_bytes_at(gb_region_copy(&parse->region, found->object), found->object.size);
    }
    return true;
}

static void look_for(gb_parse *parse, gb_value root, const char *name, choice *chosen)
{
    if (gb_value_present(chosen->text))
        return;
    chosen->wanted = name;
    chosen->names.size = 0;
    each_chat_template(parse, root, consider, chosen);
}

/* Chooses as transformers does, unless an option names one. */
static bool choose(gb_parse *parse, gb_value root, gb_value context, choice *chosen)
{
    const char *option = gb_parse_option(parse, "template");
    if (!option && gb_value_kind(gb_value_get(context, "tools")) > GB_NULL)
        look_for(parse, root, "tool_use", chosen);
    look_for(parse, root, option ? option : "default", chosen);
    return gb_value_present(chosen->text);
}

/* A token is a string, or a map with its text as "content". */
static void write_token(gb_tape *out, gb_value token)
{
    gb_tape_value(out, gb_value_kind(token) == GB_MAP ? gb_value_get(token, "content") : token);
}

static void write_tokens(gb_tape *out, gb_value map)
{
    static const char *const names[] = {"bos_token", "eos_token", "unk_token",  "sep_token",
                                        "pad_token", "cls_token", "mask_token", "additional_special_tokens",
                                        NULL};
    GB_EACH_ENTRY (key, token, map) {
        bool is_empty = gb_value_size(token) == 0;
        if (is_empty || gb_word_index(names, gb_value_bytes(key)) < 0)
            continue;
        gb_tape_value(out, key);
        if (gb_value_kind(token) != GB_LIST) {
            write_token(out, token);
            continue;
        }
        gb_tape_list(out);
        GB_EACH_ITEM (item, token)
            write_token(out, item);
        gb_tape_end(out);
    }
}

/* A model may name further tokens of its own, such as image_token. */
static void write_special_tokens(gb_tape *out, gb_value root)
{
    gb_value extra = gb_value_get(root, "extra_special_tokens");
    gb_tape_map(out);
    write_tokens(out, root);
    GB_EACH_ENTRY (key, token, gb_value_kind(extra) == GB_MAP ? extra : (gb_value){0}) {
        gb_tape_value(out, key);
        write_token(out, token);
    }
    gb_tape_end(out);
}

bool gb_template_render_document(gb_parse *parse, gb_value root)
{
    GB_AUTO(gb_tape) context = {0};
    GB_AUTO(gb_tape) tokens = {0};
    GB_AUTO(choice) chosen = {0};
    if (!tpl_read_context(parse, &context))
        return false;
    bool found = choose(parse, root, gb_tape_root(&context), &chosen);
    if (!each_chat_template(parse, root, check_chat_template, &chosen.text))
        return false;
    if (chosen.names.size == 0)
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL,
                       "the JSON has no chat_template; to render the text itself, give the format jinja");
    if (!found)
        return gb_fail(parse, GB_UNSUPPORTED_SELECTION, GB_AT(.target = gb_bytes_of(chosen.wanted)),
                       "its chat templates are %s", gb_buffer_string(&chosen.names));
    write_special_tokens(&tokens, root);
    GB_AUTO(tpl_template) template = {parse, chosen.object};
    return tpl_template_run(&template, gb_value_bytes(chosen.text), TPL_DIALECT_CHAT, gb_tape_root(&context),
                            gb_tape_root(&tokens));
}
