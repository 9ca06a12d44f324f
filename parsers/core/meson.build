parser_sources += files('finding.c', 'format.c', 'memory.c', 'open.c', 'parse.c', 'source.c')
