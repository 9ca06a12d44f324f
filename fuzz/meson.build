# With no engine, the program replays the files that it is given.
engine = get_option('fuzz_engine').split()
fuzzer = executable(
  'fuzzer',
  files('entry.c', 'heap.c', 'parser.c', 'request.c', 'targets.c') + (engine == [] ? files('replay.c') : []),
  include_directories: includes,
  link_with: [parsers, wire],
  dependencies: parser_shared,
  link_args: engine + ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'],
)
if engine != []
  subdir_done()
endif

foreach target : [
  'detect',
  'tar', 'zip', '7z', 'cpio', 'ar', 'rar', 'cab', 'iso', 'rpm', 'package',
  'csv', 'jsonl', 'text', 'parquet', 'arrow',
  'hdf5', 'npy', 'npz', 'safetensors',
  'json', 'yaml', 'xml', 'card', 'pickle',
  'jinja',
]
  test(
    'replay/' + target,
    find_program('replay.sh'),
    args: [fuzzer, target],
    suite: 'replay',
    timeout: 300,
  )
endforeach
