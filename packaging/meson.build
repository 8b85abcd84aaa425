install_man('poise.1')
install_data('poise.bash', rename: 'poise',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
