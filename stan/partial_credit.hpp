// The likelihood declared in functions.stan, with its gradient by hand.
//
// A pair's logits are k * slope * ability - offset[k]. With u = exp(slope * ability) the normaliser
// is a polynomial in u, so a score costs one exp however many categories it has.
// A block's pairs go through its candidates together, one pair in each lane of a SIMD register.
#include <stan/math.hpp>

#include "lanes.hpp"

namespace partial_credit {

using simd::kLanes, simd::kLargestLog, simd::kZeros, simd::Lanes;
constexpr int kBlockPairs = 8;      // BLOCK_PAIRS in osce/irt/programs/blocks.py
constexpr int kMaxCategories = 30;  // MAX_CATEGORIES in osce/irt/design.py
constexpr int kMaxContrasts = 8;    // MAX_DOMAINS in osce/irt/domains.py
constexpr double kD = 1.7;

// Each candidate's contrasts between domains, side by side. An exam with one ability has none.
struct Profiles {
  int contrasts = 0;
  const int* candidate = nullptr;  // of each ability
  const double *loading = nullptr, *value = nullptr;
  double largest = 0;
  Lanes* d_value = nullptr;  // a register for each value, since adding up its lanes in every row would be slow
};

// A register's worth of pairs with one rater and as many steps, and a row for each candidate whom they marked.
struct Block {
  int pairs, steps, rows;
  const int* who;       // each row's place among the abilities
  const double* score;  // kBlockPairs to a row; -1 for none
  const double *log_slope, *threshold, *reached, *loading;
  double *d_log_slope, *d_threshold;

  // Of values that are laid out pair by pair. A lane with no pair repeats the last, and has no scores.
  Lanes load(const double* values, int stride) const {
    Lanes lanes = kZeros;
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = values[std::min(lane, pairs - 1) * stride];
    return lanes;
  }

  void store(Lanes lanes, double* values, int stride) const {
    for (int lane = 0; lane < pairs; ++lane) values[lane * stride] = lanes[lane];
  }
};

// Unrolled, so that the loadings stay in registers.
template <typename Work>
void each_contrast(int contrasts, Work work) {
#pragma GCC unroll 8
  for (int e = 0; e < kMaxContrasts; ++e) {
    if (e < contrasts) work(e);
  }
}

// Returns a block's log likelihood and fills in its gradient. Every derivative is a residual: what was
// observed less what was expected. With kSteps known, and not 0, the sums stay in registers.
template <int kSteps, bool kProfiled>
[[gnu::flatten]] double accumulate(const Block block, const double* ability, double largest_ability, double* d_ability,
                                   const Profiles profiles) {
  constexpr int kSize = kSteps ? kSteps : kMaxCategories;
  const int steps = kSteps ? kSteps : block.steps;
  const Lanes slope = kD * simd::exp(block.load(block.log_slope, 1));
  Lanes height[kSize], offset[kSize], weight[kSize], term[kSize], expected[kSize], largest_offset = kZeros;
  for (int k = 0; k < steps; ++k) {
    height[k] = slope * block.load(block.threshold + k, steps);
    offset[k] = k ? offset[k - 1] + height[k] : height[k];
    weight[k] = simd::exp(-offset[k]);
    expected[k] = kZeros;
    largest_offset = simd::max(largest_offset, simd::max(offset[k], -offset[k]));
  }
  const int contrasts = kProfiled ? profiles.contrasts : 0;
  Lanes loading[kMaxContrasts]{}, largest_x = largest_ability * slope;
  for (int e = 0; e < contrasts; ++e) {
    loading[e] = slope * block.load(block.loading + e, contrasts);
    largest_x += profiles.largest * simd::max(loading[e], -loading[e]);
  }
  // A log costs more than the rest together, so normalisers are multiplied up while that cannot overflow.
  const double largest_log_total = simd::largest(double(steps) * largest_x + largest_offset) + 4;
  const bool polynomial_is_safe = largest_log_total < kLargestLog;
  const int rows_per_log = polynomial_is_safe ? static_cast<int>(kLargestLog / largest_log_total) : 1;

  Lanes log_lik = kZeros, d_log_slope = kZeros;
  for (int first = 0; first < block.rows; first += rows_per_log) {
    Lanes normaliser = kZeros + 1;
    for (int row = first; row < std::min(first + rows_per_log, block.rows); ++row) {
      const Lanes given = simd::load(block.score + row * kBlockPairs);
      const int own = kProfiled ? profiles.candidate[block.who[row]] * contrasts : 0;
      Lanes x = slope * ability[block.who[row]];
      each_contrast(contrasts, [&](int e) { x += loading[e] * profiles.value[own + e]; });
      Lanes residual = simd::max(given, kZeros), total = kZeros + 1;
      const Lanes present = given + 1 - residual;
      log_lik += residual * x;
      if (polynomial_is_safe) {
        const Lanes u = simd::small_exp(x);
        Lanes power = u;
        for (int k = 0; k < steps; ++k, power *= u) total += term[k] = weight[k] * power;
      } else {
        Lanes top = kZeros;
        for (int k = 0; k < steps; ++k) top = simd::max(top, (k + 1.0) * x - offset[k]);
        total = simd::exp(-top);
        for (int k = 0; k < steps; ++k) total += term[k] = simd::exp((k + 1.0) * x - offset[k] - top);
        log_lik -= present * top;
      }
      normaliser *= 1 + present * (total - 1);
      const Lanes share = present / total;
      for (int k = 0; k < steps; ++k) {
        const Lanes probability = term[k] * share;
        expected[k] += probability;
        residual -= (k + 1.0) * probability;
      }
      d_log_slope += residual * x;
      d_ability[block.who[row]] += simd::sum(residual * slope);
      each_contrast(contrasts, [&](int e) { profiles.d_value[own + e] += residual * loading[e]; });
    }
    log_lik -= simd::log(normaliser);
  }

  Lanes expected_to_reach = kZeros, has_pair = kZeros;
  for (int lane = 0; lane < block.pairs; ++lane) has_pair[lane] = 1;
  for (int k = steps - 1; k >= 0; --k) {
    const Lanes reached = has_pair * block.load(block.reached + k, steps);
    const Lanes excess = reached - (expected_to_reach += expected[k]);
    log_lik -= reached * height[k];
    d_log_slope -= excess * height[k];
    block.store(-slope * excess, block.d_threshold + k, steps);
  }
  block.store(d_log_slope, block.d_log_slope, 1);
  return simd::sum(log_lik);
}

template <bool kProfiled>
constexpr std::array kUnrolled{accumulate<0, kProfiled>, accumulate<1, kProfiled>, accumulate<2, kProfiled>,
                               accumulate<3, kProfiled>, accumulate<4, kProfiled>};

// Returns the log likelihood of every block, and adds to its gradient by the sums, whose values are given.
template <bool kProfiled, typename Scores>
double over_blocks(const Scores& scores, const Eigen::VectorXd& value, Eigen::VectorXd& gradient, Profiles profiles) {
  const auto& [shapes, who, score, reached] = scores;
  // The sums are the abilities, then the pairs' log slopes, then the thresholds.
  const int first_threshold = value.size() - reached.size();
  int row = 0, c = first_threshold, t = first_threshold;
  for (const auto& shape : shapes) c -= shape[0];
  const int first_pair = c;
  const double largest_ability = value.head(c).cwiseAbs().maxCoeff();
  double log_lik = 0;
  for (const auto& shape : shapes) {
    const int steps = shape[1], rows = shape[2];
    stan::math::check_less("partial_credit_log_lik", "steps", steps, kMaxCategories);
    const auto unrolled = kUnrolled<kProfiled>[steps < kUnrolled<kProfiled>.size() ? steps : 0];
    for (int first = 0; first < shape[0]; first += kLanes) {
      const Block block{std::min(kLanes, shape[0] - first), steps, rows, &who[row], &score[row * kBlockPairs + first],
                        &value[c], &value[t], &reached[t - first_threshold],
                        profiles.loading + (c - first_pair) * profiles.contrasts, &gradient[c], &gradient[t]};
      log_lik += unrolled(block, value.data(), largest_ability, gradient.data(), profiles);
      c += block.pairs, t += block.pairs * steps;
    }
    row += rows;
  }
  return log_lik;
}

}  // namespace partial_credit

