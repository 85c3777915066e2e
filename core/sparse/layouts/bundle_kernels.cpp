#include "core/device/warp.hpp"
#include "core/sparse/layouts/bundle.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include "core/device/block.hpp"
#endif

namespace recko {
namespace {

constexpr int bundle_cells = 8 * bundle_blocks;

/// Within the bundle.
KOKKOS_INLINE_FUNCTION unsigned cell_of(std::uint32_t header, unsigned cell) {
  return ((header >> 5U) & 0x3ff8U) | cell;
}

KOKKOS_INLINE_FUNCTION float value_of(std::uint32_t header, unsigned cell, const float* values) {
  const unsigned bit = 1U << cell;
  const float* own = values + ((header >> 19U) + count_bits(header & (bit - 1)));
  return (header & bit) != 0 ? load_once(own) : 0;
}

#if defined(KOKKOS_ENABLE_CUDA)

constexpr Index bundle_shared_bytes = 4 * (2 * bundle_cells + 64);

template <bool Forward, bool Back>
struct BundleTeam {
  static constexpr int warps = 8;  // More would run out of registers.
  static constexpr int threads = 32 * warps;
  static constexpr int resident = 2;

  const Bundle* bundles;
  const BundledRow* rows;
  const std::uint32_t* blocks;
  BundleWork work;

  /// What another lane of the warp has.
  template <class T>
  __device__ static T of_lane(const T& own, int lane) {
    Packet<unsigned, sizeof(T) / 4> words;
    memcpy(&words, &own, sizeof(T));
    for (unsigned& word : words.at) word = __shfl_sync(0xffffffffU, word, lane);
    T result;
    memcpy(&result, &words, sizeof(T));
    return result;
  }

  __device__ static void fetch(const BundledRow& row, int thread) {
#pragma unroll 1
    for (int line = thread; line < row.lines; line += threads) prefetch_line(row.data + 32 * line);
  }

  /// Its one barrier also parts the last row's back product from this one's.
  __device__ static float team_sum(float sum, int thread, float* of_warps) {
    for (int other = 16; other > 0; other /= 2) sum += __shfl_xor_sync(0xffffffffU, sum, other);
    if (thread % 32 == 0) of_warps[thread / 32] = sum;
    __syncthreads();
    sum = 0;
    for (int k = 0; k < warps / 4; ++k) {
      const float4 four = reinterpret_cast<const float4*>(of_warps)[k];
      sum += (four.x + four.y) + (four.z + four.w);
    }
    return sum;
  }

  /// All the loads of a row are in flight together, so their number is fixed when compiling.
  template <int Rounds>
  __device__ void take_row(const BundledRow& row, const RowRatios::Row& ratio, int thread,
                           float* image, float* of_warps) const {
    if constexpr (Rounds * warps < most_groups_in_row) {
      if (row.groups > Rounds * warps)
        return take_row<Rounds + (Rounds < 4 ? 1 : 2)>(row, ratio, thread, image, of_warps);
    }
    using Headers = Packet<std::uint32_t, 4>;
    constexpr std::uint32_t padding = (bundle_blocks - 1U) << 8U;
    const auto* values = reinterpret_cast<const float*>(row.data + blocks_in_group * row.groups);
    Headers headers[Rounds];
    float own[Rounds][4];
#pragma unroll
    for (int k = 0; k < Rounds; ++k) {
      headers[k] = {{padding, padding, padding, padding}};
      if (thread / 32 + warps * k < row.groups)
        headers[k] =
            load_once(reinterpret_cast<const Headers*>(row.data) + thread / 8 + 4 * warps * k);
    }
#pragma unroll
    for (int k = 0; k < 4 * Rounds; ++k)
      own[k / 4][k % 4] = value_of(headers[k / 4].at[k % 4], thread % 8, values);
    float sum = 0;
#pragma unroll
    for (int k = 0; k < 4 * Rounds && Forward; ++k)
      sum += own[k / 4][k % 4] * image[cell_of(headers[k / 4].at[k % 4], thread % 8)];
    sum = team_sum(sum, thread, of_warps);
    if (Forward && thread == 0) work.row_values[row.number] = sum;
    if (!Back) return;
    const float weight = Forward ? ratio.weight(sum) : work.row_values[row.number];
    float* sums = image + bundle_cells;
#pragma unroll
    for (int k = 0; k < Rounds; ++k) {
      float before[4];
      for (int i = 0; i < 4; ++i) before[i] = sums[cell_of(headers[k].at[i], thread % 8)];
      for (int i = 0; i < 4; ++i)
        sums[cell_of(headers[k].at[i], thread % 8)] = before[i] + weight * own[k][i];
    }
  }

