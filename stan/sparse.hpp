// Products with the sparse matrices among a program's data, which outlive the reverse pass.
// Stan's csr_matrix_times_vector checks and copies its matrix on every call, which takes longer than the product.
#include <stan/math.hpp>

namespace sparse {

// Its rows come in runs that have as many entries, and most have only a few, for which the loops are unrolled.
class Matrix {
 public:
  int rows = 0;

  template <typename Laid>
  explicit Matrix(const Laid& laid)
      : value_(std::get<0>(laid).data()), column_(std::get<1>(laid).data()), runs_(&std::get<2>(laid)) {
    for (int run = 0; run < runs_->size(); run += 2) rows += (*runs_)[run];
  }

  template <typename Result>
  void times(const double* __restrict x, Result* __restrict result) const {
    each_row([&](int row, const double* value, const int* column, auto length) {
      double sums[kAtOnce]{};
      int n = 0;
      for (; n + kAtOnce <= length; n += kAtOnce) {
        for (int k = 0; k < kAtOnce; ++k) sums[k] += value[n + k] * x[column[n + k]];
      }
      double sum = length < kAtOnce ? -0.0 : (sums[0] + sums[1]) + (sums[2] + sums[3]);
      for (; n < length; ++n) sum += value[n] * x[column[n]];
      result[row] = sum;
    });
  }

  template <typename X>
  void add_transposed(const X* __restrict x, double* __restrict result) const {
    each_row([&](int row, const double* value, const int* column, auto length) {
      const double factor = x[row];
      for (int n = 0; n < length; ++n) result[column[n]] += factor * value[n];
    });
  }

  Eigen::VectorXd operator*(const Eigen::VectorXd& x) const {
    Eigen::VectorXd result(rows);
    times(x.data(), result.data());
    return result;
  }

 private:
  static constexpr int kAtOnce = 4;  // sums, so that one addition need not wait for the last
  const double* value_;
  const int* column_;
  const std::vector<int>* runs_;

  template <typename Work>
  [[gnu::always_inline]] void each_row(Work work) const {
    for (int run = 0, row = 0, first = 0; run < runs_->size(); run += 2) {
      const auto rows_of = [&](auto length) {
        for (const int end = row + (*runs_)[run]; row < end; ++row, first += length) {
          work(row, value_ + first, column_ + first, length);
        }
      };
      switch (const int length = (*runs_)[run + 1]) {
        case 1: rows_of(std::integral_constant<int, 1>()); break;
        case 2: rows_of(std::integral_constant<int, 2>()); break;
        case 3: rows_of(std::integral_constant<int, 3>()); break;
        case 4: rows_of(std::integral_constant<int, 4>()); break;
        case 5: rows_of(std::integral_constant<int, 5>()); break;
        default: rows_of(length);
      }
    }
  }
};

template <typename... Inputs>
using Vector = Eigen::Matrix<stan::return_type_t<Inputs...>, -1, 1>;

}  // namespace sparse

template <typename Laid, typename X>
sparse::Vector<X> times(const Laid& laid, const X& x_in, std::ostream*) {
  using namespace stan::math;
  stan::arena_t<sparse::Vector<X>> x = x_in;
  const sparse::Matrix m(laid);
  stan::arena_t<sparse::Vector<X>> result = m * value_of(x);
  if constexpr (stan::is_autodiff_v<X>) {
    reverse_pass_callback([=]() mutable {
      Eigen::VectorXd adjoint = result.adj(), by_x = Eigen::VectorXd::Zero(x.size());
      m.add_transposed(adjoint.data(), by_x.data());
      x.adj() += by_x;
    });
  }
  return result;
}

template <typename A, typename Y, typename Laid, typename X>
sparse::Vector<X> plus_transposed(const A& a_in, const std::vector<int>& sizes_in, const Y& y_in, const Laid& laid,
                                  const X& x_in, std::ostream*) {
  using namespace stan::math;
  stan::arena_t<sparse::Vector<X>> a = a_in, x = x_in, y = y_in;
  const auto sizes = to_arena(sizes_in);
  const sparse::Matrix m(laid);
  stan::arena_t<Eigen::VectorXd> y_value = value_of(y);
  Eigen::VectorXd value(y.size());
  for (int k = 0, first = 0; k < a.size(); first += sizes[k++]) {
    value.segment(first, sizes[k]) = value_of(a(k)) * y_value.segment(first, sizes[k]);
  }
  m.add_transposed(Eigen::VectorXd(value_of(x)).data(), value.data());
  stan::arena_t<sparse::Vector<X>> result = value;
  if constexpr (stan::is_autodiff_v<X>) {
    reverse_pass_callback([=]() mutable {
      Eigen::VectorXd adjoint = result.adj();
      x.adj() += m * adjoint;
      for (int k = 0, first = 0; k < a.size(); first += sizes[k++]) {
        a(k).adj() += adjoint.segment(first, sizes[k]).dot(y_value.segment(first, sizes[k]));
        adjoint.segment(first, sizes[k]) *= a(k).val();
      }
      y.adj() += adjoint;
    });
  }
  return result;
}
