if not get_option('tests')
  subdir_done()
endif

subdir('bench')
subdir('containment')
subdir('unit')
