#include <numeric>

#include "core/pet/streams/event_tracer.hpp"
#include "core/pet/streams/field_rows.hpp"
#include "core/pet/tracing/entries.hpp"
#include "core/sparse/layouts/thread_images.hpp"

namespace recko::pet {
namespace {

class HostEvents final : public EventTracer {
 public:
  explicit HostEvents(const EventRays& rays)
      : lines_(rays.lines),
        window_(rays.grid, rays.fov_radius_mm, rays.tof),
        axes_(plain_axes(rays.grid.shape,
                         {1, rays.grid.shape[0], rays.grid.shape[0] * rays.grid.shape[1]})),
        tof_(rays.tof != nullptr ? rays.tof->table() : TofTable{}),
        rows_(field_rows(rays.grid, rays.fov_radius_mm)),
        image_(Memory::host, "pet::events::image", round_up(rays.grid.voxels(), 8)) {}

  void load(std::span<const float> image, double /*events*/, double /*typical_term*/) override {
    copy_field(image.data(), 1, image_.data());
  }

  void add_forward(std::span<const PackedEvent> events, std::span<float> sums) override {
    for_each_event("pet::events::forward", events, [&](int, Index i, const Entries& entries) {
      sums[i] += entries.product(image_.data(), 1)[0];
    });
  }

  double round_trip(std::span<const PackedEvent> events, std::span<const float> terms,
                    bool goes_back) override {
    if (goes_back && backs_ == nullptr) backs_ = std::make_unique<ThreadImages>(image_.size());
    constexpr Index apart = 16;  // Threads keep to cache lines of their own.
    std::vector<double> logs(apart * host_threads());
    for_each_event(
        "pet::events::round_trip", events, [&](int thread, Index i, const Entries& entries) {
          const float mean = entries.product(image_.data(), 1)[0] + (terms.empty() ? 0 : terms[i]);
          if (!(mean > 0)) return;
          logs[apart * thread] += std::log(mean);
          if (goes_back) entries.add_to(backs_->of(thread), Octet{std::min(1 / mean, 0x1p50F)}, 1);
        });
    return std::accumulate(logs.begin(), logs.end(), 0.0);
  }

  void take_back(double gain, std::span<float> back) override {
    if (backs_ == nullptr) backs_ = std::make_unique<ThreadImages>(image_.size());
    backs_->sum_into(back);
    copy_field(back.data(), static_cast<float>(gain), back.data());
  }

 private:
  void copy_field(const float* from, float factor, float* to) const {
    const Shape& shape = window_.grid().shape;
    for_each_range("pet::events::field", shape[1] * shape[2], [&](Index begin, Index end) {
      for (Index line = begin; line < end; ++line) {
        const auto [low, high] = rows_[line % shape[1]];
        const Index first = line * shape[0];
        std::fill_n(to + first, low, 0);
        for (Index i = first + low; i < first + high; ++i) to[i] = factor * from[i];
        std::fill_n(to + first + high, shape[0] - high, 0);
      }
    });
  }

  /// Threads take runs of events in turn.
  template <class Body>
  void for_each_event(const char* label, std::span<const PackedEvent> events,
                      const Body& body) const {
    const Index size = std::ssize(events);
    const Index threads = host_threads();
    const Index run = divide_up(size + 1, 16 * threads);
    for_each_thread(label, [&](int thread) {
      [[maybe_unused]] const FlushDenormals flush;
      Entries entries;
      for (Index first = thread * run; first < size; first += threads * run) {
        for (Index i = first; i < std::min(first + run, size); ++i) {
          const PackedEvent& ahead = events[std::min(i + 4, size - 1)];
          __builtin_prefetch(lines_.ends + ahead.first);
          __builtin_prefetch(lines_.ends + ahead.second);
          entries.clear();
          window_.cut(lines_(events[i]), events[i].tof_mm,
                      [&](const SlabRay& ray) { entries.add(ray, axes_, tof_); });
          body(thread, i, entries);
        }
      }
    });
  }

  EventLines lines_;
  SlabWindow window_;
  FoldedAxes axes_;
  TofTable tof_;
  std::vector<std::array<std::int32_t, 2>> rows_;
  Array<float> image_;
  std::unique_ptr<ThreadImages> backs_;
};

}  // namespace

std::unique_ptr<EventTracer> make_host_event_tracer(const EventRays& rays) {
  return std::make_unique<HostEvents>(rays);
}

}  // namespace recko::pet
