#include "core/pet/system/poisson.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>

#include "core/device/warp.hpp"

namespace recko::pet {

/// OctetSums as the value of a Kokkos reduction.
struct Sums {
  Packet<double, 8> values{};

  KOKKOS_INLINE_FUNCTION void operator+=(const Sums& other) {
    for (int i = 0; i < 8; ++i) values.at[i] += other.values.at[i];
  }
#if KOKKOS_VERSION < 30700
  void operator+=(const volatile Sums& other) volatile {
    for (int i = 0; i < 8; ++i) values.at[i] = values.at[i] + other.values.at[i];
  }
#endif
};

}  // namespace recko::pet

template <>
struct Kokkos::reduction_identity<recko::pet::Sums> {
  KOKKOS_INLINE_FUNCTION static recko::pet::Sums sum() { return {}; }
};

namespace recko::pet {
namespace {

/// A CPU thread keeps one octet of the tally for this many elements; a GPU has one for each.
constexpr Index host_strip = 2048;

struct Update {
  Vector<const std::uint8_t> fixed_by;
  Vector<const float> back;
  Vector<const float> sensitivity;
  Vector<float> image;
  int lanes;
  double unseen;
  Packet<double, 8> shares;
  Packet<double, 8> steps;

  KOKKOS_INLINE_FUNCTION static float updated(double x, double b, double s, double unseen) {
    const double next = s > 0 ? x * b / s : x * unseen;
    return next < FLT_MIN ? 0.0F : static_cast<float>(next);
  }

  /// Updates element i, and returns its expected counts.
  KOKKOS_INLINE_FUNCTION double operator()(Index i) const {
    const double x = image(i);
    double share = 0;  // Choosing it, where indexing would do, keeps a GPU's array in registers.
    for (int k = 0; k < 8; ++k) share = (i & 7) == k ? shares.at[k] : share;
    if (back.size() == 0) return x * share * sensitivity(i);
    double b = back(i);
    double s = sensitivity(i);
    const unsigned fixed = fixed_by.size() == 0 ? 1 : fixed_by(i >> count_bits(lanes - 1));
    if (fixed != 1) {
      // The lanes that hold one voxel add their parts in the same order, and so stay equal.
      b = s = 0;
      for (Index other = i - i % 8; other < i - i % 8 + 8; ++other) {
        if (((fixed >> (other ^ i)) & 1U) == 0) continue;
        b += back(other);
        s += sensitivity(other);
      }
    }
    double step = 0;
    for (int k = 0; k < 8; ++k) step = (i & 7) == k ? steps.at[k] : step;
    image(i) = updated(x, step < 1 ? step * b + (1 - step) * share * s : b, share * s, unseen);
    return x * share * sensitivity(i);
  }
};

/// The usual case on a CPU, in a form that vectorises.
Packet<double, 8> update_strip(Index size, double unseen, double share,
                               const float* __restrict back, const float* __restrict sensitivity,
                               float* __restrict image) {
  Packet<double, 8> sums{};
  for (Index first = 0; first < size; first += 8) {
    for (int i = 0; i < 8; ++i)
      sums.at[i] += static_cast<double>(image[first + i]) * sensitivity[first + i];
  }
  for (double& sum : sums.at) sum *= share;
  for (Index i = 0; i < size; ++i)
    image[i] = Update::updated(image[i], back[i], share * sensitivity[i], unseen);
  return sums;
}

OctetSums to_array(const Sums& sums) { return std::to_array(sums.values.at); }

}  // namespace

void PoissonRule::apply_to_rows(Index first, std::span<float> rows) const {
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = bins_.weight(first * lanes_ + i, rows[i]);
}

void PoissonRule::apply_to_all(std::span<float> rows) const {
  const RowRatios bins = bins_;
  const auto values = view(rows);
  parallel_for(
      place_, "pet::osem::ratio", std::ssize(rows),
      KOKKOS_LAMBDA(Index i) { values(i) = bins.weight(i, values(i)); });
}

Index tally_size(Place place, Index image_size) {
  return runs_on_gpu(place) ? image_size : 8 * divide_up(image_size, host_strip);
}

void update_image(const FoldedImage& image, std::span<const float> back,
                  const Sensitivity& sensitivity, double unseen, std::span<double> tally) {
  const OctetSums& shares = sensitivity.shares;
  const bool usual = image.fixed_by.empty() && !back.empty() &&
                     std::ranges::count(shares, shares[0]) == 8 &&
                     std::ranges::min(sensitivity.steps) == 1;
  const Update update{view(image.fixed_by),
                      view(back),
                      view(sensitivity.values),
                      view(image.values),
                      image.lanes,
                      unseen,
                      std::bit_cast<Packet<double, 8>>(shares),
                      std::bit_cast<Packet<double, 8>>(sensitivity.steps)};
  const Index size = std::ssize(image.values);
  if (runs_on_gpu(image.place)) {
    const auto sums = view(tally);
    parallel_for(
        image.place, "pet::osem::update", size, KOKKOS_LAMBDA(Index i) { sums(i) += update(i); });
    return;
  }
  Kokkos::parallel_for("pet::osem::update", Range<HostSpace>(0, divide_up(size, host_strip)),
                       [&](Index strip) {
                         const Index first = strip * host_strip;
                         const Index count = std::min(host_strip, size - first);
                         Packet<double, 8> sums{};
                         if (usual) {
                           sums = update_strip(count, unseen, shares[0], &back[first],
                                               &sensitivity.values[first], &image.values[first]);
                         } else {
                           for (Index i = 0; i < count; ++i) sums.at[i % 8] += update(first + i);
                         }
                         for (int i = 0; i < 8; ++i) tally[8 * strip + i] += sums.at[i];
                       });
}

OctetSums sum_octets(Place place, std::span<const double> values) {
  const auto in = view(values);
  return to_array(parallel_sum<Sums>(
      place, "pet::osem::sum", std::ssize(values) / 8, KOKKOS_LAMBDA(Index octet, Sums & sums) {
        for (int i = 0; i < 8; ++i) sums.values.at[i] += in(8 * octet + i);
      }));
}

OctetSums sum_voxels(const FoldedImage& image, std::span<const float> other, int power) {
  const auto fixed_by = view(image.fixed_by);
  const auto x = view(image.values);
  const auto y = view(other);
  const unsigned shift = count_bits(image.lanes - 1);
  return to_array(parallel_sum<Sums>(
      image.place, "pet::osem::sum_voxels", std::ssize(image.values) / 8,
      KOKKOS_LAMBDA(Index octet, Sums & sums) {
        for (int k = 0; k < 8; ++k) {
          const Index i = 8 * octet + k;
          double term = y.size() == 0 ? x(i) : x(i) - y(i);
          if (power == 2) term *= term;
          if (fixed_by.size() != 0) term /= count_bits(fixed_by(i >> shift));
          sums.values.at[k] += term;
        }
      }));
}

}  // namespace recko::pet
