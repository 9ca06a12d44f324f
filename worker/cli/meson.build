cli_sources = files(
  'arguments.c',
  'data.c',
  'help.c',
  'info.c',
  'main.c',
  'scan.c',
  'session.c',
  'sink.c',
  'terminal.c',
  'view.c',
  'view_result.c',
  'view_table.c',
)