  __device__ void operator()(int team, int thread, void* shared) const {
    const Bundle bundle = bundles[team];
    fetch(rows[bundle.first_row], thread);
    auto* halves = static_cast<float4*>(shared);
    const int count = 2 * static_cast<int>(bundle.slots);
#pragma unroll 7
    for (int i = thread; i < count; i += threads) {
      if (Forward)
        halves[i] = __ldg(reinterpret_cast<const float4*>(work.image) +
                          2 * Index{blocks[bundle.first_slot + i / 2]} + i % 2);
      halves[bundle_cells / 4 + i] = {};
    }
    if (thread < 2) halves[bundle_cells / 4 - 1 - thread] = {};
    __syncthreads();
    auto* image = static_cast<float*>(shared);
    for (unsigned first = 0; first < bundle.rows; first += 32) {
      // Each lane holds what is known of one row, so that no row waits for that.
      const BundledRow own = rows[bundle.first_row + min(first + thread % 32, bundle.rows - 1)];
      RowRatios::Row ratio{};
      if (Forward && Back) ratio = work.ratios[own.number];
      const int taken = static_cast<int>(min(32U, bundle.rows - first));
      fetch(of_lane(own, 1), thread);
      for (int i = 0; i < taken; ++i) {
        if (i + 2 < taken) fetch(of_lane(own, i + 2), thread);
        take_row<1>(of_lane(own, i), of_lane(ratio, i), thread, image,
                    image + 2 * bundle_cells + 32 * (i % 2));
      }
    }
    if (!Back) return;
    __syncthreads();
    auto* out = reinterpret_cast<float4*>(work.partial) + 2 * Index{bundle.first_slot};
    for (int i = thread; i < count; i += threads) out[i] = halves[bundle_cells / 4 + i];
  }
};

template <bool Forward, bool Back>
void run_bundles(const Bundles& all, const BundleWork& work) {
  for_each_block("sparse::bundles::multiply", std::ssize(all.bundles), bundle_shared_bytes,
                 BundleTeam<Forward, Back>{all.bundles.data(), all.rows, all.blocks, work});
}

#else

/// One thread does a team's work, so that the format is tested without a GPU.
template <bool Forward, bool Back>
void run_bundles(const Bundles& all, const BundleWork& work) {
  parallel_for(Place::host, "sparse::bundles::multiply", std::ssize(all.bundles), [&](Index team) {
    const Bundle& bundle = all.bundles[team];
    std::vector<float> image(bundle_cells);
    std::vector<float> sums(bundle_cells);
    for (Index slot = 0; slot < bundle.slots && Forward; ++slot)
      std::copy_n(work.image + Index{8} * all.blocks[bundle.first_slot + slot], 8,
                  &image[8 * slot]);
    for (const BundledRow& row : std::span(all.rows + bundle.first_row, bundle.rows)) {
      const Index headers = Index{blocks_in_group} * row.groups;
      const auto cell = [&](Index i) { return cell_of(row.data[i / 8], i % 8); };
      const auto entry = [&](Index i) {
        return value_of(row.data[i / 8], i % 8, reinterpret_cast<const float*>(row.data + headers));
      };
      double sum = 0;
      for (Index i = 0; i < 8 * headers; ++i) sum += entry(i) * image[cell(i)];
      float& value = work.row_values[row.number];
      if (Forward) value = static_cast<float>(sum);
      const float weight = Forward && Back ? work.ratios[row.number].weight(value) : value;
      for (Index i = 0; i < 8 * headers; ++i) sums[cell(i)] += weight * entry(i);
    }
    if (Back)
      std::copy_n(sums.data(), 8 * bundle.slots, work.partial + Index{8} * bundle.first_slot);
  });
}

#endif

}  // namespace

void multiply_bundles(const Bundles& bundles, const BundleWork& work) {
  if (work.partial == nullptr) return run_bundles<true, false>(bundles, work);
  (work.image != nullptr ? run_bundles<true, true> : run_bundles<false, true>)(bundles, work);
}

void note_means(std::span<const BundledRow> rows, const RowRatios& ratios,
                const float* row_values) {
  const auto own = view(rows);
  parallel_for(
      Place::device, "sparse::bundles::means", std::ssize(rows),
      KOKKOS_LAMBDA(Index i) { ratios.weight(own(i).number, row_values[own(i).number]); });
}

bool device_takes_bundles() {
#if defined(KOKKOS_ENABLE_CUDA)
  return gpu_in_use() && most_shared_bytes() >= 2 * bundle_shared_bytes + 1024;
#else
  return true;
#endif
}

}  // namespace recko
