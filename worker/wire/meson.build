wire_sources = files(
  'buffer.c',
  'cell.c',
  'codes.c',
  'column.c',
  'column_check.c',
  'control.c',
  'digits.c',
  'field.c',
  'limits.c',
  'options.c',
  'policy_rule.c',
  'region.c',
  'rule.c',
  'tape.c',
  'task.c',
  'utf8.c',
  'value.c',
  'value_check.c',
)
foreach family : ['archive', 'package', 'table', 'columnar', 'array', 'document', 'template', 'upload']
  wire_sources += files('families' / family + '.c')
endforeach

wire = static_library('wire', wire_sources, include_directories: includes, dependencies: libm, pic: true)
