worker = static_library('poise-worker', 'worker.c', include_directories: [public_includes, private_includes],
  dependencies: cc.find_library('m'), install: true)
modules = {}
has_cpp = add_languages('cpp', native: false, required: false)

jolt_dir = get_option('jolt_dir')
if has_cpp and jolt_dir != ''
  # As conda-forge builds it. With other options than the library's, the module refuses to start.
  options = ['-isystem', jolt_dir / 'include', '-DNDEBUG', '-fno-rtti']
  defined = ['SHARED_LIBRARY', 'CROSS_PLATFORM_DETERMINISTIC', 'OBJECT_STREAM']
  if host_machine.cpu_family() == 'x86_64'
    options += ['-mavx2', '-mbmi', '-mpopcnt', '-mlzcnt', '-mf16c']
    defined += ['USE_AVX2', 'USE_AVX', 'USE_SSE4_1', 'USE_SSE4_2', 'USE_LZCNT', 'USE_TZCNT', 'USE_F16C']
  endif
  foreach name : defined
    options += '-DJPH_' + name
  endforeach
  jolt = declare_dependency(compile_args: options,
    dependencies: [cc.find_library('Jolt', dirs: jolt_dir / 'lib'), dependency('threads')])
  modules += {'jolt': ['jolt.cpp', jolt, jolt_dir]}
endif

bullet = dependency('bullet', include_type: 'system', required: get_option('bullet'))
if has_cpp and bullet.found()
  modules += {'bullet': ['bullet.cpp', bullet, '']}
endif
if mujoco.found()
  modules += {'mujoco': ['mujoco.c', [mujoco, mujoco_headers, cc.find_library('m')], mujoco_dir]}
endif

engines = []
foreach name, module : modules
  rpath = module[2] == '' ? '' : module[2] / 'lib'
  engines += executable('poise-engine-' + name, module[0], dependencies: module[1], link_with: worker,
    include_directories: public_includes, cpp_args: ['-ffp-contract=off', '-D_USE_MATH_DEFINES'],
    override_options: ['cpp_std=c++17'], build_rpath: rpath, install_rpath: rpath, install: true)
endforeach
