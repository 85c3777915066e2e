#include "core/pet/tracing/slab_kernels.hpp"

#include "core/device/warp.hpp"
#include "core/pet/tracing/slab_window.hpp"

namespace recko::pet {
namespace {

template <class Ray>
struct Tracer {
  Vector<const Ray> rays;
  Vector<const Index> first_ray;
  FoldedAxes axes;
  unsigned lane_bits;
  TofTable tof;
  TubeTracer tube;

  explicit Tracer(const TracedRows<Ray>& rows)
      : rays(view(rows.rays)),
        first_ray(view(rows.first_ray)),
        axes(rows.axes),
        lane_bits(count_bits(rows.lanes - 1)),
        tof(rows.tof),
        tube(rows.tube) {}

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void follow(const SlabRay& ray, const Visit& visit) const {
    follow_slabs(ray, axes, tof, visit);
  }

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void follow(const WeightedRay& ray, const Visit& visit) const {
    const auto rise = static_cast<float>(ray.tof.direction[2] * tube.grid.voxel_mm[2]);
    tube.for_each_run(ray.line, [&](const TubeTracer::Run& run) {
      const auto part = [&](int axis, Index up) {
        return axes.along[axis].element(static_cast<int>(run.first[axis] + up), false);
      };
      const int column = part(0, 0) + part(1, 0);
      const auto place =
          static_cast<float>(dot(ray.tof.direction, tube.grid.centre(run.first)) - ray.tof.offset);
      for (int k = 0; k < run.end - run.first[2]; ++k) {
        const float q = run.q + run.q_step * static_cast<float>(k);
        const float share = tof.values != nullptr ? tof(place + rise * static_cast<float>(k)) : 1;
        if (share > 0)
          visit(column + part(2, k),
                share * tube.height * exp2f(-tube.halvings * (run.p_squared + q * q)));
      }
    });
  }

  /// Calls visit(element, value) for the entries of element i of a row vector.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void operator()(Index i, const Visit& visit) const {
    const Index row = i >> lane_bits;
    const auto lane = static_cast<int>(i - (row << lane_bits));
    for (Index r = first_ray(row); r < first_ray(row + 1); ++r) {
      const Ray ray = rays(r);
      follow(ray, [&](int element, float value) { visit(element ^ lane, value); });
    }
  }
};

/// Takes the weights above `least` and up to `most`.
template <class Ray>
struct Back {
  Tracer<Ray> trace;
  Vector<const float> weights;
  float least;
  float most;
  double scale;
  Vector<std::uint64_t> image;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    if (!(weights(i) > least && weights(i) <= most)) return;
    const auto weight = static_cast<float>(weights(i) * scale);
    trace(i, [&](int element, float value) {
      Kokkos::atomic_add(&image(element), whole_number(weight * value));
    });
  }
};

template <class Ray>
struct Forward {
  Tracer<Ray> trace;
  Vector<const float> image;
  Vector<float> sums;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    float sum = 0;
    trace(i, [&](int element, float value) { sum += value * image(element); });
    sums(i) = sum;
  }
};

struct SumUpTo {
  Vector<const float> weights;
  float most;

  KOKKOS_INLINE_FUNCTION void operator()(Index i, double& sum) const {
    if (weights(i) <= most) sum += weights(i);
  }
};

struct TakeWhole {
  Vector<std::uint64_t> whole;
  double unit;
  Vector<float> image;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    image(i) += static_cast<float>(unit * static_cast<double>(whole(i)));
    whole(i) = 0;
  }
};

template <class Kernel>
void launch(const char* label, std::size_t threads, const Kernel& kernel) {
  Kokkos::parallel_for(label, Range<DeviceSpace>(0, static_cast<Index>(threads)), kernel);
}

}  // namespace

template <class Ray>
void TracedRows<Ray>::forward(std::span<const float> image, std::span<float> sums) const {
  launch("pet::matrix_free::forward", sums.size(),
         Forward<Ray>{Tracer(*this), view(image), view(sums)});
}

// No voxel gets more than the sum of the weights times the largest entry, which sets the unit.
// Weights that would keep under 20 bits in that unit wait for a round with a finer one.
template <class Ray>
void TracedRows<Ray>::back(std::span<const float> weights, std::span<std::uint64_t> whole,
                           std::span<float> image) const {
  for (float most = FLT_MAX; most > 0 && largest_entry > 0;) {
    const auto sum = parallel_sum<double>(Place::device, "pet::matrix_free::weights",
                                          std::ssize(weights), SumUpTo{view(weights), most});
    if (!(sum > 0)) return;
    const double scale = std::exp2(62 - std::ceil(std::log2(sum * largest_entry)));
    const auto least = static_cast<float>(0x1p20 / (scale * largest_entry));
    launch("pet::matrix_free::back", weights.size(),
           Back<Ray>{Tracer(*this), view(weights), least, most, scale, view(whole)});
    launch("pet::matrix_free::take", whole.size(), TakeWhole{view(whole), 1 / scale, view(image)});
    most = least < most ? least : 0;
  }
}

template struct TracedRows<SlabRay>;
template struct TracedRows<WeightedRay>;

}  // namespace recko::pet
