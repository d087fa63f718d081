// The likelihood declared in functions.stan, with its gradient by hand.
//
// A pair's logits are k * slope * ability - offset[k]. With u = exp(slope * ability) the normaliser
// is a polynomial in u, so a score costs one exp however many categories it has.
#include <stan/math.hpp>

#include <algorithm>
#include <ostream>
#include <vector>

namespace partial_credit {

constexpr int kLanes = 8;               // scores handled at once, in SIMD registers
constexpr int kMaxCategories = 30;      // MAX_CATEGORIES in osce/irt/design.py
constexpr double kSafeLogit = 300.0;    // below this, no term of the polynomial overflows a double
constexpr double kSafeProduct = 1e150;  // below this, one more normaliser can be multiplied in

using Lanes = Eigen::Array<double, kLanes, 1>;
constexpr double kPresent[2 * kLanes] = {1, 1, 1, 1, 1, 1, 1, 1};

struct Pair {
  int scores, steps;
  const int* score;
  const int* candidate;  // from 1, as in Stan
  double slope;
  const double* threshold;
};

// One pair's category probabilities, for a block of scores at a time.
struct Categories {
  int steps;
  double offset[kMaxCategories], weight[kMaxCategories];
  bool polynomial_is_safe;

  Categories(const Pair& pair, double largest_ability) : steps(pair.steps) {
    double largest_offset = offset[0] = 0;
    for (int k = 1; k <= steps; ++k) {
      offset[k] = offset[k - 1] + pair.slope * pair.threshold[k - 1];
      weight[k] = std::exp(-offset[k]);
      largest_offset = std::max(largest_offset, std::abs(offset[k]));
    }
    polynomial_is_safe = steps * std::abs(pair.slope) * largest_ability + largest_offset < kSafeLogit;
  }

  // Fills term[1..steps] with unnormalised probabilities and `total` with their normaliser.
  // Returns the log of the factor that was taken out of both to keep them finite.
  Lanes terms(const Lanes& x, Lanes* term, Lanes& total) const {
    if (polynomial_is_safe) {
      const Lanes u = x.exp();
      Lanes power = total = Lanes::Ones();
      for (int k = 1; k <= steps; ++k) {
        power *= u;
        total += term[k] = weight[k] * power;
      }
      return Lanes::Zero();
    }
    Lanes top = Lanes::Zero();
    for (int k = 1; k <= steps; ++k) top = top.max(k * x - offset[k]);
    total = (-top).exp();
    for (int k = 1; k <= steps; ++k) total += term[k] = (k * x - offset[k] - top).exp();
    return top;
  }
};

// One pair's values, score by score, with room for the last block to overrun.
struct Scratch {
  std::vector<double> ability, score, residual;
  explicit Scratch(int scores) : ability(scores + kLanes), score(ability), residual(ability) {}
};

// Returns one pair's log likelihood and adds its gradient to the d_ arguments.
// Every derivative is a residual: what was observed less what was expected.
inline double accumulate(const Pair& pair, const double* ability, double largest_ability, Scratch& scratch,
                         double* d_ability, double& d_slope, double* d_threshold) {
  // Gathering and scattering have loops of their own, so that the one between runs on whole registers.
  int count[kMaxCategories] = {};
  for (int n = 0; n < pair.scores; ++n) {
    scratch.ability[n] = ability[pair.candidate[n] - 1];
    scratch.score[n] = pair.score[n];
    ++count[pair.score[n]];
  }
  const Categories categories(pair, largest_ability);
  Lanes term[kMaxCategories], expected_count[kMaxCategories];
  for (int k = 1; k <= pair.steps; ++k) expected_count[k].setZero();
  // A log costs as much as the rest together, so normalisers are multiplied up and logged once.
  Lanes log_lik = Lanes::Zero(), normaliser = Lanes::Ones(), slope_gradient = Lanes::Zero();

  for (int first = 0; first < pair.scores; first += kLanes) {
    const Lanes present = Lanes::Map(kPresent + std::max(0, first + kLanes - pair.scores));
    const Lanes theta = present * Lanes::Map(&scratch.ability[first]), score = Lanes::Map(&scratch.score[first]);
    const Lanes x = pair.slope * theta;
    Lanes total;
    const Lanes log_factor = categories.terms(x, term, total);
    log_lik += score * x - present * log_factor;
    normaliser *= present * total + (1 - present);
    if (normaliser.maxCoeff() > kSafeProduct) log_lik -= normaliser.log(), normaliser.setOnes();

    const Lanes share = present / total;
    Lanes residual = score;
    for (int k = 1; k <= pair.steps; ++k) {
      const Lanes probability = term[k] * share;
      expected_count[k] += probability;
      residual -= k * probability;
    }
    slope_gradient += residual * theta;
    Lanes::Map(&scratch.residual[first]) = residual;
  }
  for (int n = 0; n < pair.scores; ++n) d_ability[pair.candidate[n] - 1] += pair.slope * scratch.residual[n];

  double result = (log_lik - normaliser.log()).sum(), excess_above = 0;
  d_slope = slope_gradient.sum();
  for (int k = pair.steps; k >= 1; --k) {
    result -= count[k] * categories.offset[k];
    excess_above += count[k] - expected_count[k].sum();
    d_threshold[k - 1] = -pair.slope * excess_above;
    d_slope -= pair.threshold[k - 1] * excess_above;
  }
  return result;
}

}  // namespace partial_credit

template <typename Ability, typename Slope, typename Threshold>
stan::return_type_t<Ability, Slope, Threshold> partial_credit_log_lik(
    const std::vector<int>& score, const std::vector<int>& candidate,
    const std::vector<int>& pair_scores, const std::vector<int>& pair_steps,
    const Ability& ability_in, const Slope& slope_in, const Threshold& threshold_in, std::ostream*) {
  using namespace stan::math;
  check_less("partial_credit_log_lik", "pair_steps", pair_steps, partial_credit::kMaxCategories);
  const auto& ability = to_ref(ability_in);
  const auto& slope = to_ref(slope_in);
  const auto& threshold = to_ref(threshold_in);
  const Eigen::VectorXd theta = value_of(ability), a = value_of(slope), b = value_of(threshold);
  Eigen::VectorXd d_theta = Eigen::VectorXd::Zero(theta.size()), d_a(a.size()), d_b(b.size());

  partial_credit::Scratch scratch(*std::max_element(pair_scores.begin(), pair_scores.end()));
  const double largest_ability = theta.cwiseAbs().maxCoeff();
  double log_lik = 0;
  for (int c = 0, n = 0, t = 0; c < a.size(); n += pair_scores[c], t += pair_steps[c], ++c) {
    const partial_credit::Pair pair{pair_scores[c], pair_steps[c], &score[n], &candidate[n], a[c], &b[t]};
    log_lik += partial_credit::accumulate(pair, theta.data(), largest_ability, scratch, d_theta.data(), d_a[c], &d_b[t]);
  }

  auto result = make_partials_propagator(ability, slope, threshold);
  if constexpr (stan::is_autodiff_v<Ability>) partials<0>(result) = d_theta;
  if constexpr (stan::is_autodiff_v<Slope>) partials<1>(result) = d_a;
  if constexpr (stan::is_autodiff_v<Threshold>) partials<2>(result) = d_b;
  return result.build(log_lik);
}
