#include "core/pet/corrections/pair_sensitivity.hpp"

namespace recko::pet {
namespace {

/// Lists one pair of each set of mirror images, in bundles of lines that run close together.
class Bundles {
 public:
  Bundles(const PairLines& lines, const Orbits& orbits) : lines_(lines), orbits_(orbits) {
    for (Index crystal = 0; crystal < lines.crystals() - lines.table().clusters; ++crystal) {
      Index lowest = crystal;
      for (const unsigned axes : orbits.mirrors())
        lowest = std::min(lowest, lines.mirror_crystal(crystal, axes));
      lowest_.push_back(lowest);
      all_.push_back(crystal);
    }
    std::ranges::sort(all_, {}, [&](Index crystal) {
      return std::pair(lines.nearness(crystal, crystal), crystal);
    });
    std::ranges::copy_if(all_, std::back_inserter(firsts_),
                         [&](Index crystal) { return lowest_[crystal] == crystal; });
  }

  Index count() const { return divide_up(std::ssize(firsts_), width); }

  void append(Index bundle, std::vector<Index>& rows) const {
    const auto firsts = std::span(firsts_).subspan(
        bundle * width, std::min(width, std::ssize(firsts_) - bundle * width));
    std::vector<std::vector<Index>> pieces(host_threads());
    for_each_thread("pet::sensitivity::pairs", [&](int thread) {
      std::vector<Index> own;
      for (Index i = std::ssize(all_) * thread / host_threads();
           i < std::ssize(all_) * (thread + 1) / host_threads(); ++i) {
        const Index second = all_[i];
        for (const Index first : firsts) {
          if (first >= second || lowest_[second] < first || !lines_.in_coincidence(first, second))
            continue;
          const Index row = lines_.row(first, second);
          const auto is_lower = [&](unsigned axes) {
            return lines_.row(lines_.mirror_crystal(first, axes),
                              lines_.mirror_crystal(second, axes)) < row;
          };
          if (std::ranges::none_of(orbits_.mirrors(), is_lower)) own.push_back(row);
        }
      }
      pieces[thread] = std::move(own);
    });
    for (const auto& piece : pieces) rows.insert(rows.end(), piece.begin(), piece.end());
  }

 private:
  static constexpr Index width = 16;

  const PairLines& lines_;
  const Orbits& orbits_;
  std::vector<Index> lowest_;  // [crystal]: of its images.
  std::vector<Index> all_;
  std::vector<Index> firsts_;
};

}  // namespace

std::vector<float> sensitivity_of_pairs(const Communicator& world, const Projection& projection,
                                        const PairLines& lines, const Correction& efficiency,
                                        const MuMap* map) {
  const Profiled region("pet::sensitivity");
  const Orbits orbits(&lines, projection.use_mirrors
                                  ? matrix_free_mirrors(shared_mirrors(lines, projection.grid))
                                  : Mirrors{0});
  const ColumnSpace space = matrix_free_space(projection.grid.shape, orbits.mirrors(), 1);
  const auto projector = make_matrix_free(projection, space, orbits.mirrors(), 1,
                                          matrix_free_place(projection.matrix, gpu_in_use()));
  const auto attenuation =
      map != nullptr ? std::make_unique<Attenuation>(lines, *map, orbits.mirrors()) : nullptr;
  const auto weigh = [&](std::span<const Index> rows, std::span<float> weights) {
    for_each_range("pet::sensitivity::weigh", std::ssize(rows), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto [first, second] = lines.pair(rows[i]);
        std::array<Index, 8> images{};
        for (int m = 0; m < orbits.size(); ++m) {
          const Index a = lines.mirror_crystal(first, orbits.mirrors()[m]);
          const Index b = lines.mirror_crystal(second, orbits.mirrors()[m]);
          images[m] = lines.row(a, b);
          if (std::count(images.begin(), images.begin() + m, images[m]) == 0)
            weights[i * orbits.size() + m] =
                static_cast<float>(efficiency.at(0, {.bin = images[m], .first = a, .second = b}));
        }
      }
    });
    if (attenuation) attenuation->apply(rows, weights);
  };

  const Bundles bundles(lines, orbits);
  std::vector<double> sums(space.size());
  std::vector<Index> rows;
  for (Index bundle = world.rank(); bundle < bundles.count(); bundle += world.size()) {
    bundles.append(bundle, rows);
    const Index batch = matrix_free_batch(space);
    const Index ready = bundle + world.size() < bundles.count() ? std::ssize(rows) / batch * batch
                                                                : std::ssize(rows);
    add_back_projection(*projector, space, std::span(rows).first(ready), weigh, sums);
    rows.erase(rows.begin(), rows.begin() + ready);
  }
  world.sum(sums);
  std::vector<float> image(space.columns());
  space.unfold(FoldKind::sum, std::vector<float>(sums.begin(), sums.end()), 0, image);
  return image;
}

double pair_sensitivity_bytes(const Grid& grid) {
  return (40 + 4.0 * host_threads()) * static_cast<double>(grid.voxels()) + 1e8;
}

}  // namespace recko::pet
