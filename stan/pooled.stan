// The pooled model of a whole OSCE. docs/methods.md has its formulas, osce/irt/programs/terms.py its terms,
// osce/irt/programs/pooled.py its data, and tests/osce/irt/test_pooled.py the same density written plainly.
//
// What is sampled differs from the model's effects in two ways, neither of which changes the posterior:
// - Pooled effects are partly centred: see pooling.stan.
// - Items and clusters are sampled as the scores see them, on average over their raters, takers and performances.
//   Their priors go on what is left once those averages are taken off.
functions {
  #include functions.stan
  #include pooling.stan
  #include profiles.stan
}
data {
  #include scores.stan
  #include terms.stan
  int<lower=1> J, G, S, I, M;  // candidates, clusters, stations, items, and effects that add to ratings
  int<lower=0> P, V;           // performances (or none), and items' free steps
  array[J] int candidate_cluster;
  array[I] int item_station;
  array[I + V] int logit_item;
  array[M] int of_ratings;
  array[Q] int post_station;

  int<lower=0> E, U;  // contrasts between domains, and profiles' values that move a whole rating
  array[U] int of_profiles;

  // These are rough, and used only in the centring.
  real<lower=0> on_performance;  // what the scores say about one performance
  real give;                     // how far a performance shrinks as its post's slope grows
  vector[K] luck_share;          // how much of the performances' variance adds to each term's error variance
  matrix[E, E] on_profile;       // what the scores say about one candidate's contrasts
  matrix[J, E] evidence;         // the slope of the log likelihood in those contrasts, where they are zero

  // Earlier estimates of returning items: difficulties, then log discriminations, then free steps. There may be none.
  // See osce/irt/programs/link.py.
  int<lower=0> A, B, W;  // anchored items, their stations, and their free steps
  array[2 * A + W] int anchored;
  array[A] int anchor_station;
  array[W] int step_station;
  vector[2 * A + W] anchor, anchor_error;
  vector[2 * B] station_error;  // of each station's level, then of its slopes
  vector[B] stretch_error;
  array[3] vector[B] shared_error;  // in levels, slopes and stretches
  vector[K] slope_share;            // how much of each term's variance is in the mean slope of this year's raters
  vector[2 * B] station_width;      // this and the next two only centre what is sampled
  vector[A] origin_weights;
  real origin_width;

  array[2] int n_means, n_post_items, n_cluster_posts, n_form_levels, n_form_parts, n_item_basis, n_anchor_means;
  array[2] int n_cluster_basis, n_station_clusters;
  tuple(vector[n_anchor_means[1]], array[n_anchor_means[1]] int, array[n_anchor_means[2]] int) anchor_means;
  tuple(vector[n_means[1]], array[n_means[1]] int, array[n_means[2]] int) means;
  tuple(vector[n_post_items[1]], array[n_post_items[1]] int, array[n_post_items[2]] int) post_items;
  tuple(vector[n_cluster_posts[1]], array[n_cluster_posts[1]] int, array[n_cluster_posts[2]] int) cluster_posts;
  tuple(vector[n_form_levels[1]], array[n_form_levels[1]] int, array[n_form_levels[2]] int) form_levels;
  tuple(vector[n_form_parts[1]], array[n_form_parts[1]] int, array[n_form_parts[2]] int) form_parts;
  tuple(vector[n_item_basis[1]], array[n_item_basis[1]] int, array[n_item_basis[2]] int) item_basis;
  tuple(vector[n_cluster_basis[1]], array[n_cluster_basis[1]] int, array[n_cluster_basis[2]] int) cluster_basis;
  tuple(vector[n_station_clusters[1]], array[n_station_clusters[1]] int, array[n_station_clusters[2]] int) station_clusters;
}
parameters {
  vector[K + 1] spread_raw;  // of each term, then of performances
  vector[N] raw;
  vector[P] form_raw;
  vector[G - 1] cluster_raw;
  vector[S] station_mean_raw;
  vector[I + V] item_logit;
  sum_to_zero_vector[I] log_slope;
  vector[E > 0] domain_spread_raw;
  vector[E] shape_diagonal, tilt;
  vector[(E * (E - 1)) %/% 2] shape_below;
  array[E] sum_to_zero_vector[J] profile_raw;
  vector[2 * (A > 0)] link_raw;
  vector[3 * (A > 0)] shared_raw;
  vector[B] stretch_raw;
  vector[2 * B] station_raw;
}
model {
  vector[K + 1] spread = spreads_lp(spread_raw, 0.5);
  real luck = spread[K + 1];
  vector[N] effect = pooled_lp(raw, head(spread, K), error_variance + luck_share * square(luck), term_size, unseen_term, unseen);
  effect[centred] -= times(group_means, effect[centred])[centred_group];

  matrix[J, E] profiles;
  if (E > 0) {
    matrix[E, E] root = spreads_lp(domain_spread_raw, 0.5)[1] * shape_lp(shape_diagonal, shape_below);
    profiles = profiles_lp(profile_raw, head(effect, J) / spread[1], tilt, root, on_profile, evidence);
    tilt ~ normal(0, 0.5);
  }

  // What the terms add, on average, to each item, post and cluster. The order is that of Pooled._means.
  vector[2 * I + V + 2 * Q + G] added = times(means, effect);
  vector[I + V] to_thresholds = head(added, I + V);
  vector[I] to_slope = segment(added, I + V + 1, I);
  vector[Q] to_post = segment(added, 2 * I + V + 1, Q), to_post_slope = segment(added, 2 * I + V + Q + 1, Q);
  vector[Q] harshness = to_post - times(post_items, head(to_thresholds, I));
  vector[I] log_discrimination = log_slope - to_slope + mean(to_slope);

  // Candidates lie about their cluster's mean.
  vector[G] cluster_harshness = times(cluster_posts, harshness) - tail(added, G);
  vector[G] cluster_level = times(cluster_basis, cluster_raw);
  vector[G] cluster_mean = cluster_level + cluster_harshness - mean(cluster_harshness);
  effect[1 : J] += cluster_mean[candidate_cluster];
  cluster_mean ~ normal(0, 0.5);

  // Form is how far a performance is from what the terms predict. As far as the scores are trusted, it starts from
  // what they suggest: the marks in units of the post's slope, plus the post's harshness, less that prediction.
  real narrow = inv_sqrt(inv_square(luck) + on_performance), trust = square(narrow) * on_performance;
  vector[Q] unit = exp(-give * (times(post_items, log_discrimination) + to_post_slope));
  vector[S] level = times(form_levels, form_raw), takers = times(station_clusters, cluster_level);
  vector[2 * Q + M + U] suggested = append_row(
    append_row(trust * unit, trust * harshness + (trust * takers + (luck - narrow) * level)[post_station]),
    trust * append_row(effect[of_ratings], to_vector(profiles)[of_profiles]));

  // The scores fix how often each mark is given. With a gentle slope, that takes thresholds far apart.
  vector[I] log_per_logit = 0.5 * log(exp(-2 * log_slope) + 0.5);
  vector[I + V] thresholds = times(item_basis, item_logit .* exp(log_per_logit[logit_item])) - to_thresholds;
  vector[S] station_mean = station_mean_raw + takers;
  vector[I] difficulty = head(thresholds, I) + (luck * level + takers)[item_station];
  vector[V] item_step = tail(thresholds, V);
  target += sum(log_per_logit[logit_item]);
  station_mean ~ std_normal();
  difficulty ~ normal(station_mean[item_station], 1);
  log_discrimination ~ normal(0, 0.5);
  item_step ~ std_normal();

  vector[2 * I + V] of_items = append_row(append_row(difficulty, item_step), log_discrimination);
  if (A > 0) {
    // On the earlier scale, an ability is origin + exp(log_unit) times what it is here.
    vector[B] stretch = stretch_error .* stretch_raw + shared_error[3] * shared_raw[3];
    real log_unit = link_raw[2] - mean(stretch);
    vector[B] log_units = log_unit + stretch, units = exp(log_units);
    vector[B] in_slopes = sqrt(square(shared_error[2]) + dot_product(slope_share, square(head(spread, K))));
    vector[2 * A + W] now = of_items[anchored];
    vector[A] apart = head(anchor, A) - units[anchor_station] .* head(now, A) - shared_error[1][anchor_station] * shared_raw[1];
    real origin = dot_product(origin_weights, apart) + origin_width * link_raw[1];
    vector[2 * A] left = append_row(apart - origin,
      segment(anchor, A + 1, A) - segment(now, A + 1, A) + (log_units - in_slopes * shared_raw[2])[anchor_station]);
    vector[2 * B] of_stations = times(anchor_means, left) + station_width .* station_raw;
    left -= append_row(head(of_stations, B)[anchor_station], tail(of_stations, B)[anchor_station]);

    // Long tails let go of an item or a station that has changed, so that it hardly moves the scale.
    target += student_t_lupdf(append_row(left, tail(anchor, W) - units[step_station] .* tail(now, W)) | 4, 0, anchor_error);
    of_stations ~ student_t(4, 0, station_error);
    stretch_raw ~ std_normal();
    shared_raw ~ std_normal();
    origin ~ normal(0, 3);
    log_unit ~ std_normal();
    // Both years' values are noisy. With no Jacobian the unit comes out too small, and with a whole one too large.
    target += 0.5 * (sum(log_units[anchor_station]) + sum(log_units[step_station]));
  }
  vector[2] found = with_form(scores, sums, append_row(append_row(of_items, effect), to_vector(profiles)), narrow, form_raw,
                              form_parts, suggested);
  target += temperature * found[1];
  if (P > 0) target += -0.5 * found[2] / square(luck) + (P - S) * log(narrow / luck);
}
