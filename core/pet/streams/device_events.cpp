#include <numeric>

#include "core/device/warp.hpp"
#include "core/pet/image/image_kernels.hpp"
#include "core/pet/streams/event_kernels.hpp"
#include "core/pet/streams/field_rows.hpp"

namespace recko::pet {
namespace {

using Count = std::uint64_t;
using FieldRow = std::array<std::int32_t, 2>;

/// Between two nodes of the table of the time of flight.
struct alignas(8) Stretch {
  float intercept;
  float slope;
};

/// The first and the last are 0.
std::vector<Stretch> stretches_of(const TofKernel& kernel) {
  const std::vector<float>& values = kernel.values();
  std::vector<Stretch> stretches(values.size() + 1);
  for (std::size_t node = 1; node < values.size(); ++node) {
    const double slope = double{values[node]} - values[node - 1];
    stretches[node] = {static_cast<float>(values[node - 1] - slope * static_cast<double>(node)),
                       static_cast<float>(slope)};
  }
  return stretches;
}

/// The entries of follow_slabs(), in half the instructions, for an image without mirrors. It
/// has z fastest, so that the rays of a warp share lines of memory.
struct Trace {
  EventLines lines;
  SlabWindow window;
  std::array<int, 3> shape;
  unsigned last_element;
  const Stretch* stretches = nullptr;
  unsigned last_stretch = 0;
  float middle = 0;
  float nodes_per_mm = 0;

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void cut(const PackedEvent& event, const Visit& visit) const {
    window.cut(lines(event), event.tof_mm, visit);
  }

  /// Calls visit(element, value over the ray's length).
  template <bool Timed, class Visit>
  KOKKOS_INLINE_FUNCTION void follow(const SlabRay& ray, const Visit& visit) const {
    const auto turned = [&](int k, int x, int y, int z) {
      const int axis = (ray.axis + k) % 3;
      return axis == 0 ? x : axis == 1 ? y : z;
    };
    const auto stride = [&](int k) { return turned(k, shape[2], shape[0] * shape[2], 1); };
    // It idles up to a multiple of 8 slabs, so that the threads of a warp meet in the same ones.
    int slab = -(ray.first & 7);
    int element = (ray.first + slab) * stride(0);
    const float slab_nodes = ray.tof[1] * nodes_per_mm;
    float node = middle + (ray.tof[0] + static_cast<float>(slab) * ray.tof[1]) * nodes_per_mm;
    struct Minor {
      std::uint32_t fraction, step;
      float rate;
      int stride;
      float nodes;
    };
    const auto minor = [&](int k) {
      const SlabRay::Drift& drift = ray.minor[k];
      const std::int64_t start = drift.start + std::int64_t{slab} * drift.step;
      const auto index = static_cast<int>(start >> 32);
      const int last = turned(k + 1, shape[0], shape[1], shape[2]) - 1;
      element += (drift.backwards != 0 ? last - index : index) * stride(k + 1);
      node += static_cast<float>(index) * ray.tof[2 + k] * nodes_per_mm;
      return Minor{static_cast<std::uint32_t>(start), drift.step, crossing_rate(drift) / 2,
                   drift.backwards != 0 ? -stride(k + 1) : stride(k + 1),
                   ray.tof[2 + k] * nodes_per_mm};
    };
    Minor a = minor(0);
    Minor b = minor(1);
    const auto piece = [&](int at, float part, float place) {
      if (part <= least_slab_part) return;
      if constexpr (Timed) {
        const Stretch line =
            stretches[std::min(static_cast<unsigned>(static_cast<int>(place)), last_stretch)];
        part *= line.intercept + line.slope * place;
        if (!(part > 0)) return;
      }
      // Rounding may leave a sliver beyond the image's faces.
      visit(std::min(static_cast<unsigned>(at), last_element), part);
    };
    const auto advance = [&](Minor& own) {
      own.fraction += own.step;
      if (own.fraction >= own.step) return;
      element += own.stride;
      node += own.nodes;
    };
    for (const int slab_stride = stride(0); slab < ray.slabs; ++slab) {
      const float begin = slab > 0 ? 0 : slab == 0 ? ray.enters : 1;
      const float end = slab == ray.slabs - 1 ? ray.leaves : 1;
      const float a_crosses = (static_cast<float>(~a.fraction) + 1) * a.rate;
      const float b_crosses = (static_cast<float>(~b.fraction) + 1) * b.rate;
      const float early = fminf(fmaxf(fminf(a_crosses, b_crosses), begin), end);
      const float late = fminf(fmaxf(fmaxf(a_crosses, b_crosses), begin), end);
      const bool a_first = a_crosses < b_crosses;
      piece(element, early - begin, node);
      piece(element + (a_first ? a.stride : b.stride), late - early,
            node + (a_first ? a.nodes : b.nodes));
      piece(element + a.stride + b.stride, end - late, node + (a.nodes + b.nodes));
      element += slab_stride;
      node += slab_nodes;
      advance(a);
      advance(b);
    }
  }

