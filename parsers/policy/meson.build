parser_sources += files('policy.c')
