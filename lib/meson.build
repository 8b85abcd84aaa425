sources = files(
  'analysis/breaks/breaks.c',
  'analysis/breaks/journey.c',
  'analysis/breaks/safe.c',
  'analysis/chance/bounds.c',
  'analysis/chance/endings.c',
  'analysis/chance/far.c',
  'analysis/chance/reach.c',
  'analysis/chance/runs.c',
  'analysis/chance/spread.c',
  'analysis/check/books.c',
  'analysis/check/check.c',
  'analysis/check/ledger.c',
  'analysis/check/ranges.c',
  'analysis/check/remedies.c',
  'analysis/check/rhythm.c',
  'analysis/check/rivals.c',
  'analysis/check/scout.c',
  'analysis/check/walk.c',
  'analysis/check/warnings.c',
  'analysis/compare.c',
  'analysis/drift.c',
  'analysis/equilibria.c',
  'analysis/exact/absorb.c',
  'analysis/exact/chain.c',
  'analysis/exact/outcomes.c',
  'analysis/exact/statistic.c',
  'analysis/exact/tracker.c',
  'analysis/farm/exploits.c',
  'analysis/farm/farm.c',
  'analysis/farm/mixes.c',
  'analysis/farm/sequences.c',
  'analysis/fate/ahead.c',
  'analysis/fate/contract.c',
  'analysis/fate/escape.c',
  'analysis/fate/fate.c',
  'analysis/fate/leap.c',
  'analysis/fate/linear.c',
  'analysis/fate/nudge.c',
  'analysis/fate/return.c',
  'analysis/fate/settle.c',
  'analysis/fate/springs.c',
  'analysis/fate/wander.c',
  'analysis/fit/fit.c',
  'analysis/fit/observations.c',
  'analysis/judge/judge.c',
  'analysis/judge/odds.c',
  'analysis/judge/run.c',
  'analysis/judge/runs.c',
  'analysis/judge/uneven.c',
  'analysis/judge/view.c',
  'analysis/judge/words.c',
  'analysis/lanes/certificate.c',
  'analysis/lanes/kernels.c',
  'analysis/lanes/lanes.c',
  'analysis/levers.c',
  'analysis/map/follow.c',
  'analysis/map/map.c',
  'analysis/measure/formula.c',
  'analysis/measure/growth.c',
  'analysis/measure/measure.c',
  'analysis/measure/reading.c',
  'analysis/measure/ruling.c',
  'analysis/measure/trace.c',
  'analysis/plane/edge.c',
  'analysis/plane/plane.c',
  'analysis/plane/zones.c',
  'analysis/proof/box.c',
  'analysis/proof/course.c',
  'analysis/proof/events.c',
  'analysis/proof/flow.c',
  'analysis/proof/frames.c',
  'analysis/proof/prove.c',
  'analysis/proof/series.c',
  'analysis/proof/trap.c',
  'analysis/proof/tube.c',
  'analysis/range/divide.c',
  'analysis/range/hunt.c',
  'analysis/range/scale.c',
  'analysis/range/survey.c',
  'analysis/request.c',
  'analysis/rest/cases.c',
  'analysis/rest/combine.c',
  'analysis/rest/delayed.c',
  'analysis/rest/large.c',
  'analysis/rest/linearise.c',
  'analysis/rest/prove.c',
  'analysis/rest/search.c',
  'analysis/rest/solve.c',
  'analysis/rest/stability.c',
  'analysis/rest/swing.c',
  'analysis/rig/check.c',
  'analysis/rig/drop.c',
  'analysis/rig/feel.c',
  'analysis/rig/ideal.c',
  'analysis/rig/judge.c',
  'analysis/rig/knobs.c',
  'analysis/rig/limits.c',
  'analysis/rig/nudge.c',
  'analysis/rig/play.c',
  'analysis/rig/poses.c',
  'analysis/rig/predict.c',
  'analysis/rig/ranges.c',
  'analysis/rig/remedies.c',
  'analysis/rig/ring.c',
  'analysis/rig/search.c',
  'analysis/rig/setup.c',
  'analysis/simulate.c',
  'analysis/step/along.c',
  'analysis/step/delayed.c',
  'analysis/step/energy.c',
  'analysis/step/frame_rates.c',
  'analysis/step/large.c',
  'analysis/step/limit.c',
  'analysis/step/linear_limit.c',
  'analysis/step/methods.c',
  'analysis/step/reference.c',
  'analysis/step/shipped.c',
  'analysis/step/uneven.c',
  'analysis/step/verdict.c',
  'analysis/step/window.c',
  'analysis/stepper.c',
  'analysis/sweep/behaviour.c',
  'analysis/sweep/branches.c',
  'analysis/sweep/curve.c',
  'analysis/sweep/cycle.c',
  'analysis/sweep/cycles.c',
  'analysis/sweep/family.c',
  'analysis/sweep/legs.c',
  'analysis/sweep/lookout.c',
  'analysis/sweep/margins.c',
  'analysis/sweep/orbits.c',
  'analysis/sweep/regions.c',
  'analysis/sweep/sweep.c',
  'analysis/sweep/tracer.c',
  'analysis/sweep/whole.c',
  'analysis/timestep.c',
  'analysis/trial/angles.c',
  'analysis/trial/causes.c',
  'analysis/trial/stage.c',
  'analysis/trial/start.c',
  'analysis/trial/trials.c',
  'analysis/trial/watch.c',
  'analysis/tune.c',
  'analysis/vary.c',
  'base/big.c',
  'base/child.c',
  'base/csv.c',
  'base/dates.c',
  'base/disk.c',
  'base/files.c',
  'base/job.c',
  'base/library.c',
  'base/names.c',
  'base/numerals.c',
  'base/parallel.c',
  'base/progress.c',
  'base/table.c',
  'base/text.c',
  'base/unicode.c',
  'base/xml.c',
  'base/yaml.c',
  'engine/engines.c',
  'engine/joints.c',
  'engine/order.c',
  'engine/rows.c',
  'engine/step.c',
  'engine/worker.c',
  'engine/world.c',
  'export/big.c',
  'export/draws.c',
  'export/export.c',
  'export/expression.c',
  'export/javascript.c',
  'export/lines.c',
  'export/names.c',
  'export/routines.c',
  'export/source.c',
  'export/support.c',
  'export/types.c',
  'expr/batch.c',
  'expr/derive.c',
  'expr/draws.c',
  'expr/expect.c',
  'expr/form.c',
  'expr/graph.c',
  'expr/interval.c',
  'expr/kernel.c',
  'expr/narrow.c',
  'expr/tape.c',
  'expr/types.c',
  'expr/word.c',
  'frame/big.c',
  'frame/builder.c',
  'frame/compile.c',
  'frame/exact.c',
  'frame/implicit.c',
  'frame/lanes.c',
  'frame/lower.c',
  'frame/machine.c',
  'frame/needs.c',
  'frame/stages.c',
  'frame/tasks.c',
  'frame/whole.c',
  'integrate/accurate.c',
  'integrate/coast.c',
  'integrate/crossings.c',
  'integrate/ensemble.c',
  'integrate/flight.c',
  'integrate/frames.c',
  'integrate/history.c',
  'integrate/lagging.c',
  'integrate/mix.c',
  'integrate/past.c',
  'integrate/period.c',
  'integrate/run.c',
  'integrate/sides.c',
  'integrate/step_matrix.c',
  'integrate/strobe.c',
  'integrate/strobe_system.c',
  'integrate/zeno.c',
  'lang/actions.c',
  'lang/block.c',
  'lang/builtins.c',
  'lang/cells.c',
  'lang/chance.c',
  'lang/columns.c',
  'lang/compile.c',
  'lang/curves.c',
  'lang/flows.c',
  'lang/formulas.c',
  'lang/index.c',
  'lang/lags.c',
  'lang/lexer.c',
  'lang/load.c',
  'lang/lower.c',
  'lang/params.c',
  'lang/params_json.c',
  'lang/params_table.c',
  'lang/parse_expression.c',
  'lang/parse_statement.c',
  'lang/program.c',
  'lang/randomly.c',
  'lang/review.c',
  'lang/sets.c',
  'lang/settings.c',
  'lang/sheets.c',
  'lang/symbols.c',
  'lang/types.c',
  'lang/workbooks.c',
  'live/sliders.c',
  'model/calendar.c',
  'model/callbacks.c',
  'model/conserved.c',
  'model/delays.c',
  'model/evaluate.c',
  'model/kind.c',
  'model/landmarks.c',
  'model/mapping.c',
  'model/model.c',
  'model/regime.c',
  'model/schedule.c',
  'model/switches.c',
  'model/system.c',
  'numeric/alike.c',
  'numeric/bracket.c',
  'numeric/delay_roots.c',
  'numeric/glpk.c',
  'numeric/gsl.c',
  'numeric/lapack.c',
  'numeric/linear.c',
  'numeric/lyapunov.c',
  'numeric/modes.c',
  'numeric/nearest.c',
  'numeric/newton.c',
  'numeric/product.c',
  'numeric/rosenbrock.c',
  'numeric/spectrum.c',
  'numeric/square.c',
  'report/breaks.c',
  'report/calendar.c',
  'report/charts.c',
  'report/data.c',
  'report/document.c',
  'report/exploits.c',
  'report/gnuplot.c',
  'report/ledger.c',
  'report/limit_table.c',
  'report/loop.c',
  'report/page.c',
  'report/play.c',
  'report/plots/areas.c',
  'report/plots/diagrams.c',
  'report/plots/fans.c',
  'report/plots/limits.c',
  'report/plots/plane.c',
  'report/plots/plot.c',
  'report/plots/portrait.c',
  'report/plots/recipe.c',
  'report/plots/runs.c',
  'report/plots/skeleton.c',
  'report/plots/stocks.c',
  'report/results/check.c',
  'report/results/checks.c',
  'report/results/compare.c',
  'report/results/drift.c',
  'report/results/equilibria.c',
  'report/results/fit.c',
  'report/results/levers.c',
  'report/results/map.c',
  'report/results/margins.c',
  'report/results/plane.c',
  'report/results/rig.c',
  'report/results/simulation.c',
  'report/results/spread.c',
  'report/results/sweep.c',
  'report/results/timestep.c',
  'report/results/tune.c',
  'report/runs.c',
  'report/survey.c',
  'report/trials.c',
  'report/view.c',
  'report/words.c',
  'rig/assembly.c',
  'rig/body.c',
  'rig/bones.c',
  'rig/copy.c',
  'rig/godot.c',
  'rig/linear.c',
  'rig/load.c',
  'rig/prefab.c',
  'rig/shapes.c',
  'rig/tree.c',
  'rig/tscn.c',
  'rig/unity.c',
  'rig/urdf.c',
  'sheet/addresses.c',
  'sheet/blocks.c',
  'sheet/evaluate.c',
  'sheet/logic.c',
  'sheet/lookups.c',
  'sheet/maths.c',
  'sheet/names.c',
  'sheet/ods.c',
  'sheet/package.c',
  'sheet/parse.c',
  'sheet/print.c',
  'sheet/rows.c',
  'sheet/rules.c',
  'sheet/spreadsheet.c',
  'sheet/tables.c',
  'sheet/totals.c',
  'sheet/tracks.c',
  'sheet/translate.c',
  'sheet/value.c',
  'sheet/workbook.c',
  'sheet/write.c',
  'sheet/xlsx.c',
  'xmile/arrays.c',
  'xmile/equation.c',
  'xmile/functions.c',
  'xmile/graphs.c',
  'xmile/lines.c',
  'xmile/memories.c',
  'xmile/names.c',
  'xmile/order.c',
  'xmile/places.c',
  'xmile/read.c',
  'xmile/terms.c',
  'xmile/translate.c',
  'xmile/variables.c',
)

