#pragma once

// What the jobs that solve linear systems share.

#include "app/run/job.hpp"
#include "core/solvers/linear_solver.hpp"

namespace recko {

/// Adds the keys of [solver]. `library` is the default of solver.library, as TOML.
void add_solver_keys(io::Schema& schema, const char* library);

SolverOptions solver_options(const Context& context);

/// A key that holds a real and an imaginary part.
Complex complex_key(const io::Deck& deck, const std::string& name);

/// Prints what the solvers and `more_bytes` in their place need, and refuses what cannot fit.
void plan_solvers(const Context& context, const std::vector<const LinearSolver*>& solvers,
                  double host_bytes, double more_bytes);

}  // namespace recko
