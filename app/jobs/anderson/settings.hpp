#pragma once

#include <memory>

#include "app/run/job.hpp"
#include "core/anderson/crossing.hpp"
#include "core/anderson/speckle.hpp"
#include "io/anderson/potential_file.hpp"

namespace recko::anderson {

io::Schema keys();

/// Where potentials come from: a model or a file. Any number of threads may use it.
struct Disorder {
  std::optional<Speckle> speckle;
  std::shared_ptr<const io::Potentials> stored;  ///< A seed is then a place in the stack.

  std::vector<double> potential(const Box& box, Index seed) const;
};

/// The deck, with all energies in the units of H.
struct Settings {
  Disorder disorder;
  std::vector<Box> boxes;
  std::vector<Index> realisations;  ///< For each box.
  Index first_seed = 0;
  Analysis analysis;
  CrossingOptions crossing;
  SolverOptions solver;  ///< Without the threads, which the plan chooses.

  Box largest_box() const;

  /// How a grid is too coarse for the light, if one is.
  std::optional<std::string> aliasing() const;

  /// No level is below it. Few are above it.
  Window energy_range(const Box& box) const;
};

/// Refuses what is meaningless, warns of what is doubtful, and describes the rest.
Settings read_settings(const Context& context);

}  // namespace recko::anderson
