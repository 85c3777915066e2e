#pragma once

// Traces rays on a CPU, eight slabs at a time.

#include "core/pet/scanner/tof.hpp"
#include "core/pet/tracing/slabs.hpp"
#include "core/sparse/rows/column_space.hpp"
#include "core/sparse/rows/octet.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko::pet {

inline constexpr OctetBits in_order{0, 1, 2, 3, 4, 5, 6, 7};

inline Octet to_real(OctetBits values) { return __builtin_convertvector(values, Octet); }

/// A ray's place along a minor axis, for eight slabs at a time.
class Drifts {
 public:
  explicit Drifts(const SlabRay::Drift& drift) : rate_(crossing_rate(drift)), step_(drift.step) {
    for (int i = 0; i < 8; ++i) {
      const std::int64_t at = drift.start + i * std::int64_t{drift.step};
      index_[i] = static_cast<std::int32_t>(at >> 32);
      fraction_[i] = static_cast<std::uint32_t>(at);
    }
  }

  SlabEntry<OctetBits, Octet> next() {
    const SlabEntry<OctetBits, Octet> entry{index_,
                                            (to_real(OctetBits(~fraction_ >> 1U)) + 0.5F) * rate_};
    fraction_ += step_ << 3U;
    index_ += static_cast<std::int32_t>(step_ >> 29U) - (fraction_ < (step_ << 3U));
    return entry;
  }

 private:
  using Unsigned = std::uint32_t __attribute__((vector_size(32)));

  OctetBits index_{};
  Unsigned fraction_{};
  float rate_;
  std::uint32_t step_;
};

/// One row's entries. Lane l of an entry is element ^ l of the image.
class Entries {
 public:
  void clear() { size_ = 0; }

  /// `tof` has no values if there is no time of flight.
  void add(const SlabRay& ray, const FoldedAxes& axes, const TofTable& tof) {
    const Index first = size_;
    reserve(size_ + 3 * Index{ray.slabs} + 32);
    if (tof.values == nullptr) return add_ray<false>(ray, axes);
    add_ray<true>(ray, axes);
    weigh_by(tof, first);
  }

  void read(const RowSource& matrix, const ColumnSpace& space, Index row) {
    buffer_.clear();
    if (matrix.expected_entries(row) > 0) matrix.read(std::span(&row, 1), buffer_);
    const auto [columns, values] = buffer_.all();
    reserve(size_ = std::ssize(values));
    std::ranges::copy(values, values_.begin());
    const auto cells = static_cast<std::uint32_t>(space.cells());
    for (Index i = 0; i < size_; ++i) {
      const std::uint32_t position = space.positions()[columns[i]];
      elements_[i] = static_cast<std::int32_t>(position % cells * space.lanes() + position / cells);
    }
  }

  /// The first `lanes` of the result are the row's sums.
  Octet product(const float* image, int lanes) const {
    if (lanes == 1) return Octet{in_four_sums<float>([&](std::int32_t at) { return image[at]; })};
    return in_four_sums<Octet>(
        [&](std::int32_t at) { return twisted(load(image + (at & ~7)), at); });
  }

  /// The weights beyond the first `lanes` are 0.
  void add_to(float* image, Octet weights, int lanes) const {
    const std::int32_t* elements = elements_.data();
    const float* values = values_.data();
    const Index size = size_;
    if (lanes == 1) {
      for (Index i = 0; i < size; ++i) image[elements[i]] += values[i] * weights[0];
      return;
    }
    for (Index i = 0; i < size; ++i) {
      float* octet = image + (elements[i] & ~7);
      store(octet, load(octet) + values[i] * twisted(weights, elements[i]));
    }
  }

 private:
  void reserve(Index size) {
    if (size <= std::ssize(values_)) return;
    elements_.resize(2 * size);
    values_.resize(2 * size);
    distances_.resize(2 * size);
  }

  /// As TofTable does it, for eight entries at a time. A node and the next come in one load.
  void weigh_by(const TofTable& tof, Index first) {
    store(&distances_[size_], Octet{});
    for (Index i = first; i < size_; i += 8) {
      Octet at = tof.middle + load(&distances_[i]) * tof.nodes_per_mm;
      at = at > 0 ? at : Octet{};
      at = at < 2 * tof.middle ? at : Octet{} + 2 * tof.middle;
      const auto n = __builtin_convertvector(at, OctetBits);
      const auto [low, high] = gather_pairs(tof.values, n);
      store(&values_[i], load(&values_[i]) * (low + (at - to_real(n)) * (high - low)));
    }
  }

  template <class Sum, class Load>
  Sum in_four_sums(const Load& from_image) const {
    std::array<Sum, 4> sums{};
    Index i = 0;
    for (; i + 4 <= size_; i += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += values_[i + k] * from_image(elements_[i + k]);
    }
    for (; i < size_; ++i) sums[0] += values_[i] * from_image(elements_[i]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// It copies the ray and the axes, so that the compiler knows that its stores leave them alone.
  template <bool Timed>
  void add_ray(const SlabRay& given, const FoldedAxes& in_any_order) {
    const SlabRay ray = given;
    const FoldedAxes axes = in_any_order.from(ray.axis);
    Drifts a(ray.minor[0]);
    Drifts b(ray.minor[1]);
    std::int32_t* elements = elements_.data();
    float* values = values_.data();
    float* distances = distances_.data();
    Index size = size_;
    for (std::int32_t slab = 0; slab < ray.slabs; slab += 8) {
      visit_pieces(
          ray, axes, in_order + slab, a.next(), b.next(),
          [](OctetBits whole) { return to_real(whole); },
          [&](OctetBits element, Octet part, [[maybe_unused]] Octet distance) {
            const unsigned kept = mask_of(part > least_slab_part);
            const Octet packed = compress(Octet(element), kept);
            std::memcpy(elements + size, &packed, sizeof(packed));
            store(values + size, compress(part * ray.length, kept));
            if constexpr (Timed) store(distances + size, compress(distance, kept));
            size += std::popcount(kept);
          });
    }
    size_ = size;
  }

  std::vector<std::int32_t> elements_;
  std::vector<float> values_;
  std::vector<float> distances_;
  Index size_ = 0;
  RowBuffer buffer_;
};

}  // namespace recko::pet
