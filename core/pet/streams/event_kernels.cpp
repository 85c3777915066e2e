#include "core/pet/streams/event_kernels.hpp"

#include "core/device/kokkos.hpp"
#include "core/device/scan.hpp"
#include "core/pet/streams/field_rows.hpp"

namespace recko::pet {
namespace {

/// Cells are numbered in boxes of 8 x 8 x 8, so that what is traced together stays in the cache.
class EventKey {
 public:
  EventKey(const EventRays& rays, Index events)
      : lines_(rays.lines), headings_(rays.tof != nullptr ? 32 : 64) {
    const Index most = std::clamp<Index>(4 * events, 1 << 17, 1 << 26);
    for (double voxels = 6; keys() == 0 || keys() > most; voxels *= 1.26) {
      for (int axis = 0; axis < 3; ++axis) {
        low_[axis] = static_cast<float>(rays.grid.low_edge(axis));
        per_mm_[axis] = static_cast<float>(1 / (voxels * rays.grid.voxel_mm[axis]));
        boxes_[axis] =
            static_cast<int>(static_cast<double>(rays.grid.shape[axis]) / voxels / 8) + 1;
      }
    }
  }

  Index keys() const { return Index{512} * boxes_[0] * boxes_[1] * boxes_[2] * headings_ * slopes; }

  KOKKOS_INLINE_FUNCTION std::uint32_t operator()(const PackedEvent& event) const {
    const auto [from, to] = lines_(event);
    const std::array way{static_cast<float>(to[0] - from[0]), static_cast<float>(to[1] - from[1]),
                         static_cast<float>(to[2] - from[2])};
    const float per_mm = 1 / std::sqrt(way[0] * way[0] + way[1] * way[1] + way[2] * way[2] + 1e-9F);
    const auto slot = [](float at, int count) {
      return static_cast<int>(fminf(fmaxf(at, 0), static_cast<float>(count - 1)));
    };
    int box = 0;
    int cell = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const float mm = static_cast<float>(from[axis]) + (0.5F + event.tof_mm * per_mm) * way[axis];
      const int at = slot((mm - low_[axis]) * per_mm_[axis], 8 * boxes_[axis]);
      box = box * boxes_[axis] + at / 8;
      cell = 8 * cell + at % 8;
    }
    // A quarter of the headings lies between an axis and a diagonal.
    const bool along_x = std::abs(way[0]) > std::abs(way[1]);
    const float major = (along_x ? way[0] : way[1]) + 1e-20F;
    const float across = (along_x ? way[1] : way[0]) / major;
    const int heading = (along_x ? 0 : headings_ / 2) +
                        slot((1 + across) * static_cast<float>(headings_) / 4, headings_ / 2);
    const int slope = slot((0.5F + 1.5F * way[2] / major) * static_cast<float>(slopes), slopes);
    return ((512 * box + cell) * headings_ + heading) * slopes + slope;
  }

 private:
  static constexpr int slopes = 4;

  EventLines lines_;
  int headings_;
  std::array<float, 3> low_{};
  std::array<float, 3> per_mm_{};
  std::array<int, 3> boxes_{};
};

struct Divide {
  SlabWindow window;
  EventLines lines;
  PairWeight weight;
  const float* integrals;
  const float* scatter;
  bool attenuates;
  Vector<PackedEvent> events;
  float* terms;
  double fov_radius_mm;
  FoldedAxes in_plane;
  float reach_mm;

  KOKKOS_INLINE_FUNCTION bool is_in_field(const Point& point, double margin) const {
    const double radius = fov_radius_mm - margin;
    return radius > 0 && point[0] * point[0] + point[1] * point[1] <= hair * radius * radius;
  }

