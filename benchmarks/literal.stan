// The model of Uto et al. (2024), written as the paper prints it, one score at a time. It is a peer to time against.
data {
  int N, J, I, R, K;
  array[N] int candidate, item, rater, score;
}
parameters {
  vector[J] theta;
  vector<lower=0>[I] alpha_item;
  sum_to_zero_vector[R] log_alpha_rater;
  matrix[I, R] beta;
  array[I] sum_to_zero_vector[K - 1] d_item;
  array[R] sum_to_zero_vector[K - 1] d_rater;
}
transformed parameters {
  vector[R] alpha_rater = exp(log_alpha_rater);
}
model {
  target += std_normal_lpdf(theta) + std_normal_lpdf(to_vector(beta));
  target += lognormal_lpdf(alpha_item | 0, 0.5) + normal_lpdf(log_alpha_rater | 0, 0.5);
  for (i in 1:I) target += std_normal_lpdf(d_item[i]);
  for (r in 1:R) target += std_normal_lpdf(d_rater[r]);
  for (n in 1:N) {
    int i = item[n], r = rater[n];
    vector[K - 1] rise = 1.7 * alpha_item[i] * alpha_rater[r] * (theta[candidate[n]] - beta[i, r] - d_item[i] - d_rater[r]);
    score[n] ~ categorical_logit(append_row(0, cumulative_sum(rise)));
  }
}
