// The pooled model for station totals, which are taken as normal. See docs/methods.md and osce/irt/programs/totals.py.
//
// Performances are integrated out: the mean of a performance's ratings and their scatter about it are independent.
// With single marking only the whole noise can be known, so that and the raters' share of it are the parameters.
functions {
  #include functions.stan
  #include pooling.stan
}
data {
  int<lower=1> J, G, S, Q, P;  // candidates, clusters, stations, posts, performances
  int<lower=0> K;              // contrasts between the ratings of one performance
  array[J] int candidate_cluster;
  array[P] int candidate, station;
  array[K] int contrast_station;
  vector[P] mean_score, raters;  // scores are in units of their SD within stations
  vector[K] contrast;
  real<lower=0> on_ability, on_severity;

  array[7, 2] int<lower=0> n;
  tuple(vector[n[1, 1]], array[n[1, 1]] int, array[n[1, 2]] int) unseen_ability;
  tuple(vector[n[2, 1]], array[n[2, 1]] int, array[n[2, 2]] int) unseen_severity;
  tuple(vector[n[3, 1]], array[n[3, 1]] int, array[n[3, 2]] int) cluster_candidates;
  tuple(vector[n[4, 1]], array[n[4, 1]] int, array[n[4, 2]] int) cluster_posts;
  tuple(vector[n[5, 1]], array[n[5, 1]] int, array[n[5, 2]] int) station_posts;
  tuple(vector[n[6, 1]], array[n[6, 1]] int, array[n[6, 2]] int) performance_posts;
  tuple(vector[n[7, 1]], array[n[7, 1]] int, array[n[7, 2]] int) contrast_posts;
}
parameters {
  vector[2] spread_raw;  // of ability and severity
  vector<lower=0>[S] noise;
  real<lower=0.02, upper=1> raters_share;  // a few equal marks do not show that raters never differ
  vector[J] ability_raw;
  vector[Q] severity_raw;
  sum_to_zero_vector[G] cluster_level;
  vector[S] level;  // with the station's mean severity taken off, which its flat prior allows
}
model {
  vector[2] spread = spreads_lp(spread_raw, 1);
  noise ~ lognormal(-0.5, 0.75);
  raters_share ~ beta(2, 2);

  vector[Q] severity = pooled_lp(severity_raw, unseen_severity, spread[2], on_severity);
  vector[J] ability = pooled_lp(ability_raw, unseen_ability, spread[1], on_ability);
  vector[G] cluster_severity = times(cluster_posts, severity);
  vector[G] cluster_mean = cluster_level + cluster_severity - mean(cluster_severity);
  ability += (cluster_mean - times(cluster_candidates, ability))[candidate_cluster];
  cluster_mean ~ std_normal();

  vector[S] usual = level + times(station_posts, severity);
  mean_score ~ normal(usual[station] + ability[candidate] - times(performance_posts, severity),
                      noise[station] .* sqrt(1 + raters_share * (inv(raters) - 1)));
  contrast ~ normal(-times(contrast_posts, severity), noise[contrast_station] * sqrt(raters_share));
}
