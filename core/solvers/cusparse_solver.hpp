#pragma once

#include <memory>

#include "core/solvers/triangular.hpp"

namespace recko {

/// The same solve as TriangularSolver's, with cuSPARSE's SpSM for the two triangles, for complex
/// blocks of this width. Only GPU builds have it.
std::unique_ptr<Inverse> cusparse_solver(const Factors& factors, Index width,
                                         double& analysis_seconds, double& copy_seconds);

}  // namespace recko