  template <bool Timed>
  KOKKOS_INLINE_FUNCTION float forward(const SlabRay& ray, const float* image) const {
    float sum = 0;
    follow<Timed>(ray, [&](unsigned element, float value) {
      sum += value * load_packet<1>(image + element).at[0];
    });
    return sum * ray.length;
  }
};

/// A reduction would spread its threads over all the events at once, and so over the whole image.
constexpr Index log_slots = 4096;

template <bool Timed>
struct RoundTrip {
  Trace trace;
  Vector<const PackedEvent> events;
  const float* terms;
  const float* image;
  float scale;
  Count* back;  ///< Null for the forward half alone.
  Index* logs;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const PackedEvent event = events(i);
    float mean = terms != nullptr ? terms[i] : 0;
    SlabRay last{};
    int sides = 0;
    trace.cut(event, [&](const SlabRay& ray) {
      mean += trace.forward<Timed>(ray, image);
      last = ray;
      ++sides;
    });
    if (!(mean > 0)) return;
    Kokkos::atomic_add(logs + i % log_slots, whole_logarithm(mean));
    if (back == nullptr) return;
    // As a rule there is one side, which need not be cut again.
    while (sides-- > 0) {
      const float weight = scale / mean * last.length;
      trace.follow<Timed>(last, [&](unsigned element, float value) {
        // The limit only bites where the image has all but vanished.
        Kokkos::atomic_add(back + element, whole_number(fminf(weight * value, 0x1p52F)));
      });
      int side = 0;
      if (sides > 0)
        trace.cut(event, [&](const SlabRay& ray) { last = ++side == sides ? ray : last; });
    }
  }
};

template <bool Timed>
struct EventForward {
  Trace trace;
  Vector<const PackedEvent> events;
  const float* image;
  Vector<float> sums;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    trace.cut(events(i), [&](const SlabRay& ray) { sums(i) += trace.forward<Timed>(ray, image); });
  }
};

template <template <bool> class Kernel, class... Fields>
void for_each_event(const char* label, const Trace& trace, std::span<const PackedEvent> events,
                    const Fields&... fields) {
  const Range<DeviceSpace, Kokkos::LaunchBounds<128, 8>> range(0, std::ssize(events));
  if (trace.stretches != nullptr)
    return Kokkos::parallel_for(label, range, Kernel<true>{trace, view(events), fields...});
  Kokkos::parallel_for(label, range, Kernel<false>{trace, view(events), fields...});
}

/// Calls body(voxel, element with z fastest, whether it is in the field of view). A thread takes 8
/// planes, so that both orders move whole sectors of memory.
template <class Body>
void for_each_voxel(const char* label, const Shape& shape, const FieldRow* rows, const Body& body) {
  const Index width = shape[0];
  const Index plane = shape[0] * shape[1];
  const Index planes = shape[2];
  parallel_for(
      Place::device, label, plane * divide_up(planes, 8), KOKKOS_LAMBDA(Index i) {
        const Index column = i % plane;
        const FieldRow row = rows[column / width];
        const bool is_seen = column % width >= row[0] && column % width < row[1];
        for (Index z = i / plane * 8; z < std::min(planes, i / plane * 8 + 8); ++z)
          body(z * plane + column, column * planes + z, is_seen);
      });
}