theme = fs.read('../plots/theme.gp').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(input: 'report/plots/theme.h.in', output: 'theme.h', configuration: {'theme': theme})

library_dependencies = [
  dependency('gsl'),
  dependency('jansson'),
  dependency('md4c-html'),
  dependency('openmp'),
  dependency('threads'),
  platform_libraries,
  cc.find_library('csv', has_headers: 'csv.h'),
  cc.find_library('m'),
]

config = configuration_data()
config.set_quoted('POISE_VERSION', meson.project_version())
config.set_quoted('POISE_PROGRAMS', get_option('prefix') / get_option('bindir'))
config.set_quoted('POISE_PROGRAM_ENDING', host_machine.system() == 'windows' ? '.exe' : '')

# These are loaded when first needed, so only their headers and the names of their files are taken.
soname = find_program('../packaging/soname')
lazy = {
  'openblas': dependency('openblas'),
  'xml2': dependency('libxml-2.0'),
  'zip': dependency('libzip'),
  'yaml': dependency('yaml-0.1'),
  'glpk': cc.find_library('glpk', has_headers: 'glpk.h'),
}
has_charts = fs.is_file(get_option('chart_js'))
microhttpd = dependency('libmicrohttpd',
  required: get_option('serve').require(has_charts, error_message: 'Chart.js is missing'))
