# Only there to end a hang.
product_timeout = 900
product_python = find_program('python3')

# AddressSanitizer reserves more address space than any cap allows.
sanitized = 'address' in get_option('b_sanitize') or 'thread' in get_option('b_sanitize')
test('faults', product_python, args: [files('faults.py'), poise, sanitized ? ['--no-caps'] : []],
  suite: 'product', timeout: product_timeout)
# All of the pairs take too long for each change; POISE_TEST_SEED chooses another share.
test('pairs', product_python, args: [files('pairs.py'), poise, '--share', '0.04'],
  suite: ['product', 'long'], timeout: product_timeout)
test('docs', product_python, args: [files('docs.py'), poise, meson.project_source_root() / 'docs'],
  suite: ['product', 'long'], timeout: product_timeout)
test('layers', product_python, args: [files('layers.py'), meson.project_source_root() / 'lib'],
  suite: 'product')
