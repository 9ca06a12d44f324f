parser_sources += files(
  'builder.c',
  'cast.c',
  'cell_paths.c',
  'family.c',
  'figures.c',
  'merge.c',
  'names.c',
  'preview.c',
  'shape.c',
  'stats.c',
  'table.c',
)
