// The five rater models of Uto et al. (2024), with the priors of their equation 5.
//
// In each, a threshold is a sum of effects (beta and d) and a log slope is a sum of log alphas.
// The models differ only in which effects there are, so that is data: see osce/irt/coordinates.py.
//
// Some directions leave the likelihood unchanged and are held by the priors alone. Each of these
// ridges has a parameter of its own and the rest is sampled centred, which leaves the posterior
// as the paper's and takes far fewer leapfrog steps. See docs/methods.md.
functions {
  #include functions.stan
}
data {
  int<lower=1> N, J, C, T;  // scores, candidates, rater and item pairs, thresholds
  array[N] int<lower=0> score;
  array[N] int<lower=1, upper=J> candidate;
  array[C] int<lower=1> pair_scores, pair_steps;
  real<lower=0, upper=1> temperature;  // 1, except for WBIC

  int<lower=0> E, E_free, E_ridge;  // effects: the J abilities, then every beta and d
  int<lower=0> A, A_free, A_ridge;  // log alphas
  array[6] int<lower=0> filled;
  tuple(vector[filled[1]], array[filled[1]] int, array[E + 1] int) effect_basis;
  tuple(vector[filled[2]], array[filled[2]] int, array[E + 1] int) effect_ridges;
  tuple(vector[filled[3]], array[filled[3]] int, array[T + 1] int) effect_sums;
  tuple(vector[filled[4]], array[filled[4]] int, array[A + 1] int) log_alpha_basis;
  tuple(vector[filled[5]], array[filled[5]] int, array[A + 1] int) log_alpha_ridges;
  tuple(vector[filled[6]], array[filled[6]] int, array[C + 1] int) log_alpha_sums;
}
parameters {
  vector[E_free] effect_free;
  vector[E_ridge] effect_ridge;
  vector[A_free] log_alpha_free;
  vector[A_ridge] log_alpha_ridge;  // the first stretches every effect, and shrinks every slope
}
model {
  vector[E] effect = times(effect_basis, effect_free);
  vector[A] log_alpha = times(log_alpha_basis, log_alpha_free);
  real log_unit = A_ridge > 0 ? log_alpha_ridge[1] : 0;

  // The priors see the paper's parameters. The stretch is the only step that needs a Jacobian.
  exp(log_unit) * effect + times(effect_ridges, effect_ridge) ~ std_normal();
  log_alpha + times(log_alpha_ridges, log_alpha_ridge) ~ normal(0, 0.5);
  target += E_free * log_unit;

  // The likelihood sees only the centred parts.
  target += temperature * partial_credit_log_lik(
    score, candidate, pair_scores, pair_steps,
    head(effect, J), 1.7 * exp(times(log_alpha_sums, log_alpha)), times(effect_sums, effect));
}
