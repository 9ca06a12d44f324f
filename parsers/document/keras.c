/* Keras has narrowed what it imports with each release. These rules hold for the oldest, which takes any name
 * from any module, and looks for `registered_name` there if it does not find the class or function. */
#include "parsers/document/keras.h"

#include "parsers/core/custom_code.h"
#include "parsers/pickle/known.h"
#include "parsers/pickle/opcodes.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"
#include "worker/base/suffix.h"
#include "worker/wire/families/array.h"

#define DESCRIPTION "config.json"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    gb_parse *parse;
    gb_where where;
    bool is_keras; /* and not merely a document that Keras could be given */
} description;

static void report(const description *model, const gb_code *note, gb_bytes target)
{
    gb_where where = model->where;
    bool rejects = gb_rejects_custom_code(model->parse);
    if (rejects || note != GB_NOTE_KERAS_LAMBDA || where.target.size == 0)
        where.target = target;
    gb_add_finding(model->parse, rejects ? GB_CODE_EXEC_KERAS : note, &where, NULL);
}

static bool is_among(gb_bytes word, const char *const *words)
{
    return gb_word_index(words, word) >= 0;
}

/* Each of these holds Python's bytecode, a pickle, any function of TensorFlow, or the path of a program. */
static bool is_code_class(gb_bytes name)
{
    return is_among(name, WORDS("Lambda", "__lambda__", "TFOpLambda", "SlicingOpLambda", "ClassMethod",
                                "InstanceMethod", "TensorFlowOpLayer", "TorchModuleWrapper", "TFSMLayer"));
}

static bool is_identifier(gb_bytes name)
{
    return name.size > 0 && gb_is_python_name(name) && !gb_text_has(name, ".");
}

/* `path` is a module without the "keras." or "keras.src." before it. The rest of Keras fetches, loads and
 * writes files. */
static bool is_model_part(gb_bytes path, gb_bytes name)
{
    gb_bytes part = gb_text_before(path, ".");
    if (is_among(part, WORDS("activations", "constraints", "initializers", "losses", "metrics", "ops",
                             "random", "regularizers")))
        return true;
    if (gb_bytes_is(part, "applications"))
        return is_among(name, WORDS("CustomScaleLayer", "LayerScale", "StochasticDepth"));
    return gb_is_class_name(name) &&
           (gb_bytes_is(path, "legacy.layers") ||
            gb_bytes_starts(path, GB_LITERAL("backend.torch.optimizers.")) ||
            is_among(part, WORDS("", "distillation", "dtype_policies", "engine", "layers", "mixed_precision",
                                 "models", "optimizers", "quantizers", "trainers")));
}

/* Keras saves its own functions under "builtins", and looks for them among its own first. */
static bool is_own_name(gb_bytes module, gb_bytes name)
{
    gb_bytes package = gb_text_before(module, ".");
    gb_bytes path = gb_text_after(module, ".");
    if (gb_bytes_starts(path, GB_LITERAL("src.")))
        path = gb_text_after(path, ".");
    if (gb_bytes_is(module, "builtins"))
        return !is_among(name, gb_builtin_names);
    if (!is_identifier(name))
        return false;
    if (is_among(package, WORDS("keras_hub", "keras_cv", "keras_nlp")))
        return gb_is_class_name(name) &&
               is_among(gb_text_before(path, "."),
                        WORDS("layers", "losses", "metrics", "models", "samplers", "tokenizers"));
    return is_among(package, WORDS("keras", "tf_keras")) && is_model_part(path, name);
}

static void check_import(const description *model, gb_value object, gb_bytes name)
{
    gb_bytes module = gb_value_bytes(gb_value_get(object, "module"));
    gb_bytes fallback = gb_value_bytes(gb_value_get(object, "registered_name"));
    bool has_fallback = is_identifier(fallback) && !gb_bytes_is(fallback, "function");
    if (is_code_class(name) || is_code_class(fallback))
        report(model, GB_NOTE_KERAS_LAMBDA, is_code_class(name) ? name : fallback);
    else if (module.size > 0 &&
             (!is_own_name(module, name) || (has_fallback && !is_own_name(module, fallback))))
        report(model, GB_NOTE_KERAS_MODULE, module);
}

/* The loader of HDF5 files calls what an object names, and "serialize" gives back any text. A map of words
 * has numbers for its values. */
static bool may_become_text(gb_value value)
{
    gb_value name = gb_value_get(value, "class_name");
    return gb_value_present(gb_value_get(value, "__passive_serialization__")) &&
           gb_value_kind(name) == GB_TEXT;
}

/* A lookup layer or a tokenizer takes text in place of a list for the path of a file, or for its URL. */
static void check_files(const description *model, gb_value config)
{
    static const char *const keys[] = {"vocabulary", "merges", "proto"};
    for (size_t i = 0; i < GB_COUNT(keys); i++) {
        gb_where where = model->where;
        gb_value value = gb_value_get(config, keys[i]);
        where.target = gb_value_bytes(value);
        if (where.target.size > 0 || may_become_text(value))
            gb_add_finding(model->parse, GB_EXTERNAL_REF_MODEL_FILE, &where, "as a layer's %s", keys[i]);
    }
}

/* One finding stands for all the code of a Lambda. But Keras builds the layers among its arguments, and those
 * may open files. */
static void check_value(const description *model, gb_value value, bool is_in_code)
{
    gb_value class_name = gb_value_get(value, "class_name");
    gb_value config = gb_value_get(value, "config");
    gb_value name = class_name;
    if (gb_value_is(class_name, "function"))
        name = config;
    else if (gb_value_is(class_name, "__typespec__"))
        name = gb_value_get(value, "spec_name");
    if (gb_value_present(class_name) && (model->is_keras || gb_value_present(config))) {
        if (!is_in_code)
            check_import(model, value, gb_value_bytes(name));
        is_in_code |= is_code_class(gb_value_bytes(name));
        check_files(model, config);
    }
    for (gb_iter items = gb_value_iter(value); items.left > 0;)
        check_value(model, gb_iter_next(&items), is_in_code);
}

/* Keras may still read it, as when h5py ends the text at a NUL, and open the files that it names. */
static void report_unread(const description *model)
{
    report(model, GB_NOTE_KERAS_LAMBDA, GB_LITERAL("a description that cannot be read"));
    model->parse->session->incomplete = true;
}

bool gb_keras_may_name_class(gb_bytes json)
{
    return gb_text_has(json, "class_name") || gb_text_has(json, "\\u");
}

void gb_keras_check(gb_parse *parse, gb_bytes json, const gb_where *where)
{
    GB_AUTO(gb_tape) tape = {0};
    gb_text_fault fault = {0};
    description model = {parse, *where, true};
    if (gb_json_read(parse, json, &(gb_json_options){.fault = &fault, .non_finite = true}, &tape))
        check_value(&model, gb_tape_root(&tape), false);
    else if (gb_keras_may_name_class(json))
        report_unread(&model);
}

/* A program that unpacks a file drops its suffix, whatever that is. */
bool gb_keras_is_description(gb_bytes name)
{
    return gb_name_has_suffix(gb_bytes_slice(name, 0, strlen(DESCRIPTION)), DESCRIPTION);
}

void gb_keras_check_document(gb_parse *parse, gb_value root, bool is_of_model)
{
    bool is_keras =
        gb_value_present(gb_value_get(root, "class_name")) && gb_value_present(gb_value_get(root, "config"));
    if (is_keras || is_of_model || gb_keras_is_description(parse->name))
        check_value(&(description){parse, .is_keras = is_keras}, root, false);
}
