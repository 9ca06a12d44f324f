parser_sources += files('embedded.c', 'family.c')
