parser_sources += files('family.c')
