cmocka = dependency('cmocka')

# Each folder adds the paths of its tests, without ".c", to this list.
unit_tests = []
foreach folder : ['core', 'archive', 'table', 'columnar', 'array', 'document', 'template']
  subdir(folder)
endforeach

foreach path : unit_tests
  program = executable(
    path.underscorify(),
    path + '.c',
    include_directories: includes,
    c_args: '-DGB_CORPUS="@0@"'.format(meson.project_source_root() / 'corpus'),
    link_with: [parsers, wire],
    dependencies: [cmocka] + parser_shared,
  )
  test(path, program, timeout: 300)
endforeach
