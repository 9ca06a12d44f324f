guest = static_library(
  'guest',
  files('channel.c', 'worker.c', 'zygote.c') + sandbox_sources,
  c_args: ['-fno-builtin', '-U_FORTIFY_SOURCE'],
  include_directories: includes,
  dependencies: libseccomp.partial_dependency(compile_args: true, includes: true),
)
sealed = declare_dependency(link_whole: guest, link_with: [parsers, wire], dependencies: libseccomp)

worker_sources = files('main.c')
worker_libraries = parser_shared
if get_option('static_parsers')
  worker_sources += files('no_icu.c')
  worker_libraries = parser_static
endif
