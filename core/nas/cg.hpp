#pragma once

#include "core/nas/cg_matrix.hpp"
#include "core/nas/workload.hpp"

namespace recko::nas {

/// Inverse power iteration. Each solve is exactly 25 steps of conjugate gradients, although the
/// matrix is not positive definite.
class Cg final : public Workload {
 public:
  static constexpr int steps = 25;

  /// Rank r has rows [cuts[r], cuts[r + 1]), and `product` multiplies by this rank's.
  Cg(const Problem& problem, const Machine& machine, std::vector<Index> cuts,
     std::unique_ptr<ProductOf<double>> product);

  /// Returns zeta.
  double iterate(int number) override;

  std::string remark() const override;

  std::vector<double> state() const override { return x_.to_vector(); }
  void resume(int /*iterations_done*/, std::span<const double> state) override { x_.assign(state); }

 private:
  std::span<double> own(const Array<double>& whole) const;
  void solve();

  double shift_;
  Place place_;
  int rank_;
  Exchange exchange_;
  std::vector<Index> cuts_;
  std::unique_ptr<ProductOf<double>> product_;
  Array<double> x_, z_, p_;  // Whole vectors.
  Array<double> q_, r_;      // This rank's rows.
  Array<double> scalars_;
  double residual_ = 0;  // |x - A z|
};

}  // namespace recko::nas
