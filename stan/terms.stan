// The data that describe a program's pooled terms. The first term is ability. See osce/irt/programs/pooling.py.
int<lower=0> K, N, H, Z;     // terms, their effects, unseen directions, and effects that have a mean taken off
array[K] int term_size;
vector[K] error_variance;    // roughly, of one effect as the scores alone would estimate it
array[H] int unseen_term;    // the rows of `unseen` are orthonormal directions that the scores cannot see
array[Z] int centred, centred_group;
array[2] int n_unseen, n_group_means;
tuple(vector[n_unseen[1]], array[n_unseen[1]] int, array[n_unseen[2]] int) unseen;
tuple(vector[n_group_means[1]], array[n_group_means[1]] int, array[n_group_means[2]] int) group_means;
