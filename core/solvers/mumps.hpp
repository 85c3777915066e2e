#pragma once

#include <memory>
#include <string>

#include "core/parallel/communicator.hpp"
#include "core/solvers/block.hpp"

namespace recko {

struct MumpsOptions {
  bool symmetric = false;         ///< L D L^T in place of L U.
  bool single = false;            ///< The precision of the factors.
  double low_rank_tolerance = 0;  ///< 0 for exact factors.
  std::string out_of_core{};      ///< A folder for the factors; empty to keep them in memory.
  bool pivoting = true;           ///< Without it, more of the work is in matrix products.
  std::vector<int> order{};       ///< Of the pivots, from an earlier analysis; empty to find one.
};

/// What the analysis foresees. Low-rank factors need less.
struct MumpsEstimate {
  double bytes_here;     ///< On this rank, in or out of core as chosen.
  double bytes_in_core;  ///< These are for all ranks together.
  double bytes_out_of_core;
  double factor_entries;
  double operations;
};

/// MUMPS' factorisation, shared among the ranks. All of them make every call, and the root's
/// numbers count.
class Mumps : public Inverse {
 public:
  virtual MumpsEstimate estimate() const = 0;

  /// Fails if the matrix is singular, as far as the library can tell.
  virtual void factorise() = 0;

  /// The same analysis, for factors in double precision and with pivoting.
  virtual std::unique_ptr<Mumps> made_careful() = 0;
};

/// Orders the matrix with PORD, and analyses it. The matrix must outlive the result.
std::unique_ptr<Mumps> analyse_with_mumps(const Communicator& ranks, const SparseMatrix& matrix,
                                          const MumpsOptions& options);

}  // namespace recko
