#include "core/pet/tracing/slab_kernels.hpp"

#include "core/device/warp.hpp"

namespace recko::pet {
namespace {

struct ToFloat {
  KOKKOS_INLINE_FUNCTION float operator()(int whole) const { return static_cast<float>(whole); }
};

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

  KOKKOS_INLINE_FUNCTION static SlabEntry<int, float> entry(std::int64_t at, float rate) {
    return {static_cast<int>(at >> 32),
            (static_cast<float>(~static_cast<std::uint32_t>(at) >> 1U) + 0.5F) * rate};
  }

  /// Calls visit(element, value) for the entries of element i of a row vector.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void operator()(Index i, const Visit& visit) const {
    const Index row = i >> lane_bits;
    const auto lane = static_cast<int>(i - (row << lane_bits));
    for (Index r = first_ray(row); r < first_ray(row + 1); ++r) {
      const SlabRay ray = rays(r);
      const FoldedAxes turned = axes.from(ray.axis);
      const float a_rate = crossing_rate(ray.minor[0]);
      const float b_rate = crossing_rate(ray.minor[1]);
      std::int64_t a = ray.minor[0].start;
      std::int64_t b = ray.minor[1].start;
      for (int slab = 0; slab < ray.slabs; ++slab, a += ray.minor[0].step, b += ray.minor[1].step) {
        visit_pieces(ray, turned, slab, entry(a, a_rate), entry(b, b_rate), ToFloat(),
                     [&](int element, float part, float distance) {
                       if (part <= least_slab_part) return;
                       visit(element ^ lane,
                             part * ray.length * (tof.values != nullptr ? tof(distance) : 1.0F));
                     });
      }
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
                std::span<unsigned long long> image) {
  launch("pet::matrix_free::sensitivity", weights.size(),
         Back<unsigned long long>{Tracer(rows), view(weights), scale, view(image)});
}

}  // namespace recko::pet
