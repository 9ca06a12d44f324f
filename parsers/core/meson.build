parser_sources += files('finding.c', 'format.c', 'memory.c', 'open.c', 'parse.c', 'path_rule.c', 'source.c')
