// The generalised partial credit model's log likelihood, with its gradient by hand.
//
// A pair's logits are k * slope * ability - offset[k]. With u = exp(slope * ability) the normaliser
// is a polynomial in u, so a score costs one exp however many categories it has.
// A pair goes through its post's ratings in single precision, one rating in each lane of a SIMD register.
// Sums over more than one post are in double precision.
#include <stan/math.hpp>

#include "lanes.hpp"

namespace partial_credit {

using simd::kLanes, simd::kLargestLog, simd::kZeros, simd::Lanes;
constexpr int kWords = 16;          // WORDS in osce/irt/programs/scores.py, and the most lanes that a register has
constexpr int kBatch = 4 * kWords;  // the scores that those words hold
constexpr int kMaxCategories = 30;  // MAX_CATEGORIES in osce/irt/design.py
constexpr float kD = 1.7f;

// Some of the sums, and the gradient by them. Each array can be read and written a whole register past its end.
struct Sums {
  const float* value;
  float* gradient;
};

// One rater at one station. The first row of `seen` is the ratings' abilities, and any others are their profiles.
struct Post {
  int ratings, contrasts, row_length;
  Sums seen;
};

// One item of a post.
struct Pair {
  int steps;
  float slope, largest_logit;
  const int* scores;  // a byte each, and -1 for none
  const double* loading;
  const float *offset, *weight;
};

// What the gradient needs from a pair's scores.
struct Expected {
  float residual_x;             // each score less its expectation, times slope * ability
  float count[kMaxCategories];  // of each category above the lowest
};

// What the log likelihood needs from a post's scores.
struct Totals {
  Lanes given_x = kZeros;
  simd::LogProduct normaliser;
};

// With kSteps known, and not 0, the sums stay in registers. A polynomial that could overflow is done the slow way.
template <int kSteps, bool kProfiled, bool kPolynomial>
[[gnu::always_inline]] inline void score(const Post post, const Pair pair, Totals& totals, Expected& expected) {
  const int steps = kSteps ? kSteps : pair.steps, contrasts = kProfiled ? post.contrasts : 0;
  Lanes term[kSteps ? kSteps : kMaxCategories], count[kSteps ? kSteps : kMaxCategories], residual_x = kZeros;
  for (int k = 0; k < steps; ++k) count[k] = kZeros;
  for (unsigned first = 0; first < post.ratings; first += kLanes) {
    const Lanes given = simd::byte_of(simd::load(pair.scores + first / kBatch * kWords + first % kWords), first / kWords % 4);
    Lanes x = simd::load(post.seen.value + first);
    for (int e = 0; e < contrasts; ++e) {
      x += float(pair.loading[e]) * simd::load(post.seen.value + first + (e + 1) * post.row_length);
    }
    x *= pair.slope;
    Lanes residual = simd::max(given, kZeros), total = kZeros + 1;
    const auto present = given >= 0;
    totals.given_x += residual * x;
    if constexpr (kPolynomial) {
      const Lanes u = present ? simd::small_exp(x) : kZeros;
      Lanes power = u;
      for (int k = 0; k < steps; ++k, power *= u) total += term[k] = pair.weight[k] * power;
    } else {
      Lanes top = kZeros;
      for (int k = 0; k < steps; ++k) top = simd::max(top, (k + 1.f) * x - pair.offset[k]);
      top = present ? top : kZeros;
      total = simd::exp(-top);
      for (int k = 0; k < steps; ++k) total += term[k] = present ? simd::exp((k + 1.f) * x - pair.offset[k] - top) : kZeros;
      totals.given_x -= top;
    }
    totals.normaliser.multiply(total);
    const Lanes share = 1 / total;
    for (int k = 0; k < steps; ++k) {
      const Lanes probability = term[k] * share;
      count[k] += probability;
      residual -= (k + 1.f) * probability;
    }
    residual_x += residual * x;
    for (int e = 0; e <= contrasts; ++e) {
      float* gradient = post.seen.gradient + first + e * post.row_length;
      simd::store(simd::load(gradient) + residual * (e ? pair.slope * float(pair.loading[e - 1]) : pair.slope), gradient);
    }
  }
  expected.residual_x = simd::sum(residual_x);
  for (int k = 0; k < steps; ++k) expected.count[k] = simd::sum(count[k]);
}

template <bool kProfiled>
[[gnu::always_inline]] inline void score(const Post post, const Pair pair, Totals& totals, Expected& expected) {
  if (!(pair.largest_logit < kLargestLog - 4)) return score<0, kProfiled, false>(post, pair, totals, expected);
  switch (pair.steps) {
    case 1: return score<1, kProfiled, true>(post, pair, totals, expected);
    case 2: return score<2, kProfiled, true>(post, pair, totals, expected);
    case 3: return score<3, kProfiled, true>(post, pair, totals, expected);
    case 4: return score<4, kProfiled, true>(post, pair, totals, expected);
    default: return score<0, kProfiled, true>(post, pair, totals, expected);
  }
}

inline Eigen::ArrayXf padded(Eigen::Index size) { return Eigen::ArrayXf::Zero(size + kLanes); }

inline Eigen::ArrayXf exp(Eigen::ArrayXf values) {
  for (int n = 0; n + kLanes <= values.size(); n += kLanes) simd::store(simd::exp(simd::load(&values[n])), &values[n]);
  return values;
}

// Every pair's slope, and the offset of each category above the lowest.
struct Curves {
  Eigen::ArrayXf slope, offset, weight, largest_offset;

