# Needs clang, and the library built with coverage: see `run`.
# The notebook reader is part of the command, whose own main() must give way to libFuzzer's.
command_parts = static_library('command_parts', tool_sources,
  include_directories: include_directories('../../tools'),
  c_args: ['-Dmain=command_main', '-Wno-missing-prototypes'],
  dependencies: poise_static_dep)

foreach name : ['bones', 'model', 'notebook', 'params']
  executable('fuzz_' + name, name + '.c',
    include_directories: include_directories('../../tools'),
    dependencies: poise_static_dep,
    link_with: command_parts,
    link_language: 'c',
    link_args: '-fsanitize=fuzzer')
endforeach
