#include <numeric>

#include "core/pet/image/image_kernels.hpp"
#include "core/pet/tracing/slab_kernels.hpp"
#include "core/pet/tracing/tracers.hpp"

namespace recko::pet {
namespace {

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
    std::vector<std::vector<SlabRay>> pieces(threads);
    std::vector<Index> first_ray(rows.size() + 1);
    std::vector<double> lengths(threads);
    for_each_thread("pet::matrix_free::cut", [&](int thread) {
      std::vector<SlabRay> rays;
      rays.reserve(rows.size() / threads + 1);
      double longest = 0;
      for (Index i = std::ssize(rows) * thread / threads;
           i < std::ssize(rows) * (thread + 1) / threads; ++i) {
        const std::size_t before = rays.size();
        cutter_.cut(rows[i], rays);
        first_ray[i + 1] = static_cast<Index>(rays.size() - before);
        longest = std::max(longest, std::accumulate(rays.begin() + before, rays.end(), 0.0,
                                                    [](double sum, const SlabRay& ray) {
                                                      return sum + ray.length;
                                                    }));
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
    SlabRay* next = held.rays.data();
    for (const auto& piece : pieces) {
      copy_bytes(Memory::device, next, Memory::host, piece.data(), std::span(piece).size_bytes());
      next += piece.size();
    }
  }

  void forward(int subset, std::span<const float> image, std::span<float> sums) override {
    keep_cells(place(), in_view_.span(), lanes_, image, seen_.span());
    trace_forward(on_device(subset), seen_.span(), sums);
  }

  void back(int subset, std::span<const float> weights, std::span<float> image) override {
    seen_.zero();
    trace_back(on_device(subset), weights, seen_.span());
    keep_cells(place(), in_view_.span(), lanes_, seen_.span(), image);
  }

  void add_back(int subset, std::span<const float> weights, std::span<double> sums) override {
    const double most =
        std::accumulate(weights.begin(), weights.end(), 0.0) * subsets_[subset].largest_entry;
    if (most == 0) return;
    const double scale = std::exp2(std::clamp(62 - std::ceil(std::log2(most)), -120.0, 120.0));
    if (whole_.size() == 0) {
      whole_ = {Memory::device, "pet::matrix_free::whole", std::ssize(sums)};
      whole_on_host_ = {Memory::pinned, "pet::matrix_free::whole_on_host", std::ssize(sums)};
    }
    whole_.zero();
    const Array<float> own(Memory::device, "pet::matrix_free::weights", weights);
    trace_back(on_device(subset), own.span(), static_cast<float>(scale), whole_.span());
    whole_on_host_.assign(whole_);
    fence(place());
    for_each_range("pet::matrix_free::add", std::ssize(sums) / lanes_, [&](Index begin, Index end) {
      for (Index cell = begin; cell < end; ++cell) {
        const double unit = cutter_.in_view()[cell] / scale;
        for (Index i = cell * lanes_; i < (cell + 1) * lanes_; ++i)
          sums[i] += unit * static_cast<double>(whole_on_host_.data()[i]);
      }
    });
  }

 private:
  struct Subset {
    Array<SlabRay> rays;
    Array<Index> first_ray;
    double largest_entry = 0;
  };

  SlabRows on_device(int subset) const {
    return {subsets_[subset].rays.span(), subsets_[subset].first_ray.span(), cutter_.axes(), lanes_,
            tof_};
  }

  SlabCutter cutter_;
  int lanes_;
  std::vector<Subset> subsets_;
  Array<std::uint8_t> in_view_;
  Array<float> seen_;
  Array<float> tof_values_;
  TofTable tof_;
  Array<std::uint64_t> whole_;
  Array<std::uint64_t> whole_on_host_;
};

}  // namespace

std::unique_ptr<MatrixFree> make_device_tracer(SlabCutter cutter, const ColumnSpace& space,
                                               int subsets) {
  return std::make_unique<DeviceTracer>(std::move(cutter), space, subsets);
}

}  // namespace recko::pet
