unit_tests += ['array/floats', 'array/slab']