template <typename Scores, typename Sums, typename Effects>
stan::return_type_t<Effects> partial_credit_log_lik(const Scores& scores, const Sums& sums, const Effects& effects_in,
                                                    std::ostream*) {
  using namespace stan::math;
  const auto& effects = to_ref(effects_in);
  const sparse::Matrix adding = sparse::matrix(sums, effects.size());
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(adding.rows());
  const double log_lik = partial_credit::over_blocks<false>(scores, adding * value_of(effects).eval(), gradient, {});

  auto result = make_partials_propagator(effects);
  if constexpr (stan::is_autodiff_v<Effects>) partials<0>(result) = (adding.transpose() * gradient).eval();
  return result.build(log_lik);
}

template <typename Scores, typename Sums, typename Effects, typename Loadings, typename Profiled>
stan::return_type_t<Effects> profiled_log_lik(const Scores& scores, const Sums& sums, const Effects& effects_in,
                                              const std::vector<int>& candidate, const Loadings& loadings,
                                              const Profiled& profiles, std::ostream*) {
  using namespace stan::math;
  using namespace partial_credit;
  check_less_or_equal("profiled_log_lik", "contrasts", profiles.cols(), kMaxContrasts);
  const auto& effects = to_ref(effects_in);
  const sparse::Matrix adding = sparse::matrix(sums, effects.size());
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(adding.rows());
  const Eigen::MatrixXd value = value_of(profiles).transpose();
  // It is kept between calls, since the system would otherwise take its pages back each time.
  static thread_local std::vector<Lanes> by_lane;
  by_lane.assign(value.size(), kZeros);
  const Profiles laid{int(value.rows()), candidate.data(), loadings.data(), value.data(), value.cwiseAbs().maxCoeff(),
                      by_lane.data()};
  const double log_lik = over_blocks<true>(scores, adding * value_of(effects).eval(), gradient, laid);

  auto result = make_partials_propagator(effects, profiles);
  if constexpr (stan::is_autodiff_v<Effects>) {
    Eigen::MatrixXd summed(value.rows(), value.cols());
    std::transform(by_lane.begin(), by_lane.end(), summed.data(), simd::sum);
    partials<0>(result) = (adding.transpose() * gradient).eval();
    partials<1>(result) = Eigen::MatrixXd(summed.transpose());
  }
  return result.build(log_lik);
}
