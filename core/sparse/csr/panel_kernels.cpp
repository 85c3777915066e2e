#include "core/sparse/csr/panel_kernels.hpp"

#include "core/base/status.hpp"
#include "core/device/warp.hpp"
#if defined(KOKKOS_ENABLE_CUDA)
#include "core/device/block.hpp"
#endif

namespace recko {

#if defined(KOKKOS_ENABLE_CUDA)
namespace {

/// A block takes a tile, and its warps take the slices as they come free, the longest first.
struct TileProduct {
  static constexpr int threads = 1024;
  static constexpr int resident = 1;
  static constexpr int batch = 8;  // Steps in flight in each warp.

  const PanelMatrix::Tile* tiles;
  const Index* steps;
  const std::int32_t* rows;
  const std::uint32_t* index_pairs;
  const double2* value_pairs;
  const double* x;
  double* sums;

  __device__ double row_sum(Index first, int count, const double* panel) const {
    double sum = 0;
    for (int step = 0; step < count; step += batch, first += 32 * batch) {
      std::uint32_t index[batch];
      double2 value[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (step + k >= count) continue;
        index[k] = __ldcs(index_pairs + first + 32 * k);
        value[k] = __ldcs(value_pairs + first + 32 * k);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (step + k >= count) continue;
        sum = fma(value[k].x, panel[index[k] & 0xffffU], sum);
        sum = fma(value[k].y, panel[index[k] >> 16U], sum);
      }
    }
    return sum;
  }

  __device__ void operator()(int block, int thread, void* memory) const {
    __shared__ int taken;
    auto* const panel = static_cast<double*>(memory);
    const PanelMatrix::Tile tile = tiles[block];
    if (thread == 0) taken = threads / 32;
#pragma unroll 8
    for (int j = thread; j < tile.columns; j += threads)
      panel[j] = __ldg(x + tile.first_column + j);
    __syncthreads();
    const int lane = thread % 32;
    for (int next = thread / 32; next < tile.slices;) {
      const Index slice = tile.first_slice + next;
      const Index first = __ldg(steps + slice);
      const int row = __ldg(rows + 32 * slice + lane);
      const auto count = static_cast<int>(__ldg(steps + slice + 1) - first);
      const double sum = row_sum(32 * first + lane, count, panel);
      if (row >= 0) sums[tile.first_sum + row] = sum;
      if (lane == 0) next = atomicAdd(&taken, 1);
      next = __shfl_sync(0xffffffffU, next, 0);
    }
  }
};

}  // namespace

PanelMatrix::Shape gpu_panel_shape() {
  // The rest stays with the first cache, which the loads in flight need.
  return {most_shared_bytes() * 5 / 6 / Index{sizeof(double)}, gpu_multiprocessors()};
}

void multiply_tiles_on_gpu(const PanelMatrix::Storage& matrix, std::span<const double> x,
                           std::span<double> sums) {
  for_each_block(
      "sparse::panels::product", matrix.tiles.size(), matrix.panel_columns * Index{sizeof(double)},
      TileProduct{matrix.tiles.data(), matrix.steps.data(), matrix.rows.data(),
                  reinterpret_cast<const std::uint32_t*>(matrix.indices.data()),
                  reinterpret_cast<const double2*>(matrix.values.data()), x.data(), sums.data()});
}
#else
PanelMatrix::Shape gpu_panel_shape() { throw Error(Status::internal, "this build has no GPU"); }

void multiply_tiles_on_gpu(const PanelMatrix::Storage& /*matrix*/, std::span<const double> /*x*/,
                           std::span<double> /*sums*/) {
  throw Error(Status::internal, "this build has no GPU");
}
#endif

void add_panels(Place place, std::span<const double> sums, double beta, std::span<double> y) {
  const auto part = view(sums);
  const auto result = view(y);
  const Index rows = std::ssize(y);
  const Index size = std::ssize(sums);
  parallel_for(
      place, "sparse::panels::add", rows, KOKKOS_LAMBDA(Index row) {
        double sum = beta == 0 ? 0 : result(row);
        for (Index at = row; at < size; at += rows) sum += part(at);
        result(row) = sum;
      });
}

}  // namespace recko
