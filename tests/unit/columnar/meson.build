unit_tests += ['columnar/packing', 'columnar/thrift']
