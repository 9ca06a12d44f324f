#include "parsers/document/model_config.h"

#include "parsers/core/path_rule.h"
#include "parsers/core/reference.h"
#include "parsers/document/keras.h"
#include "parsers/document/onnx_json.h"
#include "parsers/document/spelling.h"
#include "parsers/pickle/lightning.h"
#include "parsers/table/names.h"
#include "parsers/template/embedded.h"
#include "parsers/text/text.h"
#include "worker/base/suffix.h"

/* Checks one text of an entry, whose value may be a list or a map of them. */
typedef void text_check(gb_parse *parse, gb_bytes key, gb_bytes text);

/* ---- Code ---- */

/* "module.Class" or "owner/repository--module.Class". */
static void report_class(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    gb_add_finding(parse, GB_CODE_EXEC_CUSTOM_CODE, GB_AT(.object = key, .target = name),
                   "the code is in %s repository", gb_text_has(name, "--") ? "another" : "this");
}

static void report_import(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    gb_add_finding(parse, GB_CODE_EXEC_CUSTOM_CODE, GB_AT(.object = key, .target = name),
                   "a loader imports this name");
}

/* In place of "sdpa" or the like, transformers takes "owner/repository", and runs the kernel from there. */
static void check_kernel(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    if (gb_text_has(name, "/"))
        gb_add_finding(parse, GB_CODE_EXEC_CUSTOM_CODE, GB_AT(.object = key, .target = name),
                       "the code is in another repository");
}

static bool is_within(gb_bytes name, const char *package)
{
    gb_bytes rest = gb_bytes_slice(name, strlen(package), SIZE_MAX);
    return gb_bytes_starts(name, gb_bytes_of(package)) && (rest.size == 0 || rest.data[0] == '.');
}

static bool is_library(gb_bytes name)
{
    static const char *const libraries[] = {"transformers", "diffusers", "sentence_transformers", "torch.nn",
                                            "megatron.core"};
    for (size_t i = 0; i < GB_COUNT(libraries); i++) {
        if (is_within(name, libraries[i]))
            return !gb_text_has(name, ".__") && !gb_text_has(name, "/");
    }
    return false;
}

static void check_module(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    if (!is_library(name))
        report_import(parse, key, name);
}

/* A name with no dot is looked up in a table. One with dots is imported, and may be called. */
static void check_class(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    const uint8_t *dot = name.size > 0 ? memrchr(name.data, '.', name.size) : NULL;
    if (dot &&
        !(is_library(name) && gb_is_class_name(gb_bytes_slice(name, (size_t)(dot - name.data) + 1, 1))))
        report_import(parse, key, name);
}

/* LightningCLI, and loaders that copy it, import and call a name with dots. Others keep a file's path here.
 */
static void check_class_path(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    bool is_computed = gb_text_has(name, "${") && !gb_text_has(name, "/");
    if ((is_computed || gb_starts_with_package(gb_text_before(name, "${"))) && !gb_is_part_of_torch(name))
        report_import(parse, key, name);
}

/* A key with dots stands for a path of keys. */
static bool is_class_key(gb_bytes key)
{
    return gb_bytes_is(key, "class_path") || gb_bytes_is(key, "_class_path") ||
           gb_bytes_ends(key, GB_LITERAL(".class_path"));
}

static void check_script(gb_parse *parse, gb_bytes key, gb_bytes path)
{
    if (gb_name_has_suffix(path, ".py"))
        report_class(parse, key, path);
}

/* ---- Files ---- */

static void report_file(gb_parse *parse, const gb_code *code, gb_bytes key, gb_bytes path)
{
    gb_add_finding(parse, code, GB_AT(.object = key, .target = path), NULL);
}

static void check_path(gb_parse *parse, gb_bytes key, gb_bytes path)
{
    if (!gb_path_stays_inside(path))
        report_file(parse, GB_EXTERNAL_REF_MODEL_FILE, key, path);
}

