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

/**
 * The effects of every term, end to end. Those of term k are N(0, spread[k]), and terms.stan describes the rest.
 * Each is `raw` times a guess at its posterior SD, except in unseen directions, where that SD is the spread itself.
 */
vector pooled_lp(vector raw, vector spread, vector error_variance, data array[] int term_size,
                 data array[] int unseen_term, data tuple(vector, array[] int, array[] int) unseen) {
  vector[rows(spread)] narrow = inv_sqrt(inv_square(spread) + inv(error_variance)), log_ratio = log(narrow ./ spread);
  vector[rows(raw)] effect = plus_transposed(narrow, term_size, raw, unseen,
                                             (spread - narrow)[unseen_term] .* times(unseen, raw));
  int first = 1;
  for (k in 1 : rows(spread)) {
    if (term_size[k] > 0) target += -0.5 * dot_self(segment(effect, first, term_size[k])) / square(spread[k]);
    first += term_size[k];
  }
  target += dot_product(to_vector(term_size), log_ratio) - sum(log_ratio[unseen_term]);  // the Jacobian
  return effect;
}
