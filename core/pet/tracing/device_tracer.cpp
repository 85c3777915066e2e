#include <numeric>

#include "core/pet/image/image_kernels.hpp"
#include "core/pet/tracing/slab_kernels.hpp"
#include "core/pet/tracing/tracers.hpp"

namespace recko::pet {
namespace {

template <class Ray>
class DeviceTracer final : public MatrixFree {
 public:
  DeviceTracer(SlabCutter cutter, const ColumnSpace& space, int subsets)
      : MatrixFree(subsets),
        cutter_(std::move(cutter)),
        lanes_(space.lanes()),
        subsets_(subsets),
        in_view_(Memory::device, "pet::matrix_free::in_view", cutter_.in_view()),
        seen_(Memory::device, "pet::matrix_free::seen", space.size()) {
    if (const TofKernel* kernel = cutter_.tof()) {
      tof_values_ = {Memory::device, "pet::matrix_free::tof", kernel->values()};
      tof_ = kernel->table();
      tof_.values = tof_values_.data();
    }
  }

  Place place() const override { return Place::device; }
  int lanes() const override { return lanes_; }

  Index bytes_held() const override {
    Index bytes = 0;
    for (const Subset& subset : subsets_) bytes += subset.rays.bytes() + subset.first_ray.bytes();
    return bytes;
  }
  Index bytes_moved() const override { return 2 * bytes_held(); }

  void set_rows(int subset, std::span<const Index> rows) override {
    MatrixFree::set_rows(subset, rows);
    const Index threads = host_threads();
    std::vector<std::vector<Ray>> pieces(threads);
    std::vector<Index> first_ray(rows.size() + 1);
    std::vector<double> lengths(threads);
    for_each_thread("pet::matrix_free::cut", [&](int thread) {
      std::vector<Ray> rays;
      rays.reserve(rows.size() / threads + 1);
      double longest = 0;
      for (auto [i, end] = share_of(thread, std::ssize(rows)); i < end; ++i) {
        const std::size_t before = rays.size();
        longest = std::max(longest, cut(rows[i], rays));
        first_ray[i + 1] = static_cast<Index>(rays.size() - before);
      }
      pieces[thread] = std::move(rays);
      lengths[thread] = longest;
    });
    std::partial_sum(first_ray.begin(), first_ray.end(), first_ray.begin());
    Subset& held = subsets_[subset] = {};
    held.largest_entry = std::ranges::max(lengths) *
                         (cutter_.tof() != nullptr ? std::ranges::max(cutter_.tof()->values()) : 1);
    held.first_ray = {Memory::device, "pet::matrix_free::first_ray", first_ray};
    held.rays = {Memory::device, "pet::matrix_free::rays", first_ray.back()};
    Ray* next = held.rays.data();
    for (const auto& piece : pieces) {
      copy_bytes(Memory::device, next, Memory::host, piece.data(), std::span(piece).size_bytes());
      next += piece.size();
    }
  }

  void forward(int subset, std::span<const float> image, std::span<float> sums) override {
    keep_cells(place(), in_view_.span(), lanes_, image, seen_.span());
    on_device(subset).forward(seen_.span(), sums);
  }

  void back(int subset, std::span<const float> weights, std::span<float> image) override {
    seen_.zero();
    if (whole_.size() == 0) {
      whole_ = {Memory::device, "pet::matrix_free::whole", seen_.size()};
      whole_.zero();
    }
    on_device(subset).back(weights, whole_.span(), seen_.span());
    keep_cells(place(), in_view_.span(), lanes_, seen_.span(), image);
  }

  void add_back(int subset, std::span<const float> weights, std::span<double> sums) override {
    if (on_host_.size() == 0)
      on_host_ = {Memory::pinned, "pet::matrix_free::on_host", seen_.size()};
    const Array<float> own(Memory::device, "pet::matrix_free::weights", weights);
    back(subset, own.span(), seen_.span());
    on_host_.assign(seen_);
    fence(place());
    for_each_range("pet::matrix_free::add", std::ssize(sums), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) sums[i] += on_host_.data()[i];
    });
  }

 private:
  struct Subset {
    Array<Ray> rays;
    Array<Index> first_ray;
    double largest_entry = 0;
  };

  /// These append the rays of a row, and return the most that it can give a voxel.
  double cut(Index row, std::vector<SlabRay>& rays) const {
    const Index before = std::ssize(rays);
    cutter_.cut(row, rays);
    return std::accumulate(rays.begin() + before, rays.end(), 0.0,
                           [](double sum, const SlabRay& ray) { return sum + ray.length; });
  }

  double cut(Index row, std::vector<WeightedRay>& rays) const {
    cutter_.matrix().rays(row, rays);
    return cutter_.matrix().tube()->height;
  }

  TracedRows<Ray> on_device(int subset) const {
    const Subset& held = subsets_[subset];
    const TubeTracer* tube = cutter_.matrix().tube();
    return {held.rays.span(),
            held.first_ray.span(),
            cutter_.axes(),
            lanes_,
            tof_,
            tube != nullptr ? *tube : TubeTracer(),
            held.largest_entry};
  }

  SlabCutter cutter_;
  int lanes_;
  std::vector<Subset> subsets_;
  Array<std::uint8_t> in_view_;
  Array<float> seen_;
  Array<float> tof_values_;
  TofTable tof_;
  Array<std::uint64_t> whole_;
  Array<float> on_host_;
};

}  // namespace

std::unique_ptr<MatrixFree> make_device_tracer(SlabCutter cutter, const ColumnSpace& space,
                                               int subsets) {
  if (cutter.matrix().tube() != nullptr)
    return std::make_unique<DeviceTracer<WeightedRay>>(std::move(cutter), space, subsets);
  return std::make_unique<DeviceTracer<SlabRay>>(std::move(cutter), space, subsets);
}

}  // namespace recko::pet
