// Candidates' profiles: how far each is stronger in some domains than in others. See osce/irt/programs/profiles.py.

/** The inverse of a lower triangular matrix. Stan's own uses Eigen's matrix products, which toolchain.py rules out. */
matrix lower_inverse(matrix lower_part) {
  int E = rows(lower_part);
  matrix[E, E] inverted = rep_matrix(0, E, E);
  for (e in 1 : E) {
    inverted[e, e] = inv(lower_part[e, e]);
    for (f in 1 : e - 1) inverted[e, f] = -inverted[e, e] * (lower_part[e, f : e - 1] * inverted[f : e - 1, f]);
  }
  return inverted;
}

/** R, for which R' R is Wishart with E degrees of freedom (by Bartlett's factor), scaled to a mean variance of 1. */
matrix shape_lp(vector log_diagonal, vector below) {
  int E = rows(log_diagonal), first = 1;
  matrix[E, E] root = diag_matrix(exp(log_diagonal));
  for (e in 2 : E) {
    root[e, 1 : e - 1] = segment(below, first, e - 1)';
    first += e - 1;
  }
  real size = dot_self(to_vector(root));
  target += dot_product(linspaced_vector(E, 1, E), log_diagonal) - 0.5 * size;
  return root * sqrt(E / size);
}

/**
 * A row for each candidate: (z + standing * tilt') * root, where z is standard normal and each column sums to zero.
 * As in pooling.stan, `raw` is in units of a guess at the posterior's spread, which here is a matrix. It is also measured
 * from a guess at the posterior's mean. Without that, a spread that is nearly nothing is slow to move.
 */
matrix profiles_lp(array[] vector raw, vector standing, vector tilt, matrix root, data matrix information,
                   data matrix evidence) {
  int J = rows(standing), E = rows(root);
  matrix[E, E] precision = add_diag(product(product(root, information), root'), 1);
  matrix[E, E] narrow = lower_inverse(cholesky_decompose(0.5 * (precision + precision')));
  matrix[E + 1, E] trusted = product(append_row(root', tilt'), product(narrow', narrow));
  matrix[J, E] sampled;
  for (e in 1 : E) sampled[ : , e] = raw[e];
  matrix[J, E] tilted = product(append_col(append_col(sampled, evidence), standing), append_row(narrow, trusted));
  // This is the sum of squares of z, multiplied out so that z need not be made.
  target += -0.5 * (dot_self(to_vector(tilted)) + dot_self(standing) * dot_self(tilt)) + standing' * tilted * tilt;
  target += (J - 1) * sum(log(diagonal(narrow)));  // the Jacobian
  return product(tilted, root);
}
