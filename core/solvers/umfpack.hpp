#pragma once

#include <memory>

#include "core/solvers/triangular.hpp"

namespace recko {

/// UMFPACK's LU factorisation, on the host.
class Umfpack {
 public:
  /// Its products are small, and more BLAS threads than this only wait for each other.
  static constexpr int useful_threads = 4;

  /// Analyses the matrix. `dissect` orders it by nested dissection, in place of the library's
  /// default, minimum degree.
  Umfpack(const SparseMatrix& matrix, bool dissect);

  /// An estimate from the analysis, for L and U together.
  double factor_entries() const { return factor_entries_; }

  /// Fails if a pivot is zero.
  void factorise();

  /// The library's own solve, for one vector.
  void solve(std::span<const double> b, std::span<double> x) const;

  /// Frees the library's copy.
  Factors take_factors();

 private:
  bool complex() const { return by_column_.parts() == 2; }

  SparseMatrix by_column_;
  std::vector<Index> indices_;
  std::vector<double> control_;
  std::shared_ptr<void> symbolic_;
  std::shared_ptr<void> numeric_;
  double factor_entries_ = 0;
};

}  // namespace recko
