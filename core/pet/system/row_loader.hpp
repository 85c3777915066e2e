#pragma once

#include "core/pet/system/row_system.hpp"

namespace recko::pet {

/// Fills projectors with rows, whether they store entries or not, and on the way sums A^T weights
/// over all rows, kept or not.
class RowLoader {
 public:
  virtual ~RowLoader() = default;

  virtual std::unique_ptr<Projector> make(const Placement::Part& part, int groups) = 0;

  /// Gives rows [begin, end) of the list to a group of a projector from make().
  virtual void load(const RowList& list, Index begin, Index end, int group, Projector& projector,
                    PhaseTimes& times) = 0;

  /// The sums since the last call, as [set][cell][lane].
  virtual std::vector<double> take_sums() = 0;

  virtual Index entries_kept() const = 0;
};

/// With no `sets` it sums nothing. A projector that is a Layout still needs its finish().
std::unique_ptr<RowLoader> make_row_loader(const Projection& projection, const Plan& plan, int sets,
                                           Assembler::Weights weights, RowSystem::LayoutMaker make);

}  // namespace recko::pet
