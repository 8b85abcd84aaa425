tool_sources = files(
  'commands/check.c',
  'commands/equilibria.c',
  'commands/map.c',
  'commands/margins.c',
  'commands/simulate.c',
  'commands/sweep.c',
  'commands/timestep.c',
  'dispatch.c',
  'flags.c',
  'input.c',
  'main.c',
  'memory.c',
  'output.c',
  'show.c',
)

poise = executable('poise', tool_sources, dependencies: [poise_static_dep, cc.find_library('m')], install: true)
