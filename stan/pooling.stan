// Partial centring. A pooled effect is sampled in units of its posterior SD, as nearly as that can be guessed:
// centred where the scores say much about it, and non-centred where its spread is nearly nothing.

/**
 * Half-normal spreads, from their normal scores. The log of a spread that may be nothing has a long tail, which
 * chains are slow to cross.
 */
vector spreads_lp(vector normal_score, data real scale) {
  normal_score ~ std_normal();
  return -scale * inv_Phi(0.5 * Phi(-normal_score));
}

/** The SD of an effect, given its spread and roughly how much the scores say about it. */
real width(real spread, real information) {
  return inv_sqrt(inv_square(spread) + information);
}

/** The prior of effects that were scaled by `narrow`, and in `unseen` directions by `spread`, with its Jacobian. */
real scaled_lpdf(vector effect, real spread, real narrow, int unseen) {
  return -0.5 * dot_self(effect) / square(spread) + (rows(effect) - unseen) * log(narrow / spread);
}

/** Effects that are N(0, spread). The rows of `unseen` are orthonormal directions that the scores cannot see. */
vector pooled_lp(vector raw, data tuple(vector, array[] int, array[] int) unseen, real spread, real information) {
  real narrow = width(spread, information);
  vector[rows(raw)] effect = plus_transposed(narrow, raw, unseen, (spread - narrow) * times(unseen, raw));
  target += scaled_lpdf(effect | spread, narrow, size(unseen.3) - 1);
  return effect;
}
