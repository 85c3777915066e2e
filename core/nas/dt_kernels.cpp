#include "core/nas/dt_kernels.hpp"

#include "core/device/warp.hpp"

namespace recko::nas {
namespace {

using Record = Packet<double, 4>;

// Entry c of a source's records runs through the powers of a base, modulo a prime. They repeat
// after prime - 1 records.
constexpr Index prime0 = 421, prime1 = 419, prime2 = 1427, prime3 = 3527;

/// An array of `length`, stretched to `whole` as the reference program does it.
struct Stretched {
  Vector<const double> values;
  Index length;
  Index whole;

  KOKKOS_INLINE_FUNCTION double entry(Index j) const {
    if (length == 0) return 0;
    if (j == whole - 1) return values(length - 1);
    if (j == 0) return values(0);
    if (j < length - 2) return (values(j) + values(j + 1)) / 2;
    return j == length - 2 ? values(j) / 2 : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION Record operator[](Index t) const {
    Record record;
    const Index j = 4 * t;
    if (length == whole) {
      for (int c = 0; c < 4; ++c) record.at[c] = values(j + c);
    } else if (t > 0 && j + 4 < length) {
      for (int c = 0; c < 4; ++c) record.at[c] = (values(j + c) + values(j + c + 1)) / 2;
    } else {
      for (int c = 0; c < 4; ++c) record.at[c] = entry(j + c);
    }
    return record;
  }
};

/// |w a - b|^2
KOKKOS_FORCEINLINE_FUNCTION double gap(double w, const Record& a, const Record& b) {
  double sum = 0;
  for (int c = 0; c < 4; ++c) sum += (w * a.at[c] - b.at[c]) * (w * a.at[c] - b.at[c]);
  return sum;
}

/// Record t takes b[t - 1 + choice], and its choice of 0, 1 or 2 depends on the one before. A Rule
/// holds the choice for each previous one, in two bits each, so all rules can be found at once.
using Rule = unsigned;

KOKKOS_INLINE_FUNCTION unsigned follow(Rule rule, unsigned previous) {
  return rule >> (2 * previous) & 3U;
}

KOKKOS_FORCEINLINE_FUNCTION Rule rule_of(const Stretched& a, const Stretched& b, double w,
                                         Index t) {
  const Record before = b[t - 1];
  const Record here = b[t];
  const double stay = gap(1, a[t], here);
  const double ahead = gap(1, a[t + 1], b[t + 1]);
  const double least = ahead < stay ? ahead : stay;
  const unsigned otherwise = ahead < stay ? 2 : 1;
  const auto choose = [&](double behind) { return behind < least ? 0 : otherwise; };
  // Times 0b010101, one choice fills all three 2-bit fields of a rule.
  if (t == 1) return 0b010101U * choose(gap(1, a[0], before));  // The first record stays as it is.
  return choose(gap(w, b[t - 2], before)) | choose(gap(w, before, before)) << 2U |
         choose(gap(w, here, before)) << 4U;
}

/// Joins the rules from t backwards until the outcome no longer depends on what came before. That
/// takes a few records, and ends at record 1 at the latest.
KOKKOS_INLINE_FUNCTION unsigned choice_at(const Vector<std::uint8_t>& rules, Index t) {
  Rule joined = rules(t);
  while (joined != 0b010101U * (joined & 3U)) {
    const Rule earlier = rules(--t);
    joined = follow(joined, follow(earlier, 0)) | follow(joined, follow(earlier, 1)) << 2U |
             follow(joined, follow(earlier, 2)) << 4U;
  }
  return joined & 3U;
}

}  // namespace

std::vector<double> source_periods() {
  std::vector<double> powers;
  for (const auto& [base, prime] : {std::pair{2, prime0}, {2, prime1}, {2, prime2}, {5, prime3}}) {
    for (Index e = 0, power = 1; e < prime - 1; ++e, power = power * base % prime)
      powers.push_back(static_cast<double>(power));
  }
  return powers;
}

void make_source(Place place, std::span<const double> periods, int node, std::span<double> array) {
  const auto power = view(periods);
  const auto to = view(array);
  // The modulus is part of the benchmark's definition.
  const Index first = std::ssize(array) * (node + 1) % 3141592 + 1;
  parallel_for(
      place, "nas::dt::source", std::ssize(array) / 4, KOKKOS_LAMBDA(Index t) {
        const Index e = first + t;
        to(4 * t) = power(e % (prime0 - 1));
        to(4 * t + 1) = power(prime0 - 1 + e % (prime1 - 1));
        to(4 * t + 2) = power(prime0 + prime1 - 2 + e % (prime2 - 1));
        to(4 * t + 3) = power(prime0 + prime1 + prime2 - 3 + e % (prime3 - 1));
      });
}

void merge_input(Place place, std::span<const double> a, std::span<const double> b, double w,
                 int divisor, std::span<std::uint8_t> work, std::span<double> merged) {
  const Stretched old{view(a), std::ssize(a), std::ssize(merged)};
  const Stretched input{view(b), std::ssize(b), std::ssize(merged)};
  const auto rules = view(work);
  const auto to = view(merged);
  const Index records = std::ssize(merged) / 4;
  parallel_for(
      place, "nas::dt::find_rules", records - 2, KOKKOS_LAMBDA(Index i) {
        rules(i + 1) = static_cast<std::uint8_t>(rule_of(old, input, w, i + 1));
      });
  // A CPU's thread follows the rules along a run of records.
  const Index run = runs_on_gpu(place) ? 1 : 256;
  parallel_for(
      place, "nas::dt::merge", divide_up(records, run), KOKKOS_LAMBDA(Index r) {
        unsigned choice = r > 0 && r * run > 1 ? choice_at(rules, r * run - 1) : 0;
        for (Index t = r * run; t < (r + 1) * run && t < records; ++t) {
          const bool inner = t > 0 && t < records - 1;
          if (inner) choice = follow(rules(t), choice);
          const Record record = inner ? input[t - 1 + choice] : old[t];
          for (int c = 0; c < 4; ++c) {
            const double value = inner ? w * record.at[c] : record.at[c];
            // For values that are not negative, floor(value) div d = floor(floor(value) / d).
            to(4 * t + c) = divisor > 0 ? floor(floor(value) / divisor) : value;
          }
        }
      });
}

Index sum_squares(Place place, std::span<const double> array) {
  const auto entry = view(array);
  return parallel_sum<Index>(
      place, "nas::dt::sum_squares", std::ssize(array),
      KOKKOS_LAMBDA(Index j, Index & sum) { sum += static_cast<Index>(entry(j) * entry(j)); });
}

}  // namespace recko::nas