if microhttpd.found()
  lazy += {'microhttpd': microhttpd}
endif
sources += files(microhttpd.found() ? 'live/http.c' : 'live/no_http.c')
sources += custom_target(output: 'assets.c', depfile: 'assets.d',
  command: [find_program('../web/embed.py'), '@OUTPUT@', '@DEPFILE@', files('../plots/theme.gp'),
    has_charts ? [get_option('chart_js')] : []])

assimp = dependency('assimp', required: get_option('assimp'))
if assimp.found()
  lazy += {'assimp': assimp}
endif
sources += files(assimp.found() ? 'rig/models.c' : 'rig/no_models.c')

klu = cc.find_library('klu', has_headers: 'suitesparse/klu.h', required: get_option('sparse'))
arpack = dependency('arpack', required: get_option('sparse'))
if klu.found() and arpack.found()
  lazy += {'klu': klu, 'arpack': arpack}
endif
sources += files('klu' in lazy ? 'numeric/sparse.c' : 'numeric/no_sparse.c')

headers = []
foreach name : ['lapacke', 'libxxhash']
  headers += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
foreach name, found : lazy
  headers += found.partial_dependency(compile_args: true, includes: true)
  file = meson.get_external_property(name + '_file', '')
  if file == ''
    file = run_command(soname, name, found.type_name() == 'pkgconfig' ? found.get_variable('libdir') : '',
      cc.cmd_array(), check: true).stdout().strip()
  endif
  config.set_quoted('POISE_' + name.to_upper(), file)
