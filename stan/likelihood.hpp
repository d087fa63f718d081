// The likelihoods that functions.stan declares, joined to Stan's automatic differentiation.
#include <stan/math.hpp>

#include "partial_credit.hpp"

template <typename Scores, typename Sums, typename Effects>
stan::return_type_t<Effects> partial_credit_log_lik(const Scores& scores, const Sums& sums, const Effects& effects_in,
                                                    std::ostream*) {
  using namespace stan::math;
  const auto& effects = to_ref(effects_in);
  const auto found = partial_credit::at(scores, sparse::Matrix(sums), value_of(effects));
  auto result = make_partials_propagator(effects);
  if constexpr (stan::is_autodiff_v<Effects>) partials<0>(result) = found.gradient;
  return result.build(found.log);
}

template <typename Scores, typename Sums, typename Effects, typename Scale, typename Raw, typename Parts, typename X>
sparse::Vector<X> with_form(const Scores& scores, const Sums& sums, const Effects& effects_in, const Scale& scale,
                            const Raw& raw_in, const Parts& parts_in, const X& x_in, std::ostream*) {
  using namespace stan::math;
  stan::arena_t<sparse::Vector<X>> effects = effects_in, raw = raw_in, x = x_in;
  const sparse::Matrix parts(parts_in);
  stan::arena_t<Eigen::VectorXd> raw_value = value_of(raw);
  stan::arena_t<Eigen::VectorXd> form = value_of(scale) * raw_value + parts * value_of(x);
  Eigen::VectorXd all(effects.size() + form.size());
  all << value_of(effects), form;
  const auto found = partial_credit::at(scores, sparse::Matrix(sums), all);
  stan::arena_t<sparse::Vector<X>> result = Eigen::VectorXd(Eigen::Vector2d(found.log, form.squaredNorm()));
  if constexpr (stan::is_autodiff_v<X>) {
    reverse_pass_callback([=, gradient = to_arena(found.gradient)]() mutable {
      effects.adj() += result(0).adj() * gradient.head(effects.size());
      const Eigen::VectorXd by_form = result(0).adj() * gradient.tail(form.size()) + 2 * result(1).adj() * form;
      Eigen::VectorXd by_x = Eigen::VectorXd::Zero(x.size());
      parts.add_transposed(by_form.data(), by_x.data());
      x.adj() += by_x;
      raw.adj() += scale.val() * by_form;
      scale.adj() += by_form.dot(raw_value);
    });
  }
  return result;
}
