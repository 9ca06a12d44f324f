unit_tests += ['document/encoding', 'document/readers']
