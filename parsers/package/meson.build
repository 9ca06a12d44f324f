parser_sources += files()