/* Under another name, the file would not be checked as a configuration. */
static void check_config_path(gb_parse *parse, gb_bytes key, gb_bytes path)
{
    if (!gb_path_stays_inside(path) || !gb_name_has_suffix(path, ".json"))
        report_file(parse, GB_EXTERNAL_REF_MODEL_FILE, key, path);
}

/* Many sound repositories have these, with a path on the machine that saved them. */
static void note_stale_path(gb_parse *parse, gb_bytes key, gb_bytes path)
{
    if (!gb_path_stays_inside(path))
        report_file(parse, GB_NOTE_MODEL_FILE, key, path);
}

static void note_repository(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    if (name.size > 0)
        report_file(parse, GB_NOTE_MODEL_FILE, key, name);
}

/* A loader opens this as it stands, so even a relative path does not start from the model's folder. */
static void check_opened_path(gb_parse *parse, gb_bytes key, gb_bytes path)
{
    if (gb_path_stays_inside(path))
        note_repository(parse, key, path);
    else
        report_file(parse, GB_EXTERNAL_REF_MODEL_FILE, key, path);
}

/* In place of a network's name, timm takes "local-dir:FOLDER" or "hf-hub:REPOSITORY". */
static void check_network(gb_parse *parse, gb_bytes key, gb_bytes name)
{
    bool is_folder = gb_name_has_suffix(gb_text_before(name, ":"), "local-dir local_dir");
    bool is_repository = gb_name_has_suffix(gb_text_before(name, ":"), "hf-hub hf_hub");
    if (is_folder || is_repository)
        check_opened_path(parse, key, gb_text_after(name, ":"));
}

static void check_shards(gb_parse *parse, gb_value weights)
{
    GB_AUTO(gb_name_index) seen = {0};
    GB_EACH_ENTRY (tensor, shard, gb_value_kind(weights) == GB_MAP ? weights : (gb_value){0}) {
        /* An index that is scanned alone has nothing beside it, and is sound if its paths stay inside. */
        bool is_judged = parse->context.references || !gb_path_stays_inside(gb_value_bytes(shard));
        if (gb_value_kind(shard) == GB_TEXT && is_judged &&
            gb_name_index_add(&seen, gb_value_bytes(shard), 0))
            gb_add_reference(parse, GB_EXTERNAL_REF_SHARD,
                             GB_AT(.object = gb_value_bytes(tensor), .target = gb_value_bytes(shard)));
    }
}

/* Joined to a folder, a web address is only a path within it. */
static gb_bytes without_web_scheme(gb_bytes text)
{
    bool is_address =
        gb_bytes_starts(text, GB_LITERAL("https://")) || gb_bytes_starts(text, GB_LITERAL("http://"));
    return is_address ? gb_text_after(text, "://") : text;
}

/* If there is no weight_map, Accelerate takes the whole index for one. */
static void check_bare_index(gb_parse *parse, gb_value root)
{
    if (gb_value_kind(root) != GB_MAP || gb_value_present(gb_value_get(root, "weight_map")))
        return;
    GB_EACH_ENTRY (tensor, shard, root) {
        if (gb_value_kind(shard) == GB_TEXT &&
            !gb_path_stays_inside(without_web_scheme(gb_value_bytes(shard))))
            report_file(parse, GB_EXTERNAL_REF_SHARD, gb_value_bytes(tensor), gb_value_bytes(shard));
    }
}

/* ---- Which entry means what ---- */

#define TOKENIZER_FILES "tokenizer_config.json special_tokens_map.json"
#define VOICES_FILE "speaker_embeddings_path.json"

