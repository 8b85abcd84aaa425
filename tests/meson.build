cmocka = dependency('cmocka', required: get_option('tests'))
python = find_program('python3', required: get_option('tests'))
if not cmocka.found() or not python.found()
  subdir_done()
endif

# Only there to end a hang; sanitizers on a busy machine must fit inside it.
timeout = 900
long = [
  'analysis/chance', 'analysis/fates', 'analysis/map', 'analysis/proofs', 'chance', 'field',
  'frame/back_ends', 'gallery', 'guest/own_code', 'judge/agreement', 'kinds', 'live/guides',
  'live/page', 'live/reports', 'live/rigs', 'numbers/crowds', 'numbers/odds', 'pages',
  'report/export', 'report/pages', 'rig-files', 'scale', 'sheets', 'shipped', 'sweeps', 'tuning'
]

# A locale with a decimal comma. localedef exits with 1 for the categories that it leaves out, and
# where it is missing or fails, the one test that needs the locale is skipped.
localedef = find_program('localedef', required: false)
if localedef.found()
  run_command(localedef, '--force', '-i', files('model/comma.locale'),
    meson.current_build_dir() / 'comma', check: false)
endif

foreach name : [
  'analysis/chance',
  'analysis/delays',
  'analysis/equilibria',
  'analysis/fates',
  'analysis/map',
  'analysis/proofs',
  'analysis/sweep',
  'analysis/timestep',
  'analysis/uneven',
  'analysis/units',
  'expr/evaluators',
  'expr/native',
  'frame/back_ends',
  'integrate/methods',
  'integrate/switches',
  'model/embedding',
  'model/stepper',
]
  program = executable(name.underscorify(), name + '.c',
    include_directories: private_includes,
    dependencies: [poise_static_dep, library_dependencies, cmocka, dependency('lapacke')],
    link_language: 'c',
    link_args: name == 'model/stepper' ? '-Wl,--wrap=malloc,--wrap=calloc' : [],
    build_by_default: false)
  test(name, program, suite: ['lib', name in long ? 'long' : []], timeout: timeout,
    env: {'LOCPATH': meson.current_build_dir()})
  if name in ['analysis/chance', 'frame/back_ends']
    test(name + ', native', program, suite: ['lib', name == 'frame/back_ends' ? 'long' : []],
      timeout: timeout, env: {'POISE_NATIVE': 'always'})
  endif
endforeach

foreach group : [
  'awkward',
  'balance',
  'calendar',
  'chance',
  'core',
  'cycles',
  'data',
  'engines',
  'exploits',
  'field',
  'frames',
  'gallery',
  'kinds',
  'language',
  'numbers',
  'one-judge',
  'own-code',
  'workbook',
  'pages',
  'players',
  'proof',
  'replays',
  'rig-files',
  'rigs',
  'scale',
  'sheets',
  'shipped',
  'sweeps',
  'trust',
  'tuning',
  'verdicts',
]
  test(group, python, args: [files('cli/run_cases.py'), poise, group],
    suite: ['cli', group in long ? 'long' : []], timeout: timeout)
endforeach

if mujoco.found()
  program = executable('rig_mujoco', 'rig/mujoco.c',
    include_directories: private_includes,
    dependencies: [poise_static_dep, library_dependencies, cmocka, mujoco, mujoco_headers],
    link_language: 'c',
    build_rpath: mujoco_dir == '' ? '' : mujoco_dir / 'lib',
    build_by_default: false)
  test('mujoco-version', python, suite: 'cli', timeout: timeout,
    args: [files('cli/run_cases.py'), poise, mujoco_version < 300 ? 'mujoco-2' : 'mujoco-3'])
  test('rig/mujoco', program, suite: 'lib', timeout: timeout, workdir: meson.current_source_dir())
endif

toy_engine = executable('poise-engine-toy', 'rig/toy_engine.c', link_with: worker, include_directories: public_includes,
  dependencies: cc.find_library('m'), build_by_default: false)
test('rig/engines', python, args: [files('rig/engines.py'), poise, toy_engine], suite: 'cli', timeout: timeout)
test('rig/files', python, args: [files('rig/files.py'), poise], suite: 'cli', timeout: timeout)
if 'jolt' in modules and 'bullet' in modules and 'mujoco' in modules
  test('drop', python, args: [files('cli/run_cases.py'), poise, 'drop'], depends: engines, suite: 'cli',
    timeout: timeout)
  replay = executable('replay_jolt', 'rig/replay_jolt.cpp', dependencies: jolt, cpp_args: '-ffp-contract=off',
    override_options: ['cpp_std=c++17'], build_rpath: jolt_dir / 'lib', build_by_default: false)
  test('rig/trials', python, args: [files('rig/trials.py'), poise, replay], depends: engines,
    suite: ['cli', 'long'], timeout: timeout)
endif

foreach name : ['base/workbooks', 'guest/logs', 'guest/own_code', 'judge/agreement', 'judge/known', 'numbers/odds',
  'numbers/aggregates', 'numbers/crowds', 'numbers/typed', 'report/export', 'report/pages', 'rig/recorded', 'xmile/reading']
  test(name, python, args: [files(name + '.py'), poise],
    suite: ['cli', name in long ? 'long' : []], timeout: timeout)
endforeach

# Debian's openpyxl belongs to Debian's Python.
sheet_python = find_program('/usr/bin/python3', 'python3')
has_openpyxl = run_command(sheet_python, '-c', 'import openpyxl', check: false).returncode() == 0
gnumeric = find_program('ssconvert', required: false)
foreach name : has_openpyxl and gnumeric.found() ? ['sheet/peer', 'sheet/workbooks'] : []
  test(name, sheet_python, args: [files(name + '.py'), poise], suite: 'cli', timeout: timeout)
endforeach

# The page's tests need `npm ci`, which `./run test` calls.
node = find_program('node', required: false)
foreach name : microhttpd.found() and node.found() ? ['live/guides', 'live/page', 'live/reports', 'live/rigs', 'live/server'] : []
  test(name, node, args: [files(name + '.js'), poise],
    suite: ['page', name in long ? 'long' : []], timeout: timeout)
endforeach

subdir('product')

# Undefined behaviour would otherwise only print, and the test would pass.
add_test_setup('sanitizers', env: {'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1'})
