// Products with the sparse matrices among a program's data, which outlive the reverse pass.
// Stan's csr_matrix_times_vector checks and copies its matrix on every call, which takes longer than the product.
#include <stan/math.hpp>

namespace sparse {

using Matrix = Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>;
template <typename... Inputs>
using Vector = Eigen::Matrix<stan::return_type_t<Inputs...>, -1, 1>;

template <typename Laid>
Matrix matrix(const Laid& laid, Eigen::Index width) {
  const auto& [value, column, start] = laid;
  return Matrix(start.size() - 1, width, value.size(), start.data(), column.data(), value.data());
}

}  // namespace sparse

template <typename Laid, typename X>
sparse::Vector<X> times(const Laid& laid, const X& x_in, std::ostream*) {
  using namespace stan::math;
  stan::arena_t<sparse::Vector<X>> x = x_in;
  const sparse::Matrix m = sparse::matrix(laid, x.size());
  stan::arena_t<sparse::Vector<X>> result = Eigen::VectorXd(m * value_of(x).eval());
  if constexpr (stan::is_autodiff_v<X>) {
    reverse_pass_callback([=]() mutable { x.adj() += (m.transpose() * result.adj().eval()).eval(); });
  }
  return result;
}

template <typename A, typename Y, typename Laid, typename X>
sparse::Vector<X> plus_transposed(const A& a_in, const std::vector<int>& sizes_in, const Y& y_in, const Laid& laid,
                                  const X& x_in, std::ostream*) {
  using namespace stan::math;
  stan::arena_t<sparse::Vector<X>> a = a_in, x = x_in, y = y_in;
  const auto sizes = to_arena(sizes_in);
  const sparse::Matrix m = sparse::matrix(laid, y.size());
  stan::arena_t<Eigen::VectorXd> y_value = value_of(y);
  Eigen::VectorXd value = m.transpose() * value_of(x).eval();
  for (int k = 0, first = 0; k < a.size(); first += sizes[k++]) {
    value.segment(first, sizes[k]) += value_of(a(k)) * y_value.segment(first, sizes[k]);
  }
  stan::arena_t<sparse::Vector<X>> result = value;
  if constexpr (stan::is_autodiff_v<X>) {
    reverse_pass_callback([=]() mutable {
      Eigen::VectorXd adjoint = result.adj();
      x.adj() += (m * adjoint).eval();
      for (int k = 0, first = 0; k < a.size(); first += sizes[k++]) {
        a(k).adj() += adjoint.segment(first, sizes[k]).dot(y_value.segment(first, sizes[k]));
        adjoint.segment(first, sizes[k]) *= a(k).val();
      }
      y.adj() += adjoint;
    });
  }
  return result;
}
