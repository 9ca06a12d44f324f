parser_sources += files('builder.c', 'family.c')