struct Load {
  const float* from;
  float* to;

  KOKKOS_INLINE_FUNCTION void operator()(Index voxel, Index element, bool is_seen) const {
    to[element] = is_seen ? from[voxel] : 0;
  }
};

struct Take {
  const Count* from;
  float unit;
  float* to;

  KOKKOS_INLINE_FUNCTION void operator()(Index voxel, Index element, bool is_seen) const {
    to[voxel] = is_seen ? fminf(unit * static_cast<float>(from[element]), 0x1p120F) : 0;
  }
};

class DeviceEvents final : public EventTracer {
 public:
  explicit DeviceEvents(const EventRays& rays)
      : shape_(rays.grid.shape),
        trace_{
            rays.lines,
            {rays.grid, rays.fov_radius_mm, rays.tof},
            {static_cast<int>(shape_[0]), static_cast<int>(shape_[1]), static_cast<int>(shape_[2])},
            static_cast<unsigned>(rays.grid.voxels() - 1)},
        rows_(Memory::device, "pet::events::field", field_rows(rays.grid, rays.fov_radius_mm)),
        image_(Memory::device, "pet::events::image", rays.grid.voxels()) {
    if (rays.tof == nullptr) return;
    stretches_ = {Memory::device, "pet::events::tof", stretches_of(*rays.tof)};
    trace_.stretches = stretches_.data();
    trace_.last_stretch = static_cast<unsigned>(stretches_.size() - 1);
    trace_.middle = rays.tof->table().middle + 1;
    trace_.nodes_per_mm = rays.tof->table().nodes_per_mm;
  }

  /// A voxel's sum times its value is at most the events. That leaves a factor of 2^14 for voxels
  /// far below the largest.
  void load(std::span<const float> image, double events, double typical_term) override {
    for_each_voxel("pet::events::load", shape_, rows_.data(), Load{image.data(), image_.data()});
    const double level = largest_of(Place::device, image_.span()) + typical_term / 100;
    scale_ =
        static_cast<float>(std::clamp(level * 0x1p50 / std::max(0x1p14, events), 0x1p-60, 0x1p120));
  }

  void add_forward(std::span<const PackedEvent> events, std::span<float> sums) override {
    for_each_event<EventForward>("pet::events::forward", trace_, events, image_.data(), view(sums));
  }

  double round_trip(std::span<const PackedEvent> events, std::span<const float> terms,
                    bool goes_back) override {
    logs_.zero();
    for_each_event<RoundTrip>("pet::events::round_trip", trace_, events,
                              terms.empty() ? nullptr : terms.data(), image_.data(), scale_,
                              goes_back ? sums().data() : nullptr, logs_.data());
    const std::vector<Index> logs = logs_.to_vector();
    return logarithm_unit * static_cast<double>(std::reduce(logs.begin(), logs.end()));
  }

  void take_back(double gain, std::span<float> back) override {
    for_each_voxel("pet::events::take", shape_, rows_.data(),
                   Take{sums().data(), static_cast<float>(gain / scale_), back.data()});
    zero_bytes(Memory::device, back.data() + image_.size(), 4 * (std::ssize(back) - image_.size()));
    back_.zero();
  }

 private:
  const Array<Count>& sums() {
    if (back_.size() == 0) {
      back_ = {Memory::device, "pet::events::back", image_.size()};
      back_.zero();
    }
    return back_;
  }

  Shape shape_;
  Trace trace_;
  Array<FieldRow> rows_;
  Array<float> image_;
  Array<Stretch> stretches_;
  Array<Count> back_;
  Array<Index> logs_{Memory::device, "pet::events::logs", log_slots};
  float scale_ = 1;
};

}  // namespace

std::unique_ptr<EventTracer> make_device_event_tracer(const EventRays& rays) {
  return std::make_unique<DeviceEvents>(rays);
}

}  // namespace recko::pet
