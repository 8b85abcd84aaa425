import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  {
    files: ['web/*.js'],
    languageOptions: {
      globals: { ...globals.browser, CodeMirror: false, THEME: false, WORDS: false, shipped_loop: false },
    },
  },
  {
    files: ['tests/**/*.js', 'adapters/js/*.js'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
