#pragma once

#include "app/jobs/pet/scan/scan.hpp"
#include "core/pet/corrections/randoms.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"

namespace recko::pet {

/// The factors and terms of events, from the deck and from their file. They serve all events at
/// once, or one chunk after the other. The scan must outlive them.
class EventCorrections {
 public:
  /// At most one of the two.
  struct Randoms {
    std::optional<DelayedFans> fans;
    std::unique_ptr<SinglesRandoms> from_singles;
  };

  /// `events` need only be a sample. It adds the tables of factors that it reads to `factors`.
  EventCorrections(const Run& run, const Scan& scan, const Events& events,
                   const std::optional<Events>& normalisation, std::vector<Frame> frames,
                   const TofShare& tof, Randoms randoms, Hash& factors);

  /// Whether the delayed events are to give the randoms, which needs their `fans`.
  static bool fits_randoms(const Run& run, const Events& events, Index delayed);

  bool has_efficiencies() const { return !scan_.efficiencies.empty() || !tables_.empty(); }

  /// Whether there are factors beyond the crystals' efficiencies.
  bool has_other_factors() const { return !tables_.empty() || takes_own_factors_; }
  bool has_terms() const { return !terms_.empty() || !rates_.empty(); }

  /// Without the attenuation of the mu map.
  RowValues factors_of(const Events& events, const EventRows& rows) const;
  RowValues terms_of(const Events& events, const EventRows& rows) const;

  /// Of the terms that depend on nothing else, and whether those are all.
  double term_of_pair(Index frame, Index first, Index second) const;
  bool has_only_terms_of_pairs() const;

  /// [frame]: the terms of all pairs, as far as they are known.
  const std::vector<double>& backgrounds() const { return backgrounds_; }
  const Hash& terms_hash() const { return terms_hash_; }

  /// For the sensitivity. `model` must have the scan's lines.
  PairModel with(PairModel model) const;

 private:
  void read_factors(const Run& run, const Events& events,
                    const std::optional<Events>& normalisation, Hash& factors);
  void check_own_factors(const DataSettings& keys, const Events& events,
                         const std::optional<Events>& normalisation);
  void read_terms(const Run& run, const Events& events, Randoms randoms);

  const Scan& scan_;
  const PairLines& lines_;
  std::vector<Frame> frames_;
  TofShare tof_;
  Product tables_;
  bool takes_own_factors_ = false;
  bool own_has_efficiency_;
  std::vector<std::unique_ptr<Correction>> terms_;
  std::vector<std::pair<std::vector<float> Events::*, EventRates::Extent>> rates_;
  std::vector<double> backgrounds_;
  Hash terms_hash_;
};

}  // namespace recko::pet
