/**
 * Log likelihood of the generalised partial credit model, which every rater model reduces to.
 * For a score on rater and item pair c,
 *   log P(k) / P(k - 1) = slope[c] * (ability - threshold[c, k]).
 * Scores count from 0 and are sorted by pair; thresholds are laid end to end, pair by pair.
 * Defined, with its gradient, in partial_credit.hpp.
 */
real partial_credit_log_lik(array[] int score, array[] int candidate, array[] int pair_scores,
                            array[] int pair_steps, vector ability, vector slope, vector threshold);

/** A sparse matrix, as its values, their columns and the start of each row, times a vector. */
vector times(data tuple(vector, array[] int, array[] int) sparse, vector x) {
  int height = size(sparse.3) - 1;
  if (rows(sparse.1) == 0) return zeros_vector(height);
  return csr_matrix_times_vector(height, rows(x), sparse.1, sparse.2, sparse.3, x);
}
