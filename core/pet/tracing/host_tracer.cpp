#include "core/pet/image/image_kernels.hpp"
#include "core/pet/tracing/tracers.hpp"
#include "core/sparse/layouts/thread_images.hpp"
#include "core/sparse/rows/octet.hpp"

namespace recko::pet {
namespace {

using Unsigned = std::uint32_t __attribute__((vector_size(32)));

constexpr OctetBits in_order{0, 1, 2, 3, 4, 5, 6, 7};

Octet to_real(OctetBits values) { return __builtin_convertvector(values, Octet); }

/// A ray's place along a minor axis, for eight slabs at a time.
class Drifts {
 public:
  explicit Drifts(const SlabRay::Drift& drift) : rate_(crossing_rate(drift)), step_(drift.step) {
    for (int i = 0; i < 8; ++i) {
      const std::int64_t at = drift.start + i * std::int64_t{drift.step};
      index_[i] = static_cast<std::int32_t>(at >> 32);
      fraction_[i] = static_cast<std::uint32_t>(at);
    }
  }

  SlabEntry<OctetBits, Octet> next() {
    const SlabEntry<OctetBits, Octet> entry{index_,
                                            (to_real(OctetBits(~fraction_ >> 1U)) + 0.5F) * rate_};
    fraction_ += step_ << 3U;
    index_ += static_cast<std::int32_t>(step_ >> 29U) - (fraction_ < (step_ << 3U));
    return entry;
  }

 private:
  OctetBits index_{};
  Unsigned fraction_{};
  float rate_;
  std::uint32_t step_;
};

/// One row's entries. Lane l of an entry is element ^ l of the image.
class Entries {
 public:
  void trace(const SlabCutter& cutter, Index row) {
    rays_.clear();
    cutter.cut(row, rays_);
    size_ = 0;
    for (const SlabRay& ray : rays_) {
      reserve(size_ + 3 * Index{ray.slabs} + 32);
      cutter.tof() != nullptr ? add_ray<true>(ray, cutter.axes())
                              : add_ray<false>(ray, cutter.axes());
    }
    if (cutter.tof() == nullptr) return;
    const TofTable table = cutter.tof()->table();
    for (Index i = 0; i < size_; ++i) values_[i] *= table(distances_[i]);
  }

  void read(const RowSource& matrix, const ColumnSpace& space, Index row) {
    buffer_.clear();
    if (matrix.expected_entries(row) > 0) matrix.read(std::span(&row, 1), buffer_);
    const auto [columns, values] = buffer_.all();
    reserve(size_ = std::ssize(values));
    std::ranges::copy(values, values_.begin());
    const auto cells = static_cast<std::uint32_t>(space.cells());
    for (Index i = 0; i < size_; ++i) {
      const std::uint32_t position = space.positions()[columns[i]];
      elements_[i] = static_cast<std::int32_t>(position % cells * space.lanes() + position / cells);
    }
  }

  /// The first `lanes` of the result are the row's sums.
  Octet product(const float* image, int lanes) const {
    if (lanes == 1) return Octet{in_four_sums<float>([&](std::int32_t at) { return image[at]; })};
    return in_four_sums<Octet>(
        [&](std::int32_t at) { return twisted(load(image + (at & ~7)), at); });
  }

  /// The weights beyond the first `lanes` are 0.
  void add_to(float* image, Octet weights, int lanes) const {
    const std::int32_t* elements = elements_.data();
    const float* values = values_.data();
    const Index size = size_;
    if (lanes == 1) {
      for (Index i = 0; i < size; ++i) image[elements[i]] += values[i] * weights[0];
      return;
    }
    for (Index i = 0; i < size; ++i) {
      float* octet = image + (elements[i] & ~7);
      store(octet, load(octet) + values[i] * twisted(weights, elements[i]));
    }
  }

 private:
  void reserve(Index size) {
    if (size <= std::ssize(values_)) return;
    elements_.resize(2 * size);
    values_.resize(2 * size);
    distances_.resize(2 * size);
  }

  template <class Sum, class Load>
  Sum in_four_sums(const Load& from_image) const {
    std::array<Sum, 4> sums{};
    Index i = 0;
    for (; i + 4 <= size_; i += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += values_[i + k] * from_image(elements_[i + k]);
    }
    for (; i < size_; ++i) sums[0] += values_[i] * from_image(elements_[i]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// It copies the ray and the axes, so that the compiler knows that its stores leave them alone.
  template <bool Timed>
  void add_ray(const SlabRay& given, const FoldedAxes& in_any_order) {
    const SlabRay ray = given;
    const FoldedAxes axes = in_any_order.from(ray.axis);
    Drifts a(ray.minor[0]);
    Drifts b(ray.minor[1]);
    std::int32_t* elements = elements_.data();
    float* values = values_.data();
    float* distances = distances_.data();
    Index size = size_;
    for (std::int32_t slab = 0; slab < ray.slabs; slab += 8) {
      visit_pieces(
          ray, axes, in_order + slab, a.next(), b.next(),
          [](OctetBits whole) { return to_real(whole); },
          [&](OctetBits element, Octet part, [[maybe_unused]] Octet distance) {
            const unsigned kept = mask_of(part > least_slab_part);
            const Octet packed = compress(Octet(element), kept);
            std::memcpy(elements + size, &packed, sizeof(packed));
            store(values + size, compress(part * ray.length, kept));
            if constexpr (Timed) store(distances + size, compress(distance, kept));
            size += std::popcount(kept);
          });
    }
    size_ = size;
  }

  std::vector<std::int32_t> elements_;
  std::vector<float> values_;
  std::vector<float> distances_;
  Index size_ = 0;
  std::vector<SlabRay> rays_;
  RowBuffer buffer_;
};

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
    PhaseTimes halves;
    halves[Phase::forward] = halves[Phase::back] = 1;
    probe.mark(halves);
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
      for (Index first = thread * run; first < std::ssize(held); first += threads * run) {
        for (Index i = first; i < std::min(first + run, std::ssize(held)); ++i) {
          cutter_ ? entries.trace(*cutter_, held[i].id) : entries.read(matrix_, space_, held[i].id);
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
