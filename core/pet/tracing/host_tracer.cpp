#include "core/pet/image/image_kernels.hpp"
#include "core/pet/tracing/entries.hpp"
#include "core/pet/tracing/tracers.hpp"
#include "core/sparse/layouts/thread_images.hpp"

namespace recko::pet {
namespace {

void trace(const SlabCutter& cutter, Index row, std::vector<SlabRay>& rays, Entries& entries) {
  rays.clear();
  cutter.cut(row, rays);
  entries.clear();
  for (const SlabRay& ray : rays)
    entries.add(ray, cutter.axes(), cutter.tof() != nullptr ? cutter.tof()->table() : TofTable{});
}

class HostTracer final : public MatrixFree {
 public:
  HostTracer(const RowSource& matrix, std::optional<SlabCutter> cutter, const ColumnSpace& space,
             int subsets)
      : MatrixFree(subsets),
        matrix_(matrix),
        cutter_(std::move(cutter)),
        space_(space),
        lanes_(space.lanes()) {}

  Place place() const override { return Place::host; }
  int lanes() const override { return lanes_; }
  Index bytes_held() const override { return 0; }
  Index bytes_moved() const override { return 0; }

  void forward(int subset, std::span<const float> image, std::span<float> sums) override {
    const float* seen = in_view(image);
    for_each_row("pet::matrix_free::forward", subset, [&](int, Index i, const Entries& entries) {
      const Octet sum = entries.product(seen, lanes_);
      for (int lane = 0; lane < lanes_; ++lane) sums[i * lanes_ + lane] = sum[lane];
    });
  }

  void back(int subset, std::span<const float> weights, std::span<float> image) override {
    prepare_images();
    for_each_row("pet::matrix_free::back", subset,
                 [&](int thread, Index i, const Entries& entries) {
                   entries.add_to(images_->of(thread), widened(&weights[i * lanes_]), lanes_);
                 });
    collect(image);
  }

  /// Both products share the tracing, and are charged half of the time each.
  void round_trip(int subset, std::span<const float> image, const RowRule& rule,
                  std::span<float> result, Probe& probe) override {
    prepare_images();
    const float* seen = in_view(image);
    for_each_row("pet::matrix_free::round_trip", subset,
                 [&](int thread, Index i, const Entries& entries) {
                   std::array<float, 8> values{};
                   store(values.data(), entries.product(seen, lanes_));
                   rule.apply_to_rows(i, std::span(values).first(lanes_));
                   entries.add_to(images_->of(thread), widened(values.data()), lanes_);
                 });
    probe.mark_both_products(Place::host);
    collect(result);
    probe.mark(Place::host, Phase::reduce);
  }

  void add_back(int subset, std::span<const float> weights, std::span<double> sums) override {
    const std::span<float> image = scratch();
    back(subset, weights, image);
    for_each_range("pet::matrix_free::add", std::ssize(sums), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) sums[i] += image[i];
    });
  }

 private:
  /// Threads take runs of rows in turn, which evens out their work and is the same in every run.
  template <class Body>
  void for_each_row(const char* label, int subset, const Body& body) const {
    const std::vector<HeldRow>& held = rows(subset);
    const Index threads = host_threads();
    const Index run = divide_up(std::ssize(held) + 1,
                                threads * std::max<Index>(8, std::ssize(held) / threads / 8192));
    for_each_thread(label, [&](int thread) {
      [[maybe_unused]] const FlushDenormals flush;
      Entries entries;
      std::vector<SlabRay> rays;
      for (Index first = thread * run; first < std::ssize(held); first += threads * run) {
        for (Index i = first; i < std::min(first + run, std::ssize(held)); ++i) {
          cutter_ ? trace(*cutter_, held[i].id, rays, entries)
                  : entries.read(matrix_, space_, held[i].id);
          body(thread, i, entries);
        }
      }
    });
  }

  Octet widened(const float* values) const {
    if (lanes_ == 8) return load(values);
    if (lanes_ == 4) return Octet{values[0], values[1], values[2], values[3]};
    return Octet{values[0], lanes_ == 2 ? values[1] : 0};
  }

  std::span<float> scratch() {
    if (scratch_.size() == 0) scratch_ = {Memory::host, "pet::matrix_free::scratch", space_.size()};
    return scratch_.span();
  }

  void prepare_images() {
    if (images_ == nullptr) images_ = std::make_unique<ThreadImages>(space_.size());
  }

  const float* in_view(std::span<const float> image) {
    if (!cutter_) return image.data();
    keep_cells(Place::host, cutter_->in_view(), lanes_, image, scratch());
    return scratch_.data();
  }

  void collect(std::span<float> image) {
    images_->sum_into(image);
    if (cutter_) keep_cells(Place::host, cutter_->in_view(), lanes_, image, image);
  }

  const RowSource& matrix_;
  std::optional<SlabCutter> cutter_;
  const ColumnSpace& space_;
  int lanes_;
  Array<float> scratch_;
  std::unique_ptr<ThreadImages> images_;
};

}  // namespace

std::unique_ptr<MatrixFree> make_host_tracer(const RowSource& matrix,
                                             std::optional<SlabCutter> cutter,
                                             const ColumnSpace& space, int subsets) {
  return std::make_unique<HostTracer>(matrix, std::move(cutter), space, subsets);
}

}  // namespace recko::pet
