parser_sources += files(
  'card.c',
  'encoding.c',
  'family.c',
  'fault.c',
  'formats.c',
  'json.c',
  'json_string.c',
  'keys.c',
  'number.c',
  'pickle.c',
  'reference_spec.c',
  'xml.c',
  'xml_encoding.c',
  'xml_tree.c',
  'yaml.c',
  'yaml_schema.c',
)
parser_sources += custom_target(
  'charsets',
  input: 'charsets.py',
  output: 'charsets.c',
  command: [import('python').find_installation(), '@INPUT@', '@OUTPUT@'],
)