/* The first rule that fits an entry is the one that applies. */
static const struct {
    const char *keys;  /* how its key ends */
    const char *files; /* how its file's name ends; NULL for any file */
    text_check *check;
} rules[] = {
    {"auto_map", NULL, report_class},
    {"attn_implementation attn_implementation_internal", NULL, check_kernel},
    {"experts_implementation experts_implementation_internal", NULL, check_kernel},
    {"_target_", "config.json", report_import},
    {"parent_library megatron_core", NULL, check_module},
    {"activation_function activation_fn tokenizer_class", NULL, check_class},
    {"type", "modules.json", check_class},
    {"path", "modules.json", check_path},
    {"transformers_weights", NULL, check_path},
    {"configuration_files fast_tokenizer_files", NULL, check_config_path},
    {"tokenizer_file special_tokens_map_file", TOKENIZER_FILES, note_stale_path},
    {"_file init_inputs vocab merges", TOKENIZER_FILES, check_path},
    {"model_file", NULL, check_script},
    {"base_model_name_or_path tokenizer_name_or_path repo_path", "config.json", note_repository},
    {"init_state_dict_path index_path passages_path", "config.json", check_opened_path},
    {"architecture backbone", "config.json", check_network},
    {"font class_info_file", "processor_config.json", check_path},
    {"_prompt", VOICES_FILE, check_path},
    {"repo_or_path", VOICES_FILE, note_repository},
};

static void check_texts(gb_parse *parse, gb_bytes key, gb_value value, text_check *check)
{
    if (gb_value_kind(value) == GB_TEXT)
        check(parse, key, gb_value_bytes(value));
    GB_EACH_ITEM (item, gb_value_kind(value) == GB_LIST ? value : (gb_value){0})
        check_texts(parse, key, item, check);
    GB_EACH_ENTRY (entry, item, gb_value_kind(value) == GB_MAP ? value : (gb_value){0})
        check_texts(parse, key, item, check);
}

static void apply_rule(gb_parse *parse, gb_bytes key, gb_value value)
{
    for (size_t i = 0; i < GB_COUNT(rules); i++) {
        if (gb_name_has_suffix(key, rules[i].keys) &&
            (!rules[i].files || gb_name_has_suffix(parse->name, rules[i].files))) {
            check_texts(parse, key, value, rules[i].check);
            return;
        }
    }
}

/* timm makes its network with these arguments, some of which say where to find the weights. */
static void check_network_arguments(gb_parse *parse, gb_value arguments)
{
    static const char *const places[] = {"checkpoint_path", "cache_dir",       "file", "url",
                                         "hf_hub_id",       "hf_hub_filename", NULL};
    GB_EACH_ENTRY (key, value, gb_value_kind(arguments) == GB_MAP ? arguments : (gb_value){0}) {
        if (gb_word_index(places, gb_value_bytes(key)) >= 0)
            check_texts(parse, gb_value_bytes(key), value, check_opened_path);
        else if (gb_value_is(key, "pretrained_cfg_overlay"))
            check_network_arguments(parse, value);
    }
}

/* Bark looks for its voices from the root of the file system, unless it is given a folder. */
static void check_voices(gb_parse *parse, gb_value root)
{
    if (gb_value_size(root) > 0 && !gb_value_present(gb_value_get(root, "repo_or_path")))
        report_file(parse, GB_EXTERNAL_REF_MODEL_FILE, GB_LITERAL("repo_or_path"), GB_LITERAL("/"));
}

/* The configuration of a model with several parts holds that of each, under any name. A vocabulary has
 * numbers for its values, and is passed over quickly. */
