#include "core/device/kokkos.hpp"
#include "core/pet/image/image_kernels.hpp"
#include "core/pet/sensitivity/column_adder.hpp"

namespace recko::pet {
namespace {

/// A thread takes four lines of a group.
constexpr int threads_in_group = group_lines / 4;

struct Batch {
  ColumnWork work;
  const ColumnLine* lines;
  const GroupReach* reaches;
  float* mu_sums;
  float* weights;
  float* sums;

  KOKKOS_INLINE_FUNCTION ColumnWork::Group operator[](Index g) const {
    return {lines + g * group_lines, reaches[g], mu_sums + g * work.mu_sums_size(),
            weights + g * work.weights_size(), sums + g * work.sums_size()};
  }
};

void weigh(const Batch& batch, Index groups, bool has_factors) {
  const Index planes = batch.work.mu != nullptr ? batch.work.mu_grid.shape[2] : 0;
  parallel_for(
      Place::device, "pet::columns::gather", groups * group_lines * planes, KOKKOS_LAMBDA(Index i) {
        const Index line = i / planes;
        batch.work.gather(batch[line / group_lines], static_cast<int>(line % group_lines),
                          i % planes, i % planes + 1);
      });
  const Index pairs = batch.work.pair_count;
  parallel_for(
      Place::device, "pet::columns::weigh", groups * pairs * threads_in_group,
      KOKKOS_LAMBDA(Index i) {
        const Index pair = i / threads_in_group;
        batch.work.weigh<Floats<4>>(batch[pair / pairs], pair % pairs,
                                    static_cast<int>(4 * (i % threads_in_group)), has_factors);
      });
}

void spread(const Batch& batch, Index groups, float scale, const Vector<std::uint64_t>& counted) {
  const Index planes = batch.work.grid.shape[2];
  const Index quads = batch.work.bins / 4;
  parallel_for(
      Place::device, "pet::columns::spread", groups * quads * planes * threads_in_group,
      KOKKOS_LAMBDA(Index i) {
        const Index row = i / threads_in_group;
        const ColumnWork::Group g = batch[row / planes / quads];
        const Index quad = row / planes % quads;
        if (!g.reach.has_quad(quad)) return;
        const auto line = static_cast<int>(4 * (i % threads_in_group));
        const auto sums = batch.work.spread<Floats<4>>(g, quad, row % planes, line);
        for (int k = 0; k < 16; ++k)
          batch.work.sums_of(g, line + k % 4, 4 * quad + k / 4)[row % planes] = sums[k / 4][k % 4];
      });
  parallel_for(
      Place::device, "pet::columns::scatter", groups * group_lines * planes,
      KOKKOS_LAMBDA(Index i) {
        const Index line = i / planes;
        const Index plane = i % planes;
        Index last = -1;
        float sum = 0;
        const auto finish = [&] {
          if (sum > 0) Kokkos::atomic_add(&counted(last + plane), whole_number(scale * sum));
        };
        batch.work.scatter(batch[line / group_lines], static_cast<int>(line % group_lines),
                           [&](Index column, const float* sums, float mm) {
                             if (column != last) {
                               finish();
                               sum = 0;
                               last = column;
                             }
                             sum += mm * sums[plane];
                           });
        finish();
      });
}

void move_sums(const Vector<std::uint64_t>& counted, float unit, const Vector<float>& image) {
  parallel_for(
      Place::device, "pet::columns::flush", static_cast<Index>(counted.size()),
      KOKKOS_LAMBDA(Index j) {
        image(j) += unit * static_cast<float>(counted(j));
        counted(j) = 0;
      });
}

/// This leaves room for 2^32 chords of a voxel with the largest weight.
float unit_for(const Grid& grid, float largest) {
  return largest * static_cast<float>(0x1p-31 * norm(grid.voxel_mm));
}

class DeviceColumns final : public ColumnAdder {
 public:
  explicit DeviceColumns(const ColumnWork& work);

  void add(std::span<const ColumnLine> lines, std::span<const GroupReach> reaches,
           const GroupFactors& factors, std::span<float> image) override;

 private:
  void flush(std::span<float> image);

  ColumnWork work_;
  Index batch_;
  Array<float> mu_sums_;
  Array<float> weights_;
  Array<float> sums_;
  Array<std::uint64_t> counted_;
  float largest_ = 0;  // The weight that the unit of counted_ allows for.
};

DeviceColumns::DeviceColumns(const ColumnWork& work)
    : work_(work),
      batch_(groups_in_batch(
          static_cast<double>(work.mu_sums_size() + work.weights_size() + work.sums_size()))),
      mu_sums_(Memory::device, "pet::columns::mu_sums", batch_ * work.mu_sums_size()),
      weights_(Memory::device, "pet::columns::weights", batch_ * work.weights_size()),
      sums_(Memory::device, "pet::columns::sums", batch_ * work.sums_size()),
      counted_(Memory::device, "pet::columns::counted", work.grid.voxels()) {
  counted_.zero();
}

void DeviceColumns::add(std::span<const ColumnLine> lines, std::span<const GroupReach> reaches,
                        const GroupFactors& factors, std::span<float> image) {
  const Array<ColumnLine> own_lines(Memory::device, "pet::columns::lines", lines);
  const Array<GroupReach> own_reaches(Memory::device, "pet::columns::reaches", reaches);
  std::vector<float> given(factors ? weights_.size() : 0);
  for (Index first = 0; first < std::ssize(reaches); first += batch_) {
    const Index groups = std::min(batch_, std::ssize(reaches) - first);
    const Batch batch{work_,
                      own_lines.data() + first * group_lines,
                      own_reaches.data() + first,
                      mu_sums_.data(),
                      weights_.data(),
                      sums_.data()};
    if (factors) {
      for_each_range("pet::columns::factors", groups, [&](Index begin, Index end) {
        for (Index g = begin; g < end; ++g)
          factors(&lines[(first + g) * group_lines], &given[g * work_.weights_size()]);
      });
      weights_.assign(given);
    }
    mu_sums_.zero();
    weigh(batch, groups, static_cast<bool>(factors));
    const float largest =
        largest_of(Place::device, weights_.span().first(groups * work_.weights_size()));
    if (largest > largest_) {
      flush(image);
      largest_ = 2 * largest;
    }
    if (largest > 0)
      spread(batch, groups, 1 / unit_for(work_.grid, largest_), view(counted_.span()));
  }
  flush(image);
  fence(Place::device);
}

void DeviceColumns::flush(std::span<float> image) {
  if (largest_ > 0) move_sums(view(counted_.span()), unit_for(work_.grid, largest_), view(image));
  largest_ = 0;
}

}  // namespace

std::unique_ptr<ColumnAdder> make_device_columns(const ColumnWork& work) {
  return std::make_unique<DeviceColumns>(work);
}

}  // namespace recko::pet
