parser_sources += files(
  'family.c',
  'library.c',
  'tar.c',
  'tar_content.c',
  'tar_header.c',
  'witness.c',
  'zip.c',
  'zip_content.c',
  'zip_layout.c',
  'zip_ppmd.c',
  'zip_records.c',
)
