#pragma once

#include "core/pet/normalisation/source_pairs.hpp"

namespace recko::pet {

/// A pair's mean counts are level * e(a) e(b) * its three factors * expected + randoms.
struct Normalisation {
  std::vector<float> efficiencies;  ///< Those that are not 0 have the mean 1.
  PairFactors factors;
  double level = 1;
};

/// All factors at 1.
Normalisation plain_normalisation(const PairLines& lines);

/// Fits a normalisation by maximum likelihood (Hogg, Thielemans, Spinks and Spyrou, IEEE NSS Conf.
/// Rec. 4, 2065, 2001), with steps of Fisher scoring. A kind of factor that varies no more than its
/// noise would stays at 1, and otherwise each is drawn towards 1 as far as its noise calls for.
class NormalisationFit {
 public:
  /// All three must outlive it, and all ranks make each call.
  NormalisationFit(const Communicator& world, const SourcePairs& pairs, Normalisation& result)
      : world_(world), pairs_(pairs), result_(result) {}

  /// These return the root mean square of the change, over the Poisson error.
  double improve_efficiencies();
  double improve_factors();

  /// Sets to 0 the crystals with under a twentieth of the usual efficiency, beyond doubt.
  void find_dead_crystals();

  /// [crystal]: the counts that tell of it, which are 1 over its squared relative error.
  std::vector<double> information() const { return sums_for(crystals).expected; }

 private:
  static constexpr int crystals = 3;  // Beside the three kinds of PairFactors.

  /// For each value of a kind, the counts that were observed and expected, where randoms are few.
  struct Sums {
    std::vector<double> observed;
    std::vector<double> expected;
  };
  Sums sums_for(int kind) const;
  void rescale();

  const Communicator& world_;
  const SourcePairs& pairs_;
  Normalisation& result_;
};

}  // namespace recko::pet