endforeach

# C++'s small runtime is linked in, as loading the whole of it would slow every start.
native = get_option('native').require(host_machine.cpu_family() == 'x86_64')
asmjit = []
if add_languages('cpp', native: false, required: native)
  asmjit = [cc.find_library('asmjit', static: true, required: native),
    cc.find_library('supc++', static: true, required: native)]
endif
native_objects = []
if asmjit.length() > 0 and asmjit[0].found() and asmjit[1].found()
  library_dependencies += asmjit
  native_objects = static_library('native', 'expr/native.cpp', include_directories: ['include', '.', platform_includes],
    cpp_args: ['-DASMJIT_STATIC', '-fno-exceptions', '-fno-rtti'], pic: true,
    gnu_symbol_visibility: 'hidden').extract_all_objects(recursive: false)
else
  sources += files('expr/no_native.c')
endif

mujoco_dir = get_option('mujoco_dir')
mujoco_headers = declare_dependency(
  compile_args: mujoco_dir == '' ? [] : ['-isystem', mujoco_dir / 'include'])
mujoco = cc.find_library('mujoco', dirs: mujoco_dir == '' ? [] : mujoco_dir / 'lib',
  has_headers: 'mujoco/mujoco.h', header_dependencies: mujoco_headers,
  required: get_option('mujoco'))
cxx_library = mujoco_dir / 'lib/libstdc++.so.6'
config.set_quoted('POISE_CXX_LIBRARY', mujoco_dir != '' and fs.exists(cxx_library) ? cxx_library : '')
mujoco_version = 0
mujoco_objects = []
if mujoco.found()
  prefix = '#include <mujoco/mujoco.h>'
  mujoco_version = cc.get_define('mjVERSION_HEADER', prefix: prefix, dependencies: mujoco_headers).to_int()
  config.set('POISE_MUJOCO_COUNTS_ACTUATORS',
    cc.has_member('mjModel', 'nactuator', prefix: prefix, dependencies: mujoco_headers))
  config.set_quoted('POISE_MUJOCO', mujoco_dir != '' ? mujoco_dir / 'lib/libmujoco.so'
    : run_command(soname, 'mujoco', '', cc.cmd_array(), check: true).stdout().strip())
  config.set_quoted('POISE_MUJOCO_PLUGINS', mujoco_dir == '' ? '' : mujoco_dir / 'bin/mujoco_plugin')
  # Built apart, since the folder of its headers may hold another iconv.h.
  mujoco_objects = static_library('rigs', 'rig/mujoco.c', 'rig/mujoco_geoms.c', 'rig/mujoco_model.c',
    include_directories: ['include', '.', platform_includes], dependencies: mujoco_headers, pic: true,
    gnu_symbol_visibility: 'hidden').extract_all_objects(recursive: false)
else
  sources += files('rig/no_mujoco.c')
endif
configure_file(output: 'config.h', configuration: config)

public_includes = include_directories('include')
private_includes = [include_directories('.'), platform_includes]
libpoise = both_libraries('poise', sources, platform_sources,
  include_directories: [public_includes, private_includes],
  dependencies: [library_dependencies, headers],
  objects: [mujoco_objects, native_objects],
  link_language: 'c',
  link_args: cc.get_supported_link_arguments(
    '-Wl,--version-script=' + meson.project_source_root() / 'packaging/exports.map'),
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  # Structs change between releases, so a program is built again for each.
  soversion: meson.project_version().substring(0, -2),
  install: true)

poise_dep = declare_dependency(link_with: libpoise, include_directories: public_includes)
poise_static_dep = declare_dependency(link_with: libpoise.get_static_lib(),
  include_directories: [public_includes, platform_includes])
meson.override_dependency('poise', poise_dep)

install_subdir('include/poise', install_dir: get_option('includedir'))
# Given the library itself, meson would list those that are loaded later among what must be linked.
import('pkgconfig').generate(name: 'poise', description: 'Stability and step limits of game systems',
  libraries: ['-L${libdir}', '-lpoise'], libraries_private: library_dependencies)
