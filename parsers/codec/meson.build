parser_sources += files(
  'bzip2.c',
  'codec.c',
  'compress.c',
  'decoder.c',
  'deflate64.c',
  'gzip.c',
  'lz4.c',
  'step.c',
  'trailer.c',
  'xz.c',
  'zstd.c',
  'zstd_reach.c',
)