  /// As a rule its likeliest place settles that.
  KOKKOS_INLINE_FUNCTION bool meets_image(const PackedEvent& event) const {
    const Grid& grid = window.grid();
    const Line line = lines(event);
    const Path path(line);
    const Point place = moved(path.from, path.end / 2 + event.tof_mm, path.direction);
    bool meets = is_in_field(place, grid.voxel_mm[0] + grid.voxel_mm[1]);
    for (int axis = 0; axis < 3; ++axis)
      meets = meets && place[axis] > grid.low_edge(axis) &&
              place[axis] < grid.low_edge(axis) + grid.extent(axis);
    if (meets) return true;
    // Only where this table is not 0 matters.
    const std::array<float, 4> box{0, 1, 0, 0};
    const TofTable tof{window.is_timed() ? box.data() : nullptr, 1, 1 / reach_mm};
    window.cut(line, event.tof_mm, [&](const SlabRay& ray) {
      follow_slabs(ray, in_plane, tof, [&](int cell, float) {
        meets =
            meets || is_in_field(grid.centre({cell % grid.shape[0], cell / grid.shape[0], 0}), 0);
      });
    });
    return meets;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index i, Index& logs, Index& unexplained, Index& term_logs,
                                         Index& with_terms) const {
    PackedEvent event = events(i);
    const float integral = integrals != nullptr ? integrals[i] : 0;
    const float factor = weight(event.first, event.second) * std::exp(attenuates ? -integral : 0);
    const float term =
        (terms != nullptr ? terms[i] : 0) +
        (scatter != nullptr ? scatter[i] * factor * std::exp(fminf(integral, 60)) : 0);
    const bool is_seen = term > 0 || meets_image(event);
    const float ratio = factor > 0 ? term / factor : 0;
    if (is_seen && factor > 0 && ratio < 0x1p120F) {
      logs += whole_logarithm(factor);
      if (terms == nullptr || term == 0) return;
      terms[i] = ratio;
      term_logs += whole_logarithm(ratio);
      ++with_terms;
      return;
    }
    logs += term > 0 ? whole_logarithm(term) : 0;
    unexplained += term > 0 ? 0 : 1;
    if (terms != nullptr) terms[i] = 0;
    event.second = event.first;
    events(i) = event;
  }
};

}  // namespace

void sort_events(Place place, const EventRays& rays, const EventSpan& from, const EventSpan& to) {
  const Index size = std::ssize(from.events);
  const EventKey key_of(rays, size);
  const Array<std::uint32_t> own_keys(memory_of(place), "pet::events::keys", size);
  Array<std::uint32_t> own_starts(memory_of(place), "pet::events::starts", key_of.keys());
  own_starts.zero();
  const auto keys = view(own_keys.span());
  const auto starts = view(own_starts.span());
  const auto source = view(from.events);
  const auto target = view(to.events);
  const auto source_terms = view(from.terms);
  const auto target_terms = view(to.terms);
  parallel_for(
      place, "pet::events::count", size, KOKKOS_LAMBDA(Index i) {
        keys(i) = key_of(source(i));
        Kokkos::atomic_add(&starts(keys(i)), 1U);
      });
  exclusive_scan(place, 0, own_starts.span());
  const bool in_any_order = place == Place::device;
  if (!in_any_order) {
    for (std::uint32_t& key : own_keys.span()) key = own_starts.data()[key]++;
  }
  parallel_for(
      place, "pet::events::sort", size, KOKKOS_LAMBDA(Index i) {
        const Index at = in_any_order ? Kokkos::atomic_fetch_add(&starts(keys(i)), 1U) : keys(i);
        target(at) = source(i);
        if (source_terms.size() > 0) target_terms(at) = source_terms(i);
      });
  fence(place);
}

EventSums divide_out_factors(Place place, const EventRays& rays, const PairWeight& weight,
                             const EventExtras& extras, const EventSpan& block) {
  const Divide kernel{{rays.grid, rays.fov_radius_mm, rays.tof},
                      rays.lines,
                      weight,
                      extras.integrals.empty() ? nullptr : extras.integrals.data(),
                      extras.scatter.empty() ? nullptr : extras.scatter.data(),
                      extras.attenuates,
                      view(block.events),
                      block.terms.empty() ? nullptr : block.terms.data(),
                      rays.fov_radius_mm,
                      plain_axes(rays.grid.shape, {1, rays.grid.shape[0], 0}),
                      rays.tof != nullptr ? static_cast<float>(rays.tof->reach_mm()) : 1};
  std::array<Index, 4> sums{};
  parallel_reduce(place, "pet::events::factors", std::ssize(block.events), kernel, sums[0], sums[1],
                  sums[2], sums[3]);
  return {logarithm_unit * static_cast<double>(sums[0]), static_cast<double>(sums[1]),
          logarithm_unit * static_cast<double>(sums[2]), static_cast<double>(sums[3])};
}

}  // namespace recko::pet
