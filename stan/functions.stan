/**
 * Log likelihood of the generalised partial credit model, which every rater model reduces to.
 * For a score on rater and item pair c,
 *   log P(k) / P(k - 1) = slope[c] * (ability - threshold[c, k]).
 * Scores count from 0 and are sorted by pair; thresholds are laid end to end, pair by pair.
 * Defined, with its gradient, in partial_credit.hpp.
 */
real partial_credit_log_lik(array[] int score, array[] int candidate, array[] int pair_scores,
                            array[] int pair_steps, vector ability, vector slope, vector threshold);

/** How many members each of the groups has. */
array[] int group_sizes(array[] int group, int groups) {
  array[groups] int sizes = zeros_int_array(groups);
  for (g in group) sizes[g] += 1;
  return sizes;
}

/** Where each member stands once the members are sorted by group. */
array[] int sorted_places(array[] int group) {
  return sort_indices_asc(sort_indices_asc(group));
}

/**
 * Runs of the given sizes that each sum to zero, from one free value fewer a run.
 * The map is linear and orthonormal, so it needs no Jacobian and adds no correlation.
 */
vector zero_sum_runs(vector free, array[] int sizes) {
  vector[sum(sizes)] values = zeros_vector(sum(sizes));
  int start = 1;
  for (run in 1:size(sizes)) {
    if (sizes[run] > 1) {
      values[start:start + sizes[run] - 1]
        = sum_to_zero_constrain(segment(free, start - run + 1, sizes[run] - 1));
    }
    start += sizes[run];
  }
  return values;
}
