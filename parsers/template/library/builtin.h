/* The filters, tests, methods and global functions that a template can call. There are no others. */
#pragma once

#include "parsers/template/values/run.h"

#define TPL_MAX_PARAMETERS 5

typedef struct {
    const tpl_value *items;
    size_t count;
    tpl_value keywords; /* a dict, or TPL_MISSING */
} tpl_arguments;

typedef struct {
    tpl_value self;                   /* what is filtered or tested, or whose method this is */
    tpl_value at[TPL_MAX_PARAMETERS]; /* in the order of the parameters; TPL_MISSING if left out */
    tpl_arguments all;                /* as they were given */
    int variant;
} tpl_call;

typedef struct tpl_builtin {
    const char *name;
    /* NULL for one that Jinja2 or Python has and we lack. */
    tpl_value (*apply)(tpl_run *run, const tpl_call *call);
    /* Names with spaces between them, each with "?" if it is optional, and then "/" if none may be given by
     * keyword. "*" takes any arguments. */
    const char *parameters;
    int variant; /* tells apart the names that share a function */
} tpl_builtin;

/* Each table ends in a row with no name. */
extern const tpl_builtin tpl_text_filters[];
extern const tpl_builtin tpl_number_filters[];
extern const tpl_builtin tpl_sequence_filters[];
extern const tpl_builtin tpl_generator_filters[];
extern const tpl_builtin tpl_web_filters[];
extern const tpl_builtin tpl_value_filters[];
extern const tpl_builtin tpl_tests[];
extern const tpl_builtin tpl_text_methods[];
extern const tpl_builtin tpl_markup_methods[];
extern const tpl_builtin tpl_list_methods[];
extern const tpl_builtin tpl_sequence_methods[];
extern const tpl_builtin tpl_dict_methods[];
extern const tpl_builtin tpl_integer_methods[];
extern const tpl_builtin tpl_float_methods[];
extern const tpl_builtin tpl_cycler_methods[];
extern const tpl_builtin tpl_globals[];
extern const tpl_builtin tpl_chat_globals[];
/* Every table of filters, then NULL. */
extern const tpl_builtin *const tpl_filter_tables[];

/* Each gives NULL if there is none of that name. */
const tpl_builtin *tpl_find_builtin(const tpl_builtin *table, gb_bytes name);
const tpl_builtin *tpl_find_filter(gb_bytes name);
const tpl_builtin *tpl_find_test(gb_bytes name);
const tpl_builtin *tpl_find_global(gb_bytes name, bool is_chat);
/* Finds a filter or test while rendering. One that does not exist is unsupported. */
const tpl_builtin *tpl_need_builtin(tpl_run *run, tpl_value name, bool is_filter);

/* The position of a parameter, or -1. */
int tpl_parameter_position(const char *parameters, gb_bytes name);
/* Matches call->all to `parameters`, and fills call->at. */
void tpl_bind_arguments(tpl_run *run, const char *name, const char *parameters, tpl_call *call);
tpl_value tpl_apply(tpl_run *run, const tpl_builtin *builtin, tpl_value self, tpl_arguments arguments);
/* A method of `self`, or a global function, as a value. */
tpl_value tpl_new_function(tpl_run *run, const tpl_builtin *builtin, tpl_value self);
bool tpl_is_callable(tpl_value value);
tpl_value tpl_call_value(tpl_run *run, tpl_value callee, tpl_arguments arguments);

static inline size_t tpl_keyword_count(tpl_arguments arguments)
{
    return arguments.keywords.kind == TPL_MISSING ? 0 : tpl_entry_count(arguments.keywords);
}
