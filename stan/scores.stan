// The data that every model of items has. See osce/irt/programs/scores.py.
int<lower=1> Q, C, T;  // posts, their pairs of a rater and an item, and the pairs' thresholds
int<lower=0> words, contrasts;
tuple(array[Q] int, array[Q] int, array[C] int<upper=29>, array[words] int, vector[T], matrix[contrasts, C]) scores;
array[2] int n_sums;
tuple(vector[n_sums[1]], array[n_sums[1]] int, array[n_sums[2]] int) sums;
real<lower=0, upper=1> temperature;  // 1, except for WBIC
