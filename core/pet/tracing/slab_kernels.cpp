#include "core/pet/tracing/slab_kernels.hpp"

#include "core/device/warp.hpp"
#include "core/pet/tracing/slab_window.hpp"

namespace recko::pet {
namespace {

struct Tracer {
  Vector<const SlabRay> rays;
  Vector<const Index> first_ray;
  FoldedAxes axes;
  unsigned lane_bits;
  TofTable tof;

  explicit Tracer(const SlabRows& rows)
      : rays(view(rows.rays)),
        first_ray(view(rows.first_ray)),
        axes(rows.axes),
        lane_bits(count_bits(rows.lanes - 1)),
        tof(rows.tof) {}

  /// Calls visit(element, value) for the entries of element i of a row vector.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void operator()(Index i, const Visit& visit) const {
    const Index row = i >> lane_bits;
    const auto lane = static_cast<int>(i - (row << lane_bits));
    for (Index r = first_ray(row); r < first_ray(row + 1); ++r) {
      const SlabRay ray = rays(r);
      follow_slabs(ray, axes, tof, [&](int element, float value) { visit(element ^ lane, value); });
    }
  }
};

template <class Sum>
struct Back {
  Tracer trace;
  Vector<const float> weights;
  float scale;
  Vector<Sum> image;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const float weight = weights(i) * scale;
    if (weight == 0) return;
    const float rounding = std::is_integral_v<Sum> ? 0.5F : 0.0F;
    trace(i, [&](int element, float value) {
      Kokkos::atomic_add(&image(element), static_cast<Sum>(weight * value + rounding));
    });
  }
};

struct Forward {
  Tracer trace;
  Vector<const float> image;
  Vector<float> sums;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    float sum = 0;
    trace(i, [&](int element, float value) { sum += value * image(element); });
    sums(i) = sum;
  }
};

template <class Kernel>
void launch(const char* label, std::size_t threads, const Kernel& kernel) {
  Kokkos::parallel_for(label, Range<DeviceSpace>(0, static_cast<Index>(threads)), kernel);
}

}  // namespace

void trace_forward(const SlabRows& rows, std::span<const float> image, std::span<float> sums) {
  launch("pet::matrix_free::forward", sums.size(), Forward{Tracer(rows), view(image), view(sums)});
}

void trace_back(const SlabRows& rows, std::span<const float> weights, std::span<float> image) {
  launch("pet::matrix_free::back", weights.size(),
         Back<float>{Tracer(rows), view(weights), 1, view(image)});
}

void trace_back(const SlabRows& rows, std::span<const float> weights, float scale,
                std::span<std::uint64_t> image) {
  launch("pet::matrix_free::sensitivity", weights.size(),
         Back<std::uint64_t>{Tracer(rows), view(weights), scale, view(image)});
}

}  // namespace recko::pet
