parser_sources += files(
  'config.c',
  'family.c',
  'glob.c',
  'listing.c',
  'media.c',
  'plan.c',
  'shard.c',
  'splits.c',
  'steps.c',
  'webdataset.c',
  'zipped.c',
)
