tool_sources = files(
  'commands/check.c',
  'commands/compare.c',
  'commands/drift.c',
  'commands/levers.c',
  'commands/equilibria.c',
  'commands/export.c',
  'commands/import.c',
  'commands/map.c',
  'commands/margins.c',
  'commands/notebook.c',
  'commands/report.c',
  'commands/serve.c',
  'commands/simulate.c',
  'commands/sweep.c',
  'commands/timestep.c',
  'commands/tune.c',
  'dispatch.c',
  'document.c',
  'flags.c',
  'folders.c',
  'input.c',
  'main.c',
  'memory.c',
  'notebook_text.c',
  'output.c',
  'page/files.c',
  'page/jobs.c',
  'rigs.c',
  'show.c',
)

tool_sources += custom_target(output: 'gallery.c', depfile: 'gallery.d',
  command: [find_program('page/gallery.py'), '@OUTPUT@', '@DEPFILE@'])

host = executable('poise-host', 'host.c', platform_sources, include_directories: private_includes,
  dependencies: [platform_libraries, dependency('threads'), cc.find_library('m')], install: true)

poise = executable('poise', tool_sources, command_resources,
  dependencies: [poise_static_dep, cc.find_library('m')], link_language: 'c',
  link_args: command_link_args, install: true)
