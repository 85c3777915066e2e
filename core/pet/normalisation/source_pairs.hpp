#pragma once

#include <functional>

#include "core/pet/corrections/attenuation.hpp"
#include "core/pet/corrections/pair_factors.hpp"
#include "core/pet/models/solid_angle.hpp"

namespace recko::pet {

/// A source whose activity is known.
struct KnownSource {
  Projection projection;
  const PairLines& lines;
  std::span<const float> activity;
  const MuMap* map;
  const SolidAngle* solid_angle;  ///< The one that the matrix holds, or null.

  /// What a pair gets beside the attenuated projection, for efficiencies of 1.
  std::function<double(Index first, Index second)> scatter;
  /// The counts that do not depend on the efficiencies.
  std::function<double(Index first, Index second)> randoms;
};

/// The pairs that look through the source, with their counts. A rank has every n-th first crystal.
/// Pairs that only graze the source are left out, since a slight error of its place would show in
/// their factors.
class SourcePairs {
 public:
  struct Pair {
    std::int32_t second;
    std::array<std::uint16_t, 2> places;  ///< In the radial and the axial factors.
    std::int32_t blocks;
    float expected;  ///< For factors of 1.
    float randoms;
    float counts;
  };

  SourcePairs(const Communicator& world, const KnownSource& source, const PairFactors& factors);

  /// Counts of other pairs are passed over.
  void add_counts(Index a, Index b, double counts);

  /// [first crystal], each in the order of the second, which is the higher.
  const std::vector<std::vector<Pair>>& fans() const { return fans_; }

  /// For all ranks, from a sample.
  static double bytes_needed(const KnownSource& source);

 private:
  std::vector<std::vector<Pair>> fans_;
};

}  // namespace recko::pet
