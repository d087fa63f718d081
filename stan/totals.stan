// The pooled model for station totals, which are taken as normal. See docs/methods.md and osce/irt/programs/totals.py.
//
// Performances are integrated out: the mean of a performance's ratings and their scatter about it are independent.
// With single marking only the whole noise can be known, so that and the raters' share of it are the parameters.
functions {
  #include functions.stan
  #include pooling.stan
}
data {
  #include terms.stan
  int<lower=1> J, G, S, Q, P;  // candidates, clusters, stations, posts, performances
  int<lower=0> W;              // contrasts between the ratings of one performance
  array[J] int candidate_cluster;
  array[P] int candidate, station;
  array[W] int contrast_station;
  vector[P] mean_score, raters;  // scores are in units of their SD within stations
  vector[W] contrast;

  array[2] int n_cluster_posts, n_station_posts, n_performance_posts, n_contrast_posts;
  tuple(vector[n_cluster_posts[1]], array[n_cluster_posts[1]] int, array[n_cluster_posts[2]] int) cluster_posts;
  tuple(vector[n_station_posts[1]], array[n_station_posts[1]] int, array[n_station_posts[2]] int) station_posts;
  tuple(vector[n_performance_posts[1]], array[n_performance_posts[1]] int, array[n_performance_posts[2]] int) performance_posts;
  tuple(vector[n_contrast_posts[1]], array[n_contrast_posts[1]] int, array[n_contrast_posts[2]] int) contrast_posts;
}
parameters {
  vector[K] spread_raw;
  vector<lower=0>[S] noise;
  real<lower=0.02, upper=1> raters_share;  // a few equal marks do not show that raters never differ
  vector[N] raw;  // abilities, then severities
  sum_to_zero_vector[G] cluster_level;
  vector[S] level;  // with the station's mean severity taken off, which its flat prior allows
}
model {
  vector[K] spread = spreads_lp(spread_raw, 1);
  noise ~ lognormal(-0.5, 0.75);
  raters_share ~ beta(2, 2);

  vector[N] effect = pooled_lp(raw, spread, error_variance, term_size, unseen_term, unseen);
  effect[centred] -= times(group_means, effect[centred])[centred_group];
  vector[Q] severity = tail(effect, Q);
  vector[G] cluster_severity = times(cluster_posts, severity);
  vector[G] cluster_mean = cluster_level + cluster_severity - mean(cluster_severity);
  vector[J] ability = head(effect, J) + cluster_mean[candidate_cluster];
  cluster_mean ~ std_normal();

  vector[S] usual = level + times(station_posts, severity);
  mean_score ~ normal(usual[station] + ability[candidate] - times(performance_posts, severity),
                      noise[station] .* sqrt(1 + raters_share * (inv(raters) - 1)));
  contrast ~ normal(-times(contrast_posts, severity), noise[contrast_station] * sqrt(raters_share));
}
