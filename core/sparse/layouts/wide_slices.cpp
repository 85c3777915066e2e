#include "core/sparse/layouts/wide_slices.hpp"

#include "core/sparse/layouts/slice_entries.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include "core/device/block.hpp"
#endif

namespace recko {
namespace {

/// What an index of 16 bits can reach.
constexpr Index most_tile_floats = 65536;

}  // namespace

#if defined(KOKKOS_ENABLE_CUDA)

namespace {

constexpr int shared_tile_blocks = 768;  // 192 kB

bool is_wide(const Coding& coding) {
  return coding.block == 8 && coding.lanes == 8 && coding.values == ValueWidth::exact &&
         gpu_in_use();
}

bool holds_tiles(const Coding& coding) {
  return is_wide(coding) && most_shared_bytes() > 256 * shared_tile_blocks;
}

struct TileTeam {
  static constexpr int threads = 1024;
  static constexpr int resident = 1;
  static constexpr int tile_quads = 16 * shared_tile_blocks;

  const Slice* slices;
  const TileTask* tasks;
  const float4* image;
  Index image_quads;
  float* partial;

  /// Each exchange halves the lanes that a thread adds up. The first comes free, because the two
  /// halves of a block's threads load their lanes in opposite orders, to use all the banks.
  __device__ void take_slice(const Slice& slice, int thread, const float4* tile) const {
    const int cell = thread % 8;
    const float4* own = tile + 2 * cell + cell / 4;
    const float4* other = tile + 2 * cell + 1 - cell / 4;
    float4 a{};
    float4 b{};
    const auto add = [](float4& sum, float value, const float4& x) {
      sum = {sum.x + value * x.x, sum.y + value * x.y, sum.z + value * x.z, sum.w + value * x.w};
    };
    for_each_packed_entry<float>(slice, thread / 8, cell, [&](unsigned index, float value) {
      add(a, value, own[16 * index]);
      add(b, value, other[16 * index]);
    });
    const auto joined = [](float kept, float given, int distance) {
      return kept + __shfl_xor_sync(0xffffffffU, given, distance);
    };
    a = {joined(a.x, b.x, 4), joined(a.y, b.y, 4), joined(a.z, b.z, 4), joined(a.w, b.w, 4)};
    const bool is_high = (cell & 2) != 0;
    const float even = joined(is_high ? a.z : a.x, is_high ? a.x : a.z, 2);
    const float odd = joined(is_high ? a.w : a.y, is_high ? a.y : a.w, 2);
    float sum = joined(cell % 2 == 1 ? odd : even, cell % 2 == 1 ? even : odd, 1);
    for (int distance = 8; distance < 8 << slice.log2_units; distance *= 2)
      sum = joined(sum, sum, distance);
    const int segment = thread / 8 >> slice.log2_units;
    if (segment < slice.segments && thread / 8 == segment << slice.log2_units)
      partial[(Index{slice.slot} + segment) * 8 + cell] = sum;
  }

  __device__ void operator()(int team, int thread, void* shared) const {
    const TileTask task = tasks[team];
    auto* tile = static_cast<float4*>(shared);
    auto* taken = reinterpret_cast<unsigned*>(tile + tile_quads);
    unsigned number = task.first + thread / 32;
    Slice next = slices[min(number, task.end - 1)];
    fetch_slice(next, thread % 32);
    const Index first = Index{16} * next.base;
#pragma unroll 6
    for (int i = thread; i < tile_quads; i += threads) {
      if (first + i < image_quads) tile[i] = __ldg(image + first + i);
    }
    if (thread == 0) *taken = task.first + threads / 32;
    __syncthreads();
    while (number < task.end) {
      const Slice slice = next;
      if (thread % 32 == 0) number = atomicAdd(taken, 1);
      number = __shfl_sync(0xffffffffU, number, 0);
      if (number < task.end) {
        next = slices[number];
        fetch_slice(next, thread % 32);
      }
      take_slice(slice, thread % 32, tile);
    }
  }
};

/// A step of a warp adds (8 cells x 4 blocks) times (4 blocks x 8 lanes), in double precision. So
/// each value and each weight is loaded by one thread.
struct MatrixUnits {
  static constexpr int threads = 128;
  static constexpr int resident = 10;

