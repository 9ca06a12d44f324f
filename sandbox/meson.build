# These replace malloc and other parts of libc, so they are compiled into a worker and nothing else.
sandbox_sources = files('arena.c', 'confine.c', 'fortify.c', 'libc.c', 'malloc.c', 'seal.c')
probe_source = files('probe.c')
libseccomp = dependency('libseccomp', static: get_option('static_parsers'))
