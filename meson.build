project('poise', 'c',
  version: '0.3.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'default_library=both'])

cc = meson.get_compiler('c')
fs = import('fs')

# A fused multiply-add would make the scalar and vector paths, and exported code, disagree.
# Pairing scalars, such as an interval's ends, into vectors stalls on every store that they are read from.
# The string instructions that GCC clears and copies with are slow to start, on a row of lanes or a struct.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math',
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla',
    '-fno-tree-slp-vectorize', '-mstringop-strategy=libcall', '-Wno-missing-field-initializers', '-Wno-missing-braces', '-Wno-pass-failed'),
  language: 'c')

subdir('platform')
subdir('lib')
subdir('engines')
subdir('tools')
alias_target('command', poise, host, engines)
subdir('packaging')
subdir('tests')
if get_option('fuzz')
  subdir('tests/fuzz')
endif

install_subdir('models', install_dir: get_option('datadir') / 'poise')
install_subdir('adapters', install_dir: get_option('datadir') / 'poise')
install_subdir('notebooks', install_dir: get_option('datadir') / 'poise')
