unit_tests += ['table/vector']
