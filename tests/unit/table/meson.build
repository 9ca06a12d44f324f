unit_tests += ['table/text', 'table/vector']
