unit_tests += ['columnar/batching', 'columnar/packing', 'columnar/thrift']