static void check_entries(gb_parse *parse, gb_value config, bool is_root)
{
    GB_EACH_ITEM (item, gb_value_kind(config) == GB_LIST ? config : (gb_value){0})
        check_entries(parse, item, false);
    GB_EACH_ENTRY (key, value, gb_value_kind(config) == GB_MAP ? config : (gb_value){0}) {
        gb_bytes name = gb_value_bytes(key);
        if (gb_value_size(value) == 0 || gb_bytes_is(name, "weight_map"))
            continue;
        if (gb_bytes_is(name, "custom_pipelines")) {
            GB_EACH_ENTRY (task, pipeline, value)
                check_texts(parse, name, gb_value_get(pipeline, "impl"), report_class);
        } else if (gb_bytes_is(name, "types") && gb_value_present(gb_value_get(config, "structure"))) {
            check_texts(parse, name, value, check_class);
        } else if (gb_bytes_is(name, "chat_template") && !is_root) {
            if (!gb_template_check_strings(parse, value, name))
                return;
        } else if (is_class_key(name) && gb_name_has_suffix(parse->name, "config.json")) {
            check_class_path(parse, name, gb_value_bytes(value));
        } else if (gb_bytes_is(name, "model_args") && gb_value_kind(value) == GB_MAP) {
            check_network_arguments(parse, value);
        } else {
            apply_rule(parse, name, value);
        }
        check_entries(parse, value, false);
    }
}

/* Hydra can make a map of text, with a resolver such as oc.create. */
static void check_interpolation(gb_parse *parse, gb_bytes key, gb_bytes text)
{
    if (gb_text_has(gb_text_after(text, "${"), "_target_:"))
        report_import(parse, key, text);
}

static void check_targets(gb_parse *parse, gb_bytes key, gb_value value)
{
    if (gb_bytes_is(key, "_target_")) {
        check_texts(parse, key, value, report_import);
        return;
    }
    if (is_class_key(key))
        check_class_path(parse, key, gb_value_bytes(value));
    if (gb_value_kind(value) == GB_TEXT)
        check_interpolation(parse, key, gb_value_bytes(value));
    GB_EACH_ITEM (item, gb_value_kind(value) == GB_LIST ? value : (gb_value){0})
        check_targets(parse, key, item);
    GB_EACH_ENTRY (entry, item, gb_value_kind(value) == GB_MAP ? value : (gb_value){0})
        check_targets(parse, gb_value_bytes(entry), item);
}

void gb_model_config_check_yaml(gb_parse *parse, gb_value root)
{
    if (gb_rejects_custom_code(parse))
        check_targets(parse, GB_LITERAL(""), root);
}

/* A value may be a configuration, written out as Python, JSON or YAML. */
void gb_model_config_check_metadata(gb_parse *parse, gb_value metadata)
{
    GB_EACH_ENTRY (key, value, gb_rejects_custom_code(parse) ? metadata : (gb_value){0}) {
        if (gb_value_is(key, "_target_") || gb_spells_word(gb_value_bytes(value), "_target_"))
            report_import(parse, gb_value_bytes(key), gb_value_bytes(value));
    }
}

/* diffusers looks among its own pipelines for a part's library, and imports it if it is not there. */
static bool is_pipeline_library(gb_bytes name)
{
    static const char *const names[] = {"diffusers",
                                        "transformers",
                                        "alt_diffusion",
                                        "audioldm2",
                                        "blip_diffusion",
                                        "deepfloyd_if",
                                        "flux",
                                        "kandinsky",
                                        "kolors",
                                        "latent_diffusion",
                                        "ltx",
                                        "paint_by_example",
                                        "shap_e",
                                        "spectrogram_diffusion",
                                        "stable_audio",
                                        "stable_diffusion",
                                        "stable_diffusion_safe",
                                        "unclip",
                                        "unidiffuser",
                                        "versatile_diffusion",
                                        "vq_diffusion",
                                        "wuerstchen",
                                        NULL};
    return gb_word_index(names, name) >= 0;
}

/* A part of a modular pipeline has a third item, with a class of its own and the place to load it from. */
static void check_modular_part(gb_parse *parse, gb_bytes key, gb_value details)
{
    gb_value hint = gb_value_get(details, "type_hint");
    gb_bytes module = gb_value_bytes(gb_value_item(hint, 0));
    /* Python unpacks a map or a text into a module and a class too. */
    bool is_odd = gb_value_kind(hint) != GB_LIST && gb_value_size(hint) > 0;
    if (is_odd || (module.size > 0 && !is_pipeline_library(module)))
        report_import(parse, key, module);
    check_texts(parse, key, gb_value_get(details, "repo"), note_repository);
    check_texts(parse, key, gb_value_get(details, "pretrained_model_name_or_path"), note_repository);
    check_texts(parse, key, gb_value_get(details, "subfolder"), check_path);
}

