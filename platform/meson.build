windows = host_machine.system() == 'windows'
platform_sources = []
foreach name : ['child.c', 'files.c', 'network.c', 'process.c', 'text.c'] + (windows ? ['libc.c'] : [])
  platform_sources += files((windows ? 'windows' : 'posix') / name)
endforeach
platform_includes = include_directories('.')
platform_libraries = windows ? [cc.find_library('ws2_32'), cc.find_library('bcrypt')] : [dependency('dl')]
command_resources = []
command_link_args = cc.get_supported_link_arguments('-static-libgcc')

if windows
  # GCC checks formats against Microsoft's printf, though MinGW's own is the one in use.
  add_project_arguments('-include', meson.current_source_dir() / 'windows/libc.h', '-Wno-format',
    '-D_POSIX_C_SOURCE=200809L', '-DPOISE_API=__declspec(dllexport)', language: 'c')
  command_resources = import('windows').compile_resources('windows/poise.rc',
    depend_files: 'windows/poise.manifest', include_directories: include_directories('windows'))
  # The stated limits of depth assume the stack that Linux gives.
  command_link_args += '-Wl,--stack,16777216'
endif
