#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/solvers/fbp.hpp"
#include "core/pet/solvers/svrg.hpp"

namespace recko::pet {

/// What [solver], [prior], [fbp] and [image] say of the solver and its start.
class SolverSetup {
 public:
  SolverSetup(io::Deck& deck, const Inputs& inputs, Index frames);

  /// The most that the run takes.
  Index iterations() const { return iterations_; }

  /// For the memory plan.
  double images_needed(int subsets) const;

  /// For a checkpoint: all that changes what the iterations lead to.
  const std::string& identity() const { return identity_; }

  std::unique_ptr<Osem> make(const Context& context, const System& system);

  /// Gives the solver its first images.
  void start(Osem& solver);

 private:
  bool is_fbp() const { return algorithm_ == "fbp"; }

  /// In the units of the image.
  std::vector<float> filtered_back_projection(Index frame) const;

  void read_prior(io::Deck& deck);

  const Inputs& inputs_;
  Index frames_;
  std::string algorithm_;
  Index iterations_;
  Osem::Options options_;
  Prior prior_;
  std::vector<float> kappa_;
  FbpFilter filter_;
  std::optional<double> level_;
  bool starts_from_fbp_;
  std::vector<float> initial_;
  std::string identity_;
};

}  // namespace recko::pet
