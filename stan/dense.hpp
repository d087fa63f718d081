// The product of two matrices, a column at a time. Eigen's own needs an alignment that toolchain.py rules out.
#include <stan/math.hpp>

template <typename X, typename A>
Eigen::Matrix<stan::return_type_t<X, A>, -1, -1> product(const X& x_in, const A& a_in, std::ostream*) {
  using namespace stan::math;
  using Values = stan::arena_t<Eigen::MatrixXd>;
  stan::arena_t<Eigen::Matrix<stan::return_type_t<X>, -1, -1>> x = x_in;
  stan::arena_t<Eigen::Matrix<stan::return_type_t<A>, -1, -1>> a = a_in;
  Values x_value = value_of(x), a_value = value_of(a);
  Eigen::MatrixXd value(x.rows(), a.cols());
  for (int k = 0; k < a.cols(); ++k) value.col(k).noalias() = x_value * a_value.col(k);
  stan::arena_t<Eigen::Matrix<stan::return_type_t<X, A>, -1, -1>> result = value;
  if constexpr (stan::is_autodiff_v<X> || stan::is_autodiff_v<A>) {
    reverse_pass_callback([=]() mutable {
      const Eigen::MatrixXd adjoint = result.adj();
      for (int k = 0; k < a.rows(); ++k) {
        if constexpr (stan::is_autodiff_v<X>) x.col(k).adj() += (adjoint * a_value.row(k).transpose()).eval();
        if constexpr (stan::is_autodiff_v<A>) a.row(k).adj() += (x_value.col(k).transpose() * adjoint).eval();
      }
    });
  }
  return result;
}
