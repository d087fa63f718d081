// As many doubles as one SIMD register holds. Eigen's fixed arrays mix register widths here, and take twice as long.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace simd {

#if defined(__AVX512F__)
constexpr int kLanes = 8;
#elif defined(__AVX__)
constexpr int kLanes = 4;
#else
constexpr int kLanes = 2;
#endif
constexpr double kLargestLog = 690;  // of a double, with room to spare

using Lanes = double __attribute__((vector_size(8 * kLanes)));
using Bits = std::uint64_t __attribute__((vector_size(8 * kLanes)));
constexpr Lanes kZeros{};

inline Lanes load(const double* values) {
  Lanes lanes;
  std::memcpy(&lanes, values, sizeof lanes);
  return lanes;
}

inline Lanes max(Lanes a, Lanes b) { return a > b ? a : b; }

inline double sum(Lanes x) {
  double total = x[0] + x[1];
  for (int lane = 2; lane < kLanes; lane += 2) total += x[lane] + x[lane + 1];
  return total;
}

inline double largest(Lanes x) {
  double found = x[0];
  for (int lane = 1; lane < kLanes; ++lane) found = std::max(found, x[lane]);
  return found;
}

inline Lanes log(Lanes x) {
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = std::log(x[lane]);
  return x;
}

// exp(x) = 2^n * exp(r), by Taylor's series in r. It is exact to 1e-13 for |x| < kLargestLog, and nonsense beyond.
inline Lanes small_exp(Lanes x) {
  constexpr double kRounder = 0x1.8p52 + 1023;  // adding it leaves n's biased exponent in the lowest bits
  const Lanes shifted = x * M_LOG2E + kRounder, r = x - (shifted - kRounder) * M_LN2, r2 = r * r, r4 = r2 * r2;
  const Lanes low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
  const Lanes middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
  const Lanes high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800));
  return (Lanes)((Bits)shifted << 52) * (low + r4 * (middle + r4 * high));
}

inline Lanes exp(Lanes x) { return small_exp(-max(-max(x, kZeros - kLargestLog), kZeros - kLargestLog)); }

}  // namespace simd
