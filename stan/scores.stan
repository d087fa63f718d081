// The data that every model of items has. See osce/irt/programs/blocks.py.
int<lower=1> C, T;  // rater and item pairs, and their thresholds
int<lower=1> blocks, block_rows, sum_rows, sum_terms;
tuple(array[blocks, 3] int, array[block_rows] int, vector[8 * block_rows], vector[T]) scores;
tuple(vector[sum_terms], array[sum_terms] int, array[sum_rows + 1] int) sums;
real<lower=0, upper=1> temperature;  // 1, except for WBIC
