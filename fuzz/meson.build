# With no engine, the program replays the files that it is given.
engine = get_option('fuzz_engine').split()
fuzz_sources = files(
  'decoders/batches.c',
  'decoders/extraction.c',
  'decoders/face.c',
  'decoders/liar.c',
  'decoders/values.c',
  'entry.c',
  'fence.c',
  'heap.c',
  'listener.c',
  'parser.c',
  'request.c',
  'targets.c',
  'upload.c',
)
wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'openat64', 'mkdirat', 'unlinkat', 'linkat', 'symlinkat']
  wrapped += '-Wl,--wrap=' + name
endforeach

fuzzer = executable(
  'fuzzer',
  fuzz_sources + (engine == [] ? files('replay.c') : []),
  include_directories: includes,
  link_with: [host, parsers, wire],
  dependencies: parser_shared + host_dependencies,
  link_args: engine + wrapped,
)
if engine != []
  subdir_done()
endif

foreach target : [
  'values', 'batches', 'extraction',
  'detect',
  'tar', 'zip', '7z', 'cpio', 'ar', 'rar', 'cab', 'iso', 'rpm', 'package',
  'csv', 'jsonl', 'text', 'parquet', 'arrow',
  'hdf5', 'npy', 'npz', 'safetensors',
  'json', 'yaml', 'xml', 'card', 'pickle', 'planner', 'shard',
  'policy', 'jinja',
]
  test(
    'replay/' + target,
    find_program('replay.sh'),
    args: [fuzzer, target],
    suite: 'replay',
    timeout: 300,
  )
endforeach