  const Slice* slices;
  Index count;
  const float* weights;
  float2* partial;

  __device__ void operator()(int team, int thread, void* /*shared*/) const {
    const Index number = Index{team} * (threads / 32) + thread / 32;
    if (number >= count) return;
    const Slice slice = slices[number];
    thread %= 32;
    fetch_slice(slice, thread);
    const float* own = weights + Index{slice.base} * 8 + thread / 4;
    double2 sum{};
    for_each_packed_entry<float>(slice, thread % 4, thread / 4, [&](unsigned index, float value) {
#if __CUDA_ARCH__ >= 800
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sum.x), "+d"(sum.y)
          : "d"(double{value}), "d"(double{__ldg(own + 8 * index)}));
#endif
    });
    partial[Index{slice.slot} * 32 + thread] = {static_cast<float>(sum.x),
                                                static_cast<float>(sum.y)};
  }
};

}  // namespace

Index tile_blocks(const Coding& coding) {
  return is_wide(coding) ? shared_tile_blocks : most_tile_floats / (coding.block * coding.lanes);
}

// Each multiprocessor gets one even share of the work, which is a task for each tile in it.
std::vector<TileTask> tile_tasks(const Coding& coding, std::span<const Slice> slices) {
  if (!holds_tiles(coding) || slices.empty()) return {};
  const auto cost_of = [](const Slice& slice) { return slice.bursts + 1.0; };
  std::vector<TileTask> tiles;
  std::vector<double> costs;
  for (std::uint32_t i = 0; i < slices.size(); ++i) {
    if (i == 0 || slices[i].base != slices[i - 1].base) {
      tiles.push_back({i, i});
      costs.push_back(0);
    }
    ++tiles.back().end;
    costs.back() += cost_of(slices[i]);
  }
  std::vector<int> teams(tiles.size(), 1);
  const Index wanted = round_up(2 * std::ssize(tiles), gpu_multiprocessors());
  for (Index left = wanted - std::ssize(tiles); left > 0; --left) {
    std::size_t worst = 0;
    for (std::size_t k = 1; k < tiles.size(); ++k)
      worst = costs[k] / teams[k] > costs[worst] / teams[worst] ? k : worst;
    ++teams[worst];
  }
  std::vector<TileTask> tasks;
  for (std::size_t k = 0; k < tiles.size(); ++k) {
    double done = 0;
    for (std::uint32_t i = tiles[k].first, team = 0; i < tiles[k].end;
         done += cost_of(slices[i++])) {
      if (done * teams[k] >= costs[k] * team) {
        tasks.push_back({i, i});
        ++team;
      }
      ++tasks.back().end;
    }
  }
  return tasks;
}

// Other GPUs have those units too, but are slow in double precision.
bool takes_matrix_units(const Coding& coding) {
#if defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_HOPPER90)
  return is_wide(coding);
#else
  return false;
#endif
}

void multiply_in_tiles(std::span<const Slice> slices, std::span<const TileTask> tasks,
                       std::span<const float> image, std::span<float> partial) {
  for_each_block(
      "sparse::sliced::forward", std::ssize(tasks), 16 * (TileTeam::tile_quads + 1),
      TileTeam{slices.data(), tasks.data(), reinterpret_cast<const float4*>(image.data()),
               std::ssize(image) / 4, partial.data()});
}

void multiply_in_matrix_units(std::span<const Slice> slices, std::span<const float> weights,
                              std::span<float> partial) {
  for_each_block("sparse::sliced::back", divide_up(std::ssize(slices), MatrixUnits::threads / 32),
                 0,
                 MatrixUnits{slices.data(), std::ssize(slices), weights.data(),
                             reinterpret_cast<float2*>(partial.data())});
}

#else

Index tile_blocks(const Coding& coding) {
  return most_tile_floats / (Index{coding.block} * coding.lanes);
}

std::vector<TileTask> tile_tasks(const Coding& /*coding*/, std::span<const Slice> /*slices*/) {
  return {};
}

bool takes_matrix_units(const Coding& /*coding*/) { return false; }

#endif

}  // namespace recko