/* Each part of a pipeline, and a pipeline whose code comes with it, is a list of a module and a class. */
static void check_pipeline(gb_parse *parse, gb_value index)
{
    GB_EACH_ENTRY (key, part, gb_value_kind(index) == GB_MAP ? index : (gb_value){0}) {
        gb_bytes module = gb_value_bytes(gb_value_item(part, 0));
        if (gb_value_kind(part) == GB_LIST)
            check_modular_part(parse, gb_value_bytes(key), gb_value_item(part, 2));
        if (gb_value_kind(part) != GB_LIST || module.size == 0 || gb_value_is(key, "_ignore_files"))
            continue;
        if (gb_value_is(key, "_class_name") || !is_pipeline_library(module))
            report_import(parse, gb_value_bytes(key), module);
        check_path(parse, gb_value_bytes(key), gb_value_bytes(key));
    }
}

static bool is_in_keras_archive(const gb_parse *parse)
{
    return parse->parent && gb_name_has_suffix(parse->parent->name, ".keras");
}

static bool is_index_of_weights(const gb_parse *parse)
{
    return gb_name_has_suffix(parse->name, ".bin.index.json .safetensors.index.json");
}

bool gb_model_config_is_whole(const gb_parse *parse)
{
    return gb_rejects_custom_code(parse) || is_in_keras_archive(parse) || is_index_of_weights(parse);
}

bool gb_model_config_may_be_list(const gb_parse *parse)
{
    return parse->action == GB_TASK_SCAN && gb_model_config_is_whole(parse) &&
           gb_name_has_suffix(parse->name, "config.json modules.json");
}

static bool only_first_ends(gb_bytes first, gb_bytes second, const char *endings)
{
    return gb_name_has_suffix(first, endings) && !gb_name_has_suffix(second, endings);
}

bool gb_model_config_asks_more(const gb_parse *parse, gb_bytes name, gb_bytes other)
{
    static const char *const endings[] = {"config.json", "modules.json",  "model_index.json",
                                          ".index.json", TOKENIZER_FILES, VOICES_FILE};
    for (size_t i = 0; gb_rejects_custom_code(parse) && i < GB_COUNT(endings); i++) {
        if (only_first_ends(name, other, endings[i]))
            return true;
    }
    return gb_text_has(name, ".index.") && !gb_text_has(other, ".index.");
}

bool gb_model_config_needs(gb_bytes key)
{
    static const char *const keys[] = {"class_name",      "module",     "config",
                                       "registered_name", "weight_map", NULL};
    return gb_word_index(keys, key) >= 0 || gb_bytes_ends(key, GB_LITERAL("_config"));
}

bool gb_model_config_check(gb_parse *parse, gb_value root)
{
    bool rejects = gb_rejects_custom_code(parse);
    gb_keras_check_document(parse, root, gb_model_config_is_whole(parse));
    gb_onnx_json_check(parse, root);
    if (rejects)
        check_entries(parse, root, true);
    if (rejects && gb_name_has_suffix(parse->name, "model_index.json"))
        check_pipeline(parse, root);
    if (rejects && gb_name_has_suffix(parse->name, VOICES_FILE))
        check_voices(parse, root);
    if (is_index_of_weights(parse) || (rejects && gb_name_has_suffix(parse->name, ".index.json")))
        check_bare_index(parse, root);
    if (rejects || gb_text_has(parse->name, ".index."))
        check_shards(parse, gb_value_get(root, "weight_map"));
    return !parse->failed;
}
