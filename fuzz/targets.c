/* The harnesses. A parser's is a list of requests, of which the first is a scan; each input runs one of them.
 * A * stands for the members or arrays that the scan finds. meson.build lists the names again. */
#include "fuzz/target.h"

#define REQUESTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PARSER(name, ...)                           \
    {                                               \
        name, gb_fuzz_parser, REQUESTS(__VA_ARGS__) \
    }

#define ARCHIVE(format)                                                              \
    PARSER(format, "scan --format " format " --shallow", "extract --format " format, \
           "read --format " format " --to raw --member *")

#define TABLE(format, ...)                                                                          \
    PARSER(format, "scan --format " format, "scan --format " format " --quick",                     \
           "read --format " format " --to arrow", "read --format " format " --to jsonl --rows 1:3", \
           "read --format " format " --to arrow --columns name,id", __VA_ARGS__)

#define ARRAYS(format, ...) \
    PARSER(format, "scan --format " format, "read --format " format " --to npy --object *", __VA_ARGS__)

const gb_fuzz_target gb_fuzz_targets[] = {
    {"values", gb_fuzz_values,
     REQUESTS("scan", "read --to json", "read --to npy", "read --to raw", "read", "render")},
    {"batches", gb_fuzz_batches, REQUESTS("read --to arrow", "read --to jsonl")},
    {"extraction", gb_fuzz_extraction, REQUESTS("extract")},

    PARSER("detect", "scan", "scan --name a.json", "scan --name a.csv.gz", "scan --name README.md",
           "scan --name a.yaml", "scan --name a.txt", "scan --name a.jinja",
           "scan --name tokenizer_config.json", "extract", "read --to arrow", "read --to raw --member *"),

    ARCHIVE("tar"),
    ARCHIVE("zip"),
    ARCHIVE("7z"),
    ARCHIVE("cpio"),
    ARCHIVE("ar"),
    ARCHIVE("rar"),
    ARCHIVE("cab"),
    ARCHIVE("iso"),
    ARCHIVE("rpm"),
    PARSER("package", "scan", "scan --ecosystem wheel", "scan --ecosystem sdist", "scan --ecosystem npm",
           "scan --ecosystem crate", "scan --ecosystem gem", "scan --ecosystem jar", "scan --ecosystem nupkg",
           "scan --ecosystem go", "scan --ecosystem conda", "scan --ecosystem deb", "scan --ecosystem rpm"),

    TABLE("csv", "read --format csv --to arrow --header none --quote backslash --ragged pad",
          "read --format csv --to arrow --decimal comma --dates day-first --spaces trim --skip-lines 1",
          "scan --name a.tsv --quick",
          "scan --format csv --nulls -1,x --empty-rows keep --ragged skip --quote single",
          "scan --format csv --delimiter ; --dates month-first --encoding shift_jis"),
    TABLE("jsonl", "read --name a.json --to arrow", "read --name a.json --to arrow --field data",
          "scan --name a.jsonl", "scan --name a.json --field data --columns id"),
    TABLE("text", "read --format text --to arrow --encoding utf-16le"),
    TABLE("parquet", "read --format parquet --to jsonl", "scan --format parquet --memory 2000"),
    TABLE("arrow", "read --format arrow --to jsonl", "scan --format arrow --memory 2000", "scan"),

    ARRAYS("hdf5", "read --format hdf5 --to arrow", "read --format hdf5 --to jsonl --object *"),
    ARRAYS("npy", "read --format npy --to raw"),
    ARRAYS("npz", "read --format npz --to raw"),
    ARRAYS("safetensors", "read --format safetensors --to raw --object *"),

    PARSER("json", "scan --format json", "read --format json --to json", "read --name a.json --to json"),
    PARSER("yaml", "scan --format yaml", "read --format yaml --to json"),
    PARSER("xml", "scan --format xml"),
    PARSER("card", "scan --format card", "read --format card --to json"),
    PARSER("pickle", "scan --name a.pkl", "scan --format pickle"),

    {"planner", gb_fuzz_planner,
     (const char *const[]){"scan --format upload.card", "scan --format upload.plan", NULL}},
    PARSER("shard", "read --reader webdataset --to arrow", "read --reader zip --to arrow",
           "read --reader metadata --name metadata.jsonl --to arrow", "scan --reader table --name a.json",
           "scan --format upload.inspect --name metadata.csv", "scan --format upload.inspect --name a.py"),

    PARSER("policy", "scan --format policy"),
    PARSER("jinja", "scan --format jinja", "render --format jinja --dialect jinja",
           "render --format jinja --dialect chat"),
    {0},
};
