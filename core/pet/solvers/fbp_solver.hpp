#pragma once

#include "core/pet/solvers/osem.hpp"

namespace recko::pet {

/// Filtered back projection as a solver, whose one iteration needs no start. The matrix gives only
/// the support and the likelihood, which is that of the image without its negative values.
class FbpSolver final : public Osem {
 public:
  /// A frame's filtered back projection, in the units of the image.
  using Source = std::function<std::vector<float>(Index frame)>;

  FbpSolver(const Communicator& world, const System& system, Options options, Source source)
      : Osem(world, system, std::move(options)), source_(std::move(source)) {}

  Report iterate(PhaseTimes& times) override;

 private:
  Source source_;
};

}  // namespace recko::pet
