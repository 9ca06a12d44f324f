parser_sources += files('decoders.c', 'known.c', 'names.c', 'open.c', 'other_names.c', 'readings.c', 'registry.c', 'unread_readings.c')
