project(
  'glovebox',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGB_VERSION="@0@"'.format(meson.project_version()),
  '-ffunction-sections',
  '-fdata-sections',
  '-fvisibility=hidden',
  '-fstack-protector-strong',
  '-fstack-clash-protection',
  '-Wshadow',
  '-Wvla',
  '-Wformat=2',
  '-Wno-format-truncation',
  '-Wno-missing-field-initializers',
  '-Wno-unknown-warning-option',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  language: 'c',
)
add_project_link_arguments('-Wl,-z,relro,-z,now', '-Wl,--gc-sections', language: 'c')

includes = include_directories('.', 'worker/include')
libm = cc.find_library('m')

subdir('worker/wire')
subdir('parsers')
subdir('tests')
if get_option('tests')
  subdir('fuzz')
endif
