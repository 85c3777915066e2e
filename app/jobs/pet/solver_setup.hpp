#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/solvers/estimate.hpp"

namespace recko::pet {

/// What [solver], [prior], [fbp] and [image] say of the objective, the solver and its start.
class SolverSetup {
 public:
  /// With a `patlak_basis`, the solver is DirectPatlak.
  SolverSetup(const Run& run, const Inputs& inputs, Index frames, std::vector<float> patlak_basis);

  /// For the memory plan.
  double images_needed(int subsets) const;

  /// For a checkpoint: all that changes what the iterations lead to.
  const std::string& identity() const { return identity_; }

  std::unique_ptr<Objective> make_objective(System& system);
  Estimate::Options measures() const;

  /// Null for FBP, which does not iterate.
  std::unique_ptr<Solver> make_solver(Objective& objective) const;

  /// Gives the estimate its first images.
  void start(const Objective& objective, Estimate& estimate);

  /// In the units of the image.
  std::vector<float> filtered_back_projection(Index frame) const;

 private:
  void read_prior();
  void read_anatomy();

  const Run& run_;
  const SolverSettings& keys_;
  const Inputs& inputs_;
  Index frames_;
  std::vector<float> patlak_basis_;
  Objective::Options options_;
  bool zero_unseen_;
  std::vector<float> initial_;
  std::string identity_;
};

}  // namespace recko::pet
