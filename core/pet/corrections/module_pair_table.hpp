#pragma once

#include "core/pet/corrections/correction.hpp"
#include "core/pet/data/module_pairs.hpp"

namespace recko::pet {

/// For a pair of crystals: the mean over their energies, weighted by the efficiencies.
class ModulePairTable final : public Correction {
 public:
  explicit ModulePairTable(std::shared_ptr<const ModulePairs> pairs) : pairs_(std::move(pairs)) {
    Index bins = 0;
    for (Index module = 0; module < pairs_->modules(); ++module) {
      for (Index bin = 0; bin < pairs_->size_of(module); bin += pairs_->energies[module])
        crystals_.push_back({module, bin, bins + bin});
      bins += pairs_->size_of(module);
    }
  }

  double at(Index /*frame*/, const Site& site) const override {
    const Place& a = crystals_[std::max(site.first, site.second)];
    const Place& b = crystals_[std::min(site.first, site.second)];
    const Index start = pairs_->blocks[a.module * (a.module + 1) / 2 + b.module];
    if (start < 0) return start == ModulePairs::plain ? 1 : 0;
    double sum = 0;
    for (Index i = 0; i < pairs_->energies[a.module]; ++i) {
      const Index row = start + (a.in_module + i) * pairs_->size_of(b.module) + b.in_module;
      for (Index j = 0; j < pairs_->energies[b.module]; ++j)
        sum +=
            pairs_->shares[a.in_all + i] * pairs_->shares[b.in_all + j] * pairs_->values[row + j];
    }
    return sum;
  }

 private:
  /// Of a crystal's first bin.
  struct Place {
    Index module;
    Index in_module;
    Index in_all;
  };

  std::shared_ptr<const ModulePairs> pairs_;
  std::vector<Place> crystals_;
};

}  // namespace recko::pet
