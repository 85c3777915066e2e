#pragma once

// The sensitivity of a scanner whose crystals stand in columns along the axis.
//
// All pairs between two columns lie over one line in the plane. Cut that line into bins, and each
// pair spends a part of each bin in each plane of the image. Those parts are the same for every
// line, so they are worked out once, and applied to many lines at a time. For each line:
//   1. gather()  sums the mu map over each bin, in each of its planes;
//   2. weigh()   gives each pair its weight and its attenuation;
//   3. spread()  adds up the pairs in each bin and plane;
//   4. scatter() adds the bins to the voxels that the line crosses.
// The only departure from exact chords is that a pair's plane is averaged over a bin.

#include "core/base/vectors.hpp"
#include "core/pet/corrections/pair_weights.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {

/// Floats that a GPU moves in one load.
template <int N>
struct alignas(16) Floats : std::array<float, N> {
  static RECKO_KERNEL_FUNCTION Floats load(const float* from) {
    return *reinterpret_cast<const Floats*>(from);
  }

  RECKO_KERNEL_FUNCTION void add(float factor, const Floats& other) {
    for (int l = 0; l < N; ++l) (*this)[l] += factor * other[l];
  }
};

/// Lines are taken in groups, whose values lie side by side.
inline constexpr int group_lines = 32;

struct ColumnLine {
  std::array<double, 2> from;
  std::array<double, 2> to;
  std::int32_t first;  ///< The columns; -1 for a line that only fills up a group.
  std::int32_t second;
  float per_square_mm;  ///< One over the square of its length.
};

/// The bins in which some line of a group meets the mu map, and the image.
struct GroupReach {
  std::array<std::int32_t, 2> mu;
  std::array<std::int32_t, 2> image;

  constexpr bool has_quad(Index quad) const {
    return 4 * quad < image[1] && 4 * quad + 4 > image[0];
  }
};

struct LevelPair {
  std::int32_t first;
  std::int32_t second;
  float square_mm;  ///< Of the distance between them.
};

struct MuPart {
  std::int32_t element;  ///< bin * planes + plane
  float part;
};

/// Pointers are to where the work is done. Images have z fastest.
struct ColumnWork {
  PairWeight weight;
  const std::int32_t* crystals;  ///< [column][level], or -1.
  Index levels;
  const LevelPair* pairs;
  Index pair_count;
  Index bins;  ///< A multiple of 4.

  Grid mu_grid;
  const float* mu;             ///< Null for no attenuation.
  const Index* first_mu_part;  ///< [pair], and the total at the end.
  const MuPart* mu_parts;

  Grid grid;
  const Index* first_part;  ///< [bin / 4][plane], and the total at the end.
  const std::int32_t* part_pairs;
  const Floats<4>* parts;  ///< Of the four bins.

  /// What differs from group to group of a batch.
  struct Group {
    const ColumnLine* lines;
    GroupReach reach;
    float* mu_sums;  ///< [bin][plane][line]
    float* weights;  ///< [pair][line]
    float* sums;     ///< [line][bin][plane]
  };
  constexpr Index mu_sums_size() const {
    return mu != nullptr ? bins * mu_grid.shape[2] * group_lines : 0;
  }
  constexpr Index weights_size() const { return pair_count * group_lines; }
  constexpr Index sums_size() const { return bins * grid.shape[2] * group_lines; }

  /// Calls visit(first element of a column of voxels, bin, mm) along a line.
  template <class Visit>
  RECKO_KERNEL_FUNCTION void walk_over(const Grid& box, const ColumnLine& line,
                                       const Visit& visit) const {
    if (line.first < 0) return;
    const Grid plane{{box.shape[0], box.shape[1], 1}, box.voxel_mm, box.origin_mm};
    const double z = box.origin_mm[2];
    const Path path({{line.from[0], line.from[1], z}, {line.to[0], line.to[1], z}});
    const double bin_mm = path.end / static_cast<double>(bins);
    const double per_mm = 1 / bin_mm;
    for_each_side(plane, path, [&](const Path& side, double share) {
      walk(plane, side, [&](const Shape& at, double in, double out) {
        const Index column = (at[0] + at[1] * box.shape[0]) * box.shape[2];
        for (auto bin = static_cast<Index>(in * per_mm); in < out && bin < bins; ++bin) {
          const double end = std::min(out, static_cast<double>(bin + 1) * bin_mm);
          if (end > in) visit(column, bin, static_cast<float>(share * (end - in)));
          in = std::max(in, end);
        }
      });
    });
  }

