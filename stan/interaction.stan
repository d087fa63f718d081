// Equation 4 of Uto et al. (2024), with the priors of equation 5.
//
// Some directions leave the likelihood unchanged and are held by the priors alone. Each of these
// ridges has a parameter of its own and the rest is sampled centred, which leaves the posterior
// as the paper's and takes far fewer leapfrog steps. See docs/methods.md.
functions {
  #include functions.stan
}
data {
  int<lower=1> N, J, I, R, C;  // scores, candidates, items, raters, rater and item pairs
  array[N] int<lower=0> score;
  array[N] int<lower=1, upper=J> candidate;
  array[C] int<lower=1, upper=I> pair_item;
  array[C] int<lower=1, upper=R> pair_rater;
  array[C] int<lower=1> pair_scores, pair_steps;

  int<lower=1> U;  // a rater has steps for each scale that they use
  array[I] int<lower=1> item_steps;
  array[U] int<lower=1> use_steps;
  array[sum(pair_steps)] int<lower=1> threshold_pair, threshold_item_step, threshold_rater_step;

  int<lower=1> G;  // groups: candidates and raters who are linked by ratings
  array[J] int<lower=1, upper=G> candidate_group;
  array[C] int<lower=1, upper=G> pair_group;
  int<lower=1> P;  // panels: raters and the items that they share
  array[I] int<lower=1, upper=P> item_panel;
  array[R] int<lower=1, upper=P> rater_panel;
  int<lower=0> S;  // shifts that move between the steps of items and those of their raters
  array[sum(item_steps) - I] int<lower=1, upper=S> item_shift;
  array[sum(use_steps) - U] int<lower=1, upper=S> rater_shift;
}
transformed data {
  real D = 1.7;
  array[G] int group_size = group_sizes(candidate_group, G);
  array[P] int panel_size = group_sizes(rater_panel, P);
  array[S] int shift_size = group_sizes(rater_shift, S);
  array[J] int candidate_place = sorted_places(candidate_group);
  array[R] int rater_place = sorted_places(rater_panel);
  array[size(rater_shift)] int shift_place = sorted_places(rater_shift);
  int scaled = (J - G) + C + size(item_shift) + (size(rater_shift) - S);
}
parameters {
  // What the scores inform.
  vector[J - G] ability_free;
  vector[C] location_free;
  sum_to_zero_vector[I] log_discrimination_free;
  vector[R - P] log_consistency_free;
  vector[size(item_shift)] item_step_free;
  vector[size(rater_shift) - S] rater_step_free;
  // The ridges.
  real log_unit;
  vector[G] origin;
  sum_to_zero_vector[P] panel_total;
  vector[S] shift;
}
transformed parameters {
  vector[J] ability;
  vector[C] location;
  vector[I] log_discrimination;
  vector[R] log_consistency;
  vector[sum(item_steps)] item_step;
  vector[sum(use_steps)] rater_step;
  {
    real unit = exp(log_unit);
    vector[P] panel_mean = panel_total ./ to_vector(panel_size);
    ability = unit * zero_sum_runs(ability_free, group_size)[candidate_place] + origin[candidate_group];
    location = unit * location_free + origin[pair_group];
    log_discrimination = log_discrimination_free - (panel_mean + log_unit)[item_panel];
    log_consistency = zero_sum_runs(log_consistency_free, panel_size)[rater_place] + panel_mean[rater_panel];
    item_step = zero_sum_runs(unit * item_step_free + shift[item_shift], item_steps);
    rater_step = zero_sum_runs(
      unit * zero_sum_runs(rater_step_free, shift_size)[shift_place] - shift[rater_shift], use_steps);
    jacobian += scaled * log_unit;
  }
}
model {
  ability ~ std_normal();
  location ~ std_normal();
  item_step ~ std_normal();
  rater_step ~ std_normal();
  log_discrimination ~ normal(0, 0.5);
  log_consistency ~ normal(0, 0.5);
  target += partial_credit_log_lik(
    score, candidate, pair_scores, pair_steps, ability,
    (D * exp(log_discrimination))[pair_item] .* exp(log_consistency)[pair_rater],
    location[threshold_pair] + item_step[threshold_item_step] + rater_step[threshold_rater_step]);
}