  Curves(const std::vector<int>& steps, const float* log_slope, const float* threshold, int thresholds)
      : slope(padded(steps.size())), offset(padded(thresholds)), largest_offset(steps.size()) {
    std::copy_n(log_slope, steps.size(), slope.data());
    slope = kD * exp(slope);
    for (int c = 0, t = 0; c < steps.size(); ++c) {
      float sum = 0, largest = 0;
      for (const int end = t + steps[c]; t < end; ++t) {
        offset[t] = sum += slope[c] * threshold[t];
        largest = std::max(largest, std::abs(sum));
      }
      largest_offset[c] = largest;
    }
    weight = exp(-offset);
  }
};

// Returns the log likelihood, and fills in its gradient by the sums. Every derivative is what was observed less what was
// expected. The sums are a row of abilities and one for each contrast, then the pairs' log slopes, then the thresholds.
template <bool kProfiled, typename Scores>
double over_posts(const Scores& scores, const Sums sums) {
  const auto& [post_pairs, post_ratings, steps, packed, reached, loadings] = scores;
  const int contrasts = loadings.rows(), ratings = std::accumulate(post_ratings.begin(), post_ratings.end(), 0);
  const int first_pair = (1 + contrasts) * ratings, first_threshold = first_pair + steps.size();
  const float* threshold = sums.value + first_threshold;
  const Curves curves(steps, sums.value + first_pair, threshold, reached.size());
  const Eigen::Map<const Eigen::ArrayXf> seen(sums.value, first_pair);
  const float largest_ability = seen.head(ratings).abs().maxCoeff();
  const float largest_contrast = kProfiled ? seen.tail(first_pair - ratings).abs().maxCoeff() : 0;

  const int* given = packed.data();
  double log_lik = 0;
  Totals totals;
  Expected expected;
  for (int q = 0, rating = 0, c = 0, t = 0; q < post_pairs.size(); rating += post_ratings[q++]) {
    const Post post{post_ratings[q], contrasts, ratings, {sums.value + rating, sums.gradient + rating}};
    for (const int end = c + post_pairs[q]; c < end; t += steps[c++]) {
      const float slope = curves.slope[c];
      const float reach = largest_ability + (kProfiled ? largest_contrast * loadings.col(c).template lpNorm<1>() : 0);
      const Pair pair{steps[c], slope, steps[c] * slope * reach + curves.largest_offset[c], given,
                      loadings.data() + c * contrasts, &curves.offset[t], &curves.weight[t]};
      score<kProfiled>(post, pair, totals, expected);
      given += (post.ratings + kBatch - 1) / kBatch * kWords;

      float expected_to_reach = 0, by_log_slope = expected.residual_x, given_offset = 0;
      for (int k = pair.steps - 1; k >= 0; --k) {
        const float height = slope * threshold[t + k], observed = reached[t + k];
        const float excess = observed - (expected_to_reach += expected.count[k]);
        given_offset += observed * height;
        by_log_slope -= excess * height;
        sums.gradient[first_threshold + t + k] = -slope * excess;
      }
      sums.gradient[first_pair + c] = by_log_slope;
      log_lik -= given_offset;
    }
    log_lik += simd::sum(std::exchange(totals.given_x, kZeros));
  }
  return log_lik - totals.normaliser.log();
}

struct Likelihood {
  double log;
  Eigen::VectorXd gradient;
};

// Of the effects that `adding` turns into the sums.
template <typename Scores>
Likelihood at(const Scores& scores, const sparse::Matrix& adding, const Eigen::VectorXd& effects) {
  Eigen::ArrayXf value = padded(adding.rows), gradient = padded(adding.rows);
  adding.times(effects.data(), value.data());
  const Sums sums{value.data(), gradient.data()};
  const bool profiled = std::get<5>(scores).rows() > 0;
  Likelihood found{profiled ? over_posts<true>(scores, sums) : over_posts<false>(scores, sums),
                   Eigen::VectorXd::Zero(effects.size())};
  adding.add_transposed(gradient.data(), found.gradient.data());
  return found;
}

}  // namespace partial_credit
