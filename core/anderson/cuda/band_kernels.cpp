// A matrix takes one multiprocessor for its bulges, so the GPU can work on many at once.

#include "core/anderson/cuda/band_kernels.hpp"

namespace recko::anderson {
namespace {

constexpr int width = gpu_band_width;
constexpr int stride = 3 * width - 1;  // With it, blocks of the band are dense matrices.
constexpr int sweeps = 16;

__device__ double of_lane(double own, int lane) { return __shfl_sync(0xffffffffU, own, lane); }

__device__ double warp_total(double own) {
  for (int other = 16; other > 0; other /= 2) own += __shfl_xor_sync(0xffffffffU, own, other);
  return own;
}

/// As the Reflection of band.cpp. Each thread of a warp holds one row of a block.
struct WarpReflection {
  int lane;
  double* all_v;  ///< These two are in shared memory, for all lanes to read.
  double* all_w;
  double v = 0;
  double tau = 0;

  __device__ void share(double* all, double own) const {
    __syncwarp();
    all[lane] = own;
    __syncwarp();
  }

  /// Returns the column's entry after the reflection.
  __device__ double clear(double entry) {
    const double head = of_lane(entry, 0);
    const double tail = warp_total(lane == 0 ? 0 : entry * entry);
    const double size = -copysign(sqrt(head * head + tail), head);
    const bool is_clear = tail < 1e-280;
    tau = is_clear ? 0 : (size - head) / size;
    v = lane == 0 ? 1 : is_clear ? 0 : entry / (head - size);
    share(all_v, v);
    return lane > 0 ? 0 : is_clear ? head : size;
  }

  __device__ double times_v(const double (&row)[width]) const {
    double sums[2] = {};
#pragma unroll
    for (int j = 0; j < width; ++j) sums[j % 2] += row[j] * all_v[j];
    return sums[0] + sums[1];
  }

  /// The products of the columns with v, each to the lane of its number. Lane j reads column j.
  __device__ double columns_times_v(const double* block, int first_row) const {
    double sums[2] = {};
#pragma unroll 16
    for (int i = 0; i < width; ++i) {
      if (i >= first_row) sums[i % 2] += block[i + lane * stride] * all_v[i];
    }
    return sums[0] + sums[1];
  }

  __device__ void apply_to_diagonal(double* block) const {
    double row[width];
#pragma unroll
    for (int j = 0; j < width; ++j) row[j] = j <= lane ? block[lane + j * stride] : 0;
    double w = times_v(row) + columns_times_v(block, lane + 1);
    w = tau * (w - tau / 2 * warp_total(w * v) * v);
    share(all_w, w);
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (j <= lane) block[lane + j * stride] = row[j] - v * all_w[j] - w * all_v[j];
    }
  }

  __device__ void move_down(double* block) {
    double row[width];
#pragma unroll
    for (int j = 0; j < width; ++j) row[j] = block[lane + j * stride];
    const double product = tau * times_v(row);
#pragma unroll
    for (int j = 0; j < width; ++j) row[j] -= product * all_v[j];
    const double before = v;
    row[0] = clear(row[0]);
    const double along = tau * (columns_times_v(block, 0) - before * warp_total(product * v));
    share(all_w, lane == 0 ? 0 : along);
#pragma unroll
    for (int j = 0; j < width; ++j) block[lane + j * stride] = row[j] - v * all_w[j];
  }
};

/// Each warp chases one column's bulge, two blocks behind the last warp.
__global__ void __launch_bounds__(32 * sweeps) chase_bulges(int order, double* band) {
  __shared__ double shared[sweeps][2][width];
  const int k = threadIdx.x / 32;
  WarpReflection reflection{static_cast<int>(threadIdx.x % 32), shared[k][0], shared[k][1]};
  for (int first = 0; first < order - 2; first += sweeps) {
    for (int step = 0; first + (step - 2 * sweeps + 2) * width < order; ++step) {
      const int top = first + k + 1 + (step - 2 * k) * width;
      if (step >= 2 * k && top < order) {
        double* block = band + top * (stride + 1L);
        double& entry = block[reflection.lane - stride];
        if (step == 2 * k) entry = reflection.clear(entry);
        reflection.apply_to_diagonal(block);
        reflection.move_down(block + width);
      }
      __syncthreads();
    }
  }
}

/// Each thread finds one level, by counting the negative pivots of T - x (Barth, Martin and
/// Wilkinson, Numer. Math. 9, 386, 1967).
__global__ void bisect(int order, const double* __restrict__ band, double* __restrict__ levels) {
  const int level = blockIdx.x * blockDim.x + threadIdx.x;
  if (level >= order) return;
  double high = 0;
  for (long j = 0; j < order; ++j) {
    const double* column = band + j * (stride + 1);
    high = fmax(high, fabs(column[0]) + fabs(column[1]) + (j > 0 ? fabs(column[-stride]) : 0));
  }
  double low = -high;
  for (int halving = 0; halving < 55; ++halving) {
    const double x = (low + high) / 2;
    int below = 0;
    double taken = 0;
#pragma unroll 8
    for (long j = 0; j < order; ++j) {
      const double* column = band + j * (stride + 1);
      double pivot = column[0] - x - taken;
      pivot = fabs(pivot) < 1e-100 ? -1e-100 : pivot;
      below += pivot < 0 ? 1 : 0;
      taken = column[1] * column[1] / pivot;
    }
    (below > level ? high : low) = x;
  }
  levels[level] = (low + high) / 2;
}

}  // namespace

void find_band_levels(cudaStream_t stream, int order, double* band, double* levels) {
  chase_bulges<<<1, 32 * sweeps, 0, stream>>>(order, band);
  // Streams share a few queues, in which a kernel that waits would hold up the others' work.
  cudaStreamSynchronize(stream);
  bisect<<<(order + 127) / 128, 128, 0, stream>>>(order, band, levels);
}

}  // namespace recko::anderson