  /// For planes [low, high). `mu_sums` must start as 0.
  RECKO_KERNEL_FUNCTION void gather(const Group& g, int line, Index low, Index high) const {
    walk_over(mu_grid, g.lines[line], [&](Index column, Index bin, float mm) {
      float* sums = g.mu_sums + bin * mu_grid.shape[2] * group_lines + line;
      for (Index k = low; k < high; ++k) sums[k * group_lines] += mm * mu[column + k];
    });
  }

  /// For the lanes' lines from `line`. With `has_factors` it multiplies the weights that are there.
  template <class Lanes>
  RECKO_KERNEL_FUNCTION void weigh(const Group& g, Index pair, int line, bool has_factors) const {
    Lanes integrals{};
    if (g.reach.mu[0] < g.reach.mu[1]) {
      const Index planes = mu_grid.shape[2];
      const Index end = first_mu_part[pair + 1];
      Index i = first_mu_part[pair];
      for (Index above = end; i < above;) {
        const Index middle = (i + above) / 2;
        if (mu_parts[middle].element < g.reach.mu[0] * planes) {
          i = middle + 1;
        } else {
          above = middle;
        }
      }
      for (; i < end && mu_parts[i].element < g.reach.mu[1] * planes; ++i) {
        const MuPart entry = mu_parts[i];
        integrals.add(entry.part,
                      Lanes::load(g.mu_sums + Index{entry.element} * group_lines + line));
      }
    }
    const LevelPair levels_of = pairs[pair];
    float* result = g.weights + pair * group_lines + line;
    for (int l = 0; l < static_cast<int>(sizeof(Lanes) / sizeof(float)); ++l) {
      const ColumnLine& own = g.lines[line + l];
      const Index a = own.first >= 0 ? crystals[own.first * levels + levels_of.first] : -1;
      const Index b = a >= 0 ? crystals[own.second * levels + levels_of.second] : -1;
      const float secant = std::sqrt(1 + levels_of.square_mm * own.per_square_mm);
      const float left = integrals[l] > 0 ? std::exp(-secant * integrals[l]) : 1;
      result[l] = b >= 0 ? (has_factors ? result[l] : 1) * weight(a, b) * secant * left : 0;
    }
  }

  /// The sums of four bins from 4 * quad, for the lines from `line`.
  template <class Lanes>
  RECKO_KERNEL_FUNCTION std::array<Lanes, 4> spread(const Group& g, Index quad, Index plane,
                                                    int line) const {
    const Index planes = grid.shape[2];
    Lanes a{};
    Lanes b{};
    Lanes c{};
    Lanes d{};
    const Index end = first_part[quad * planes + plane + 1];
    for (Index i = first_part[quad * planes + plane]; i < end; ++i) {
      const auto weights = Lanes::load(g.weights + Index{part_pairs[i]} * group_lines + line);
      const Floats<4> part = parts[i];
      a.add(part[0], weights);
      b.add(part[1], weights);
      c.add(part[2], weights);
      d.add(part[3], weights);
    }
    return {a, b, c, d};
  }

  /// Where they go, as [plane].
  constexpr float* sums_of(const Group& g, int line, Index bin) const {
    return g.sums + (line * bins + bin) * grid.shape[2];
  }

  /// Calls add(first element of a column of voxels, the sums of its planes, mm).
  template <class Add>
  RECKO_KERNEL_FUNCTION void scatter(const Group& g, int line, const Add& add) const {
    walk_over(grid, g.lines[line],
              [&](Index column, Index bin, float mm) { add(column, sums_of(g, line, bin), mm); });
  }
};

}  // namespace recko::pet
