#include "core/pet/sensitivity/column_adder.hpp"
#include "core/sparse/layouts/thread_images.hpp"
#include "core/sparse/rows/octet.hpp"

namespace recko::pet {
namespace {

/// The sums of four bins for this many lines fit the registers.
constexpr int at_a_time = 16;

/// As Floats, but in vector registers.
struct TwoOctets {
  Octet low;
  Octet high;

  static TwoOctets load(const float* from) { return {recko::load(from), recko::load(from + 8)}; }
  void add(float factor, const TwoOctets& other) {
    low += factor * other.low;
    high += factor * other.high;
  }
  float operator[](int lane) const { return lane < 8 ? low[lane] : high[lane - 8]; }
};

/// One thread's.
class Worker {
 public:
  explicit Worker(const ColumnWork& work)
      : work_(work),
        planes_(work.grid.shape[2]),
        mu_sums_(Memory::host, "pet::columns::mu_sums", work.mu_sums_size()),
        weights_(Memory::host, "pet::columns::weights", work.weights_size()),
        sums_(Memory::host, "pet::columns::sums", work.sums_size()),
        quad_(planes_) {}

  void add(const ColumnLine* lines, const GroupReach& reach, const GroupFactors& factors,
           float* image) {
    const ColumnWork::Group g{lines, reach, mu_sums_.data(), weights_.data(), sums_.data()};
    if (reach.mu[0] < reach.mu[1]) gather(g);
    if (factors) factors(lines, g.weights);
    for (int first = 0; first < group_lines; first += at_a_time) {
      for (Index pair = 0; pair < work_.pair_count; ++pair)
        work_.weigh<TwoOctets>(g, pair, first, static_cast<bool>(factors));
      for (Index quad = 0; quad < work_.bins / 4; ++quad) {
        if (reach.has_quad(quad)) spread(g, quad, first);
      }
      for (int line = first; line < first + at_a_time; ++line) scatter(g, line, image);
    }
  }

 private:
  using Quad = std::array<std::array<float, at_a_time>, 4>;

  [[gnu::noinline]] void gather(const ColumnWork::Group& g) {
    const Index planes = work_.mu_grid.shape[2];
    const Index end = std::min<Index>(g.reach.mu[1], work_.bins);
    std::fill(g.mu_sums + g.reach.mu[0] * planes * group_lines,
              g.mu_sums + end * planes * group_lines, 0.0F);
    for (int line = 0; line < group_lines; ++line) work_.gather(g, line, 0, planes);
  }

  [[gnu::noinline]] void spread(const ColumnWork::Group& g, Index quad, int first) {
    for (Index k = 0; k < planes_; ++k)
      quad_[k] = std::bit_cast<Quad>(work_.spread<TwoOctets>(g, quad, k, first));
    for (int i = 0; i < 4 * at_a_time; ++i) {
      float* to = work_.sums_of(g, first + i / 4, 4 * quad + i % 4);
      for (Index k = 0; k < planes_; ++k) to[k] = quad_[k][i % 4][i / 4];
    }
  }

  [[gnu::noinline]] void scatter(const ColumnWork::Group& g, int line, float* image) const {
    const Index planes = planes_;
    work_.scatter(g, line, [&](Index column, const float* __restrict sums, float mm) {
      float* __restrict to = image + column;
      for (Index k = 0; k < planes; ++k) to[k] += mm * sums[k];
    });
  }

  ColumnWork work_;
  Index planes_;
  Array<float> mu_sums_;
  Array<float> weights_;
  Array<float> sums_;
  std::vector<Quad> quad_;  // [plane]
};

class HostColumns final : public ColumnAdder {
 public:
  explicit HostColumns(const ColumnWork& work)
      : work_(work), images_(round_up(work.grid.voxels(), 8)) {}

  void add(std::span<const ColumnLine> lines, std::span<const GroupReach> reaches,
           const GroupFactors& factors, std::span<float> image) override {
    // The first thread's image is summed with the others, so it can carry the total.
    for_each_range("pet::columns::carry", std::ssize(image), [&](Index begin, Index end) {
      std::copy(image.begin() + begin, image.begin() + end, images_.of(0) + begin);
    });
    for_each_thread("pet::columns::add", [&](int thread) {
      Worker worker(work_);
      for (Index i = thread; i < std::ssize(reaches); i += host_threads())
        worker.add(&lines[i * group_lines], reaches[i], factors, images_.of(thread));
    });
    images_.sum_into(image);
  }

 private:
  ColumnWork work_;
  ThreadImages images_;
};

}  // namespace

std::unique_ptr<ColumnAdder> make_host_columns(const ColumnWork& work) {
  return std::make_unique<HostColumns>(work);
}

}  // namespace recko::pet
