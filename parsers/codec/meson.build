parser_sources += files('codec.c')
