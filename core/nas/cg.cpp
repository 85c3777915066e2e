#include "core/nas/cg.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/nas/cg_kernels.hpp"

namespace recko::nas {

Cg::Cg(const Problem& problem, const Machine& machine, std::vector<Index> cuts,
       std::unique_ptr<ProductOf<double>> product)
    : shift_(problem.cg().shift),
      place_(machine.place),
      rank_(machine.world.rank()),
      exchange_(machine.world, machine.place, machine.gpu_aware_mpi),
      cuts_(std::move(cuts)),
      product_(std::move(product)),
      scalars_(memory_of(place_), "nas::cg::scalars", 3) {
  for (Array<double>* whole : {&x_, &z_, &p_})
    *whole = {memory_of(place_), "nas::cg::vector", cuts_.back()};
  for (Array<double>* part : {&q_, &r_})
    *part = {memory_of(place_), "nas::cg::vector", std::ssize(own(x_))};
  const std::vector<double> ones(x_.size(), 1);
  x_.assign(ones);
  Cg::iterate(0);
  x_.assign(ones);
}

std::span<double> Cg::own(const Array<double>& whole) const {
  return whole.span().subspan(cuts_[rank_], cuts_[rank_ + 1] - cuts_[rank_]);
}

void Cg::solve() {
  double* rho = scalars_.data();
  double* next_rho = scalars_.data() + 1;
  double* pq = scalars_.data() + 2;
  z_.zero();
  p_.assign(x_);
  scale(place_, 1, own(x_), r_.span());
  dot(place_, r_.span(), r_.span(), rho);
  exchange_.sum({rho, 1});
  for (int step = 0; step < steps; ++step) {
    if (step > 0) exchange_.gather(cuts_, p_.span());
    product_->apply(p_.span(), 0, q_.span());
    dot(place_, own(p_), q_.span(), pq);
    exchange_.sum({pq, 1});
    descend(place_, rho, pq, own(p_), q_.span(), own(z_), r_.span(), next_rho);
    exchange_.sum({next_rho, 1});
    turn(place_, rho, next_rho, r_.span(), own(p_));
    std::swap(rho, next_rho);
  }
  exchange_.gather(cuts_, z_.span());
}

double Cg::iterate(int /*number*/) {
  solve();
  product_->apply(z_.span(), 0, q_.span());
  squared_distance(place_, own(x_), q_.span(), scalars_.data());
  dot(place_, own(x_), own(z_), scalars_.data() + 1);
  dot(place_, own(z_), own(z_), scalars_.data() + 2);
  exchange_.sum(scalars_.span());
  const std::vector<double> sums = scalars_.to_vector();
  residual_ = std::sqrt(sums[0]);
  scale(place_, 1 / std::sqrt(sums[2]), z_.span(), x_.span());
  fence(place_);
  return shift_ + 1 / sums[1];
}

std::string Cg::remark() const { return fmt::format("  |r| {:.7e}", residual_); }

}  // namespace recko::nas
