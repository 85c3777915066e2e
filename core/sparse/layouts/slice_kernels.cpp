#include "core/device/warp.hpp"
#include "core/sparse/layouts/slice.hpp"
#include "core/sparse/layouts/slice_entries.hpp"
#include "core/sparse/layouts/wide_slices.hpp"

namespace recko {
namespace {

/// Calls visit(index, value) for whole blocks and single entries, where a thread's indices and
/// values are one load each.
template <class C, class Visit>
KOKKOS_INLINE_FUNCTION void for_each_whole_entry(const Slice& slice, int thread, Visit visit) {
  constexpr int steps = steps_in_burst(C::block);
  const auto* indices = reinterpret_cast<const Packet<std::uint16_t, steps>*>(slice.data);
  const auto* values = reinterpret_cast<const Packet<typename C::Value, steps>*>(
      slice.data + slice.header_bytes(C::block));
  for (unsigned at = thread; at < 32U * slice.bursts; at += 32) {
    const auto index = load_once(indices + at / C::block);
    const auto value = load_once(values + at);
    for (int step = 0; step < steps; ++step) visit(index.at[step], to_float(value.at[step]));
  }
}

/// What the three kernels share: a warp works through one slice.
template <class C>
struct SliceWarp {
  using Sum = Packet<float, C::lanes>;
  Vector<const Slice> slices;

  KOKKOS_INLINE_FUNCTION Slice task(Index warp) const { return slices(warp); }

  /// The threads that share a segment, and which of the slice's segments a thread has.
  KOKKOS_INLINE_FUNCTION static int threads(const Slice& slice) {
    return C::block << slice.log2_units;
  }
  KOKKOS_INLINE_FUNCTION static int segment(const Slice& slice, int thread) {
    return (thread / C::block) >> slice.log2_units;
  }

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_entry(const Slice& slice, int thread, Visit visit) const {
    if (slice.bursts > 2) fetch_slice(slice, thread);
    constexpr bool always_packed = C::block == 8 && sizeof(typename C::Value) == 4;
    if (always_packed || (C::block == 8 && slice.packed)) {
      for_each_packed_entry<typename C::Value>(slice, thread / 8, thread % 8, visit);
    } else {
      for_each_whole_entry<C>(slice, thread, visit);
    }
  }
};

/// In the matrix an index names a block of the image, and a segment gives one sum. In the
/// transpose it names a row, and a segment gives a sum for each cell of its block.
template <class C, bool Transposed>
struct Gather : SliceWarp<C> {
  using Base = SliceWarp<C>;
  using Sum = typename Base::Sum;
  static constexpr int cells_in = Transposed ? 1 : C::block;
  static constexpr int cells_out = Transposed ? C::block : 1;
  static constexpr int start = cells_out;

  const float* input;
  float* partial;

  KOKKOS_INLINE_FUNCTION int stop(const Slice& slice) const { return Base::threads(slice); }

  KOKKOS_INLINE_FUNCTION Sum compute(const Slice& slice, int thread) const {
    const float* tile = input + (Index{slice.base} * cells_in + thread % cells_in) * C::lanes;
    // Eight lanes take two loads. Half of a block's threads start with the second half, so that
    // each load uses all the cache's banks.
    constexpr int width = C::lanes < 4 ? C::lanes : 4;
    const int swapped = C::lanes == 8 && !Transposed ? thread & 4 : 0;
    Sum sum{};
    this->for_each_entry(slice, thread, [&](unsigned index, float value) {
      for (int half = 0; half < C::lanes; half += width) {
        const auto x = load_packet<width>(tile + (half ^ swapped) +
                                          std::size_t{index} * (cells_in * C::lanes));
        for (int lane = 0; lane < width; ++lane) sum.at[half + lane] += value * x.at[lane];
      }
    });
    const Sum loaded = sum;
    for (int lane = 0; lane < C::lanes && swapped != 0; ++lane)
      sum.at[lane] = loaded.at[(lane ^ 4) % C::lanes];
    return sum;
  }

  KOKKOS_INLINE_FUNCTION void store(const Slice& slice, int thread, const Sum& sum) const {
    const int segment = Base::segment(slice, thread);
    const int cell = thread & (Base::threads(slice) - 1);
    if (segment >= slice.segments || cell >= cells_out) return;
    reinterpret_cast<Sum*>(partial)[(Index{slice.slot} + segment) * cells_out + cell] = sum;
  }
};

template <class C>
struct Scatter : SliceWarp<C> {
  using Base = SliceWarp<C>;
  using Sum = typename Base::Sum;
  static constexpr int start = 1;

  Vector<const std::uint32_t> slot_rows;
  Vector<const float> weights;
  Vector<float> image;

  KOKKOS_INLINE_FUNCTION int stop(const Slice& /*slice*/) const { return start; }

  KOKKOS_INLINE_FUNCTION Sum compute(const Slice& slice, int thread) const {
    Sum own{};
    const int segment = Base::segment(slice, thread);
    if (segment >= slice.segments) return own;
    const std::uint32_t row = slot_rows(slice.slot + segment);
    for (unsigned lane = 0; lane < C::lanes; ++lane) {
      own.at[lane] =
          weights(Index{row & untwisted_mask} * C::lanes + (lane ^ (row >> twist_shift)));
    }
    this->for_each_entry(slice, thread, [&](unsigned index, float value) {
      if (value == 0) return;
      const Index cell = (Index{slice.base} + index) * C::block + thread % C::block;
      for (int lane = 0; lane < C::lanes; ++lane) {
        Kokkos::atomic_add(&image(cell * C::lanes + lane), value * own.at[lane]);
      }
    });
    return own;
  }

  KOKKOS_INLINE_FUNCTION void store(const Slice& /*slice*/, int /*thread*/,
                                    const Sum& /*sum*/) const {}
};

template <bool Transposed>
void gather(const char* label, const Coding& coding, std::span<const Slice> slices,
            std::span<const float> input, std::span<float> partial) {
  with_coding(coding, [&]<class C>(C) {
    const Gather<C, Transposed> kernel{{view(slices)}, input.data(), partial.data()};
    // Packed blocks and many lanes gain more from registers than from further warps.
    constexpr bool light = C::lanes == 1 && (C::block == 1 || sizeof(typename C::Value) == 2);
    for_each_warp<light ? 12 : 8>(label, std::ssize(slices), kernel);
  });
}

}  // namespace

void multiply_slices(const Coding& coding, std::span<const Slice> slices,
                     std::span<const TileTask> tasks, std::span<const float> image,
                     std::span<float> partial) {
  if constexpr (device_is_gpu) {
    if (!tasks.empty()) return multiply_in_tiles(slices, tasks, image, partial);
  }
  gather<false>("sparse::sliced::forward", coding, slices, image, partial);
}

void multiply_transposed_slices(const Coding& coding, std::span<const Slice> slices,
                                std::span<const float> weights, std::span<float> partial) {
  if constexpr (device_is_gpu) {
    if (takes_matrix_units(coding)) return multiply_in_matrix_units(slices, weights, partial);
  }
  gather<true>("sparse::sliced::back", coding, slices, weights, partial);
}

void scatter_slices(const Coding& coding, std::span<const Slice> slices,
                    std::span<const std::uint32_t> slot_rows, std::span<const float> weights,
                    std::span<float> image) {
  with_coding(coding, [&]<class C>(C) {
    const Scatter<C> kernel{{view(slices)}, view(slot_rows), view(weights), view(image)};
    for_each_warp<8>("sparse::sliced::scatter", std::ssize(slices), kernel);
  });
}

}  // namespace recko
