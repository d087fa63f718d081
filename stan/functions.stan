// These are defined, with their gradients, in functions.hpp.
// A sparse matrix is its values, their columns and the start of each row, all from 0.
// Among the data, n_NAME holds the lengths of the first and last of these for the matrix NAME.

/**
 * Log likelihood of the generalised partial credit model, which every model of items reduces to.
 * For a score on rater and item pair c,
 *   log P(k) / P(k - 1) = 1.7 * exp(log_slope[c]) * (ability - threshold[c, k]).
 * Each of the three is a sum of effects. `sums` has a row for each ability, then each log slope, then each threshold.
 */
real partial_credit_log_lik(data tuple(array[,] int, array[] int, vector, vector) scores,
                            data tuple(vector, array[] int, array[] int) sums, vector effects);

/**
 * The same, where a score's ability also has its candidate's profile times its pair's loadings. `profiles` has a row
 * for each candidate, `loadings` a column for each pair, and `candidate` gives each ability's candidate, from 0.
 */
real profiled_log_lik(data tuple(array[,] int, array[] int, vector, vector) scores,
                      data tuple(vector, array[] int, array[] int) sums, vector effects,
                      data array[] int candidate, data matrix loadings, matrix profiles);

/** x * a */
matrix product(matrix x, matrix a);

/** sparse * x */
vector times(data tuple(vector, array[] int, array[] int) sparse, vector x);

/** y with its kth run, of sizes[k] values, multiplied by a[k], plus sparse' * x. It makes one pass over a long y. */
vector plus_transposed(vector a, data array[] int sizes, vector y,
                       data tuple(vector, array[] int, array[] int) sparse, vector x);
