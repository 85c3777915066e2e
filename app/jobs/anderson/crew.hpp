#pragma once

#include "app/jobs/anderson/settings.hpp"
#include "core/parallel/workers.hpp"

namespace recko::anderson {

/// The farm numbers a realisation by its seed and its box together.
struct Task {
  Index seed;
  Index points;

  Index number() const { return 1024 * seed + points; }
  static Task numbered(Index number) { return {number / 1024, number % 1024}; }
};

/// How a rank works: on `workers` realisations at once, each with a solver like this.
struct Crew {
  int workers = 1;
  SolverOptions solver{};

  double host_bytes(const Box& box) const;
  double gpu_bytes(const Box& box) const;
  std::string description() const;
};

/// The fastest crew for this rank's `tasks` that fits beside `other_bytes`; or the smallest, if
/// none does. All ranks call it.
Crew choose_crew(const Communicator& world, const Hardware& hardware, const Settings& settings,
                 Index tasks, double other_bytes);

/// Makes the crew's solvers. The work owns them, and its own copy of the settings.
Workers::Work work_of(const Crew& crew, const Settings& settings);

}  // namespace recko::anderson
