const { serve } = require('./poise-adapter.js');

serve((s, p, t, dt) => {
  s.gold += dt * (p.income - p.tax * s.gold);
  s.stock += dt * (5 * s.price - 0.2 * s.stock);
  s.price += dt * 0.1 * (s.gold / (10 + s.stock) - s.price);
});
