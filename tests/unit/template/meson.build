unit_tests += ['template/values']
