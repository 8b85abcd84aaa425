// Lets Poise judge a JavaScript function: serve(update). Copy this file into the game.
const readline = require('node:readline');

/** @typedef {Record<string, any>} Values */

/**
 * `update` changes `state`, and may call Math.random, which is seeded here.
 * @param {(state: Values, params: Values, t: number, dt: number) => void} update
 */
function serve(update) {
  let seed = 0;
  Math.random = () => {
    let x = (seed = (seed + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return ((x ^ (x >>> 15)) >>> 0) / 2 ** 32;
  };
  console.log = console.info = console.error;
  readline.createInterface({ input: process.stdin }).on('line', (line) => {
    const ask = JSON.parse(line);
    const frames = [];
    seed = ask.seed;
    for (let frame = 0; frame < ask.frames; frame++) {
      update(ask.state, ask.params, ask.t + frame * ask.dt, ask.dt);
      frames.push(JSON.stringify(ask.state));
    }
    process.stdout.write(`[${frames.join(',')}]\n`);
  });
}

module.exports = { serve };
