// The pooled model of a whole OSCE. docs/methods.md has its formulas, osce/irt/programs/pooled.py its data, and
// tests/osce/irt/test_pooled.py the same density written plainly.
//
// What is sampled differs from the model's effects in two ways, neither of which changes the posterior:
// - Pooled effects are partly centred: see pooling.stan.
// - Items and clusters are sampled as the scores see them, on average over their raters and performances.
//   Their priors go on what is left once those averages are taken off.
functions {
  #include functions.stan
  #include pooling.stan
}
data {
  #include scores.stan
  int<lower=1> J, G, S, I, R, Q;  // candidates, clusters, stations, items, raters, posts
  int<lower=0> P, U, V;           // performances (none with one station), and raters' and items' free steps
  array[J] int candidate_cluster;
  array[I] int item_station;
  array[Q] int post_rater, post_station;
  array[I + V] int logit_item;
  vector[S] station_performances;

  // Rough, and used only in the centring: what the scores say about one effect of each kind.
  real<lower=0> on_performance, on_interaction, on_consistency, on_step, ratings_of_candidate, ratings_of_rater;

  array[16, 2] int<lower=0> n;
  tuple(vector[n[1, 1]], array[n[1, 1]] int, array[n[1, 2]] int) unseen_performance;
  tuple(vector[n[2, 1]], array[n[2, 1]] int, array[n[2, 2]] int) unseen_severity;
  tuple(vector[n[3, 1]], array[n[3, 1]] int, array[n[3, 2]] int) unseen_interaction;
  tuple(vector[n[4, 1]], array[n[4, 1]] int, array[n[4, 2]] int) unseen_consistency;
  tuple(vector[n[5, 1]], array[n[5, 1]] int, array[n[5, 2]] int) unseen_step;
  tuple(vector[n[6, 1]], array[n[6, 1]] int, array[n[6, 2]] int) unseen_ability;
  tuple(vector[n[7, 1]], array[n[7, 1]] int, array[n[7, 2]] int) performance_parts;
  // Each of these takes the mean of the second thing that it names, for each of the first.
  tuple(vector[n[8, 1]], array[n[8, 1]] int, array[n[8, 2]] int) cluster_candidates;
  tuple(vector[n[9, 1]], array[n[9, 1]] int, array[n[9, 2]] int) cluster_raters;
  tuple(vector[n[10, 1]], array[n[10, 1]] int, array[n[10, 2]] int) station_raters;
  tuple(vector[n[11, 1]], array[n[11, 1]] int, array[n[11, 2]] int) item_raters;
  tuple(vector[n[12, 1]], array[n[12, 1]] int, array[n[12, 2]] int) item_pairs;
  tuple(vector[n[13, 1]], array[n[13, 1]] int, array[n[13, 2]] int) item_rater_steps;
  tuple(vector[n[14, 1]], array[n[14, 1]] int, array[n[14, 2]] int) post_items;
  tuple(vector[n[15, 1]], array[n[15, 1]] int, array[n[15, 2]] int) post_pairs;
  tuple(vector[n[16, 1]], array[n[16, 1]] int, array[n[16, 2]] int) item_basis;
}
parameters {
  vector[6] spread_raw;  // of ability, performance, severity, interaction, log consistency and raters' steps
  vector[J] ability_raw;
  vector[P] performance_raw;
  vector[R] severity_raw, consistency_raw;
  vector[C] interaction_raw;
  vector[U] rater_step_raw;
  sum_to_zero_vector[G] cluster_level;
  vector[S] station_mean;
  vector[I + V] item_logit;
  sum_to_zero_vector[I] log_slope;
}
model {
  vector[6] spread = spreads_lp(spread_raw, 0.5);
  real on_rating = inv(inv(on_performance) + (P > 0) * square(spread[2]));

  // Raters.
  vector[R] severity = pooled_lp(severity_raw, unseen_severity, spread[3], ratings_of_rater * on_rating);
  vector[C] interaction = pooled_lp(interaction_raw, unseen_interaction, spread[4], on_interaction);
  vector[R] log_consistency = pooled_lp(consistency_raw, unseen_consistency, spread[5], on_consistency);
  vector[U] rater_step = pooled_lp(rater_step_raw, unseen_step, spread[6], on_step);
  log_consistency -= mean(log_consistency);

  // Candidates, about their cluster's mean.
  vector[J] ability = pooled_lp(ability_raw, unseen_ability, spread[1], ratings_of_candidate * on_rating);
  vector[G] cluster_severity = times(cluster_raters, severity);
  vector[G] cluster_mean = cluster_level + cluster_severity - mean(cluster_severity);
  ability += (cluster_mean - times(cluster_candidates, ability))[candidate_cluster];
  cluster_mean ~ normal(0, 0.5);

  // Slopes.
  vector[I] usual_consistency = times(item_raters, log_consistency);
  vector[I] log_discrimination = log_slope - usual_consistency + mean(usual_consistency);

  // How far each performance is from the ability. As far as the scores are trusted, it starts from what they suggest:
  // the marks in units of the post's slope, plus the post's harshness, less the ability.
  real narrow = width(spread[2], on_performance), trust = square(narrow) * on_performance;
  vector[Q] unit = exp(-times(post_items, log_discrimination) - log_consistency[post_rater]);
  vector[Q] harshness = severity[post_rater] - times(station_raters, severity)[post_station] + times(post_pairs, interaction);
  vector[S] unseen = times(unseen_performance, performance_raw);
  vector[P] form = plus_transposed(narrow, performance_raw, performance_parts,
    append_row((spread[2] - narrow) * unseen, trust * append_row(append_row(unit, harshness), ability)));
  target += scaled_lpdf(form | spread[2], narrow, P > 0 ? S : 0);

  // The scores fix how often each mark is given. With a gentle slope, that takes thresholds far apart.
  vector[I] log_per_logit = 0.5 * log(exp(-2 * log_slope) + 0.5);
  vector[I + V] as_seen = times(item_basis, item_logit .* exp(log_per_logit[logit_item]));
  vector[I] difficulty = head(as_seen, I) + (spread[2] * unseen ./ sqrt(station_performances))[item_station]
                         - times(item_raters, severity) - times(item_pairs, interaction);
  vector[V] item_step = tail(as_seen, V) - times(item_rater_steps, rater_step);
  target += sum(log_per_logit[logit_item]);
  station_mean ~ std_normal();
  difficulty ~ normal(station_mean[item_station], 1);
  log_discrimination ~ normal(0, 0.5);
  item_step ~ std_normal();

  vector[2 * I + V] of_items = append_row(append_row(difficulty, log_discrimination), item_step);
  vector[2 * R + U] of_raters = append_row(append_row(severity, log_consistency), rater_step);
  target += temperature * partial_credit_log_lik(
    scores, sums, append_row(append_row(append_row(append_row(of_items, of_raters), ability), interaction), form));
}
