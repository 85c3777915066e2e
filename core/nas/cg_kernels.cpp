#include "core/nas/cg_kernels.hpp"

#include "core/device/kokkos.hpp"

namespace recko::nas {
namespace {

template <class Space>
using ScalarIn = Kokkos::View<double, typename Space::memory_space, Kokkos::MemoryUnmanaged>;

/// Leaves the sum in `place`, so that a GPU returns before the work is done.
template <class Body>
void sum_into(Place place, const char* label, Index n, const Body& body, double* sum) {
  if (place == Place::device)
    return Kokkos::parallel_reduce(label, Range<DeviceSpace>(0, n), body,
                                   ScalarIn<DeviceSpace>(sum));
  Kokkos::parallel_reduce(label, Range<HostSpace>(0, n), body, ScalarIn<HostSpace>(sum));
}

}  // namespace

void dot(Place place, ConstValues a, ConstValues b, double* sum) {
  const auto u = view(a);
  const auto v = view(b);
  sum_into(
      place, "nas::cg::dot", std::ssize(a), KOKKOS_LAMBDA(Index i, double& s) { s += u(i) * v(i); },
      sum);
}

void squared_distance(Place place, ConstValues a, ConstValues b, double* sum) {
  const auto u = view(a);
  const auto v = view(b);
  sum_into(
      place, "nas::cg::distance", std::ssize(a),
      KOKKOS_LAMBDA(Index i, double& s) { s += (u(i) - v(i)) * (u(i) - v(i)); }, sum);
}

void descend(Place place, const double* rho, const double* pq, ConstValues p, ConstValues q,
             Values z, Values r, double* next_rho) {
  const auto direction = view(p);
  const auto image = view(q);
  const auto solution = view(z);
  const auto residual = view(r);
  sum_into(
      place, "nas::cg::descend", std::ssize(p),
      KOKKOS_LAMBDA(Index i, double& s) {
        const double alpha = *rho / *pq;
        const double rest = residual(i) - alpha * image(i);
        solution(i) += alpha * direction(i);
        residual(i) = rest;
        s += rest * rest;
      },
      next_rho);
}

void turn(Place place, const double* rho, const double* next_rho, ConstValues r, Values p) {
  const auto residual = view(r);
  const auto direction = view(p);
  parallel_for(
      place, "nas::cg::turn", std::ssize(p),
      KOKKOS_LAMBDA(Index i) { direction(i) = residual(i) + *next_rho / *rho * direction(i); });
}

void scale(Place place, double factor, ConstValues z, Values x) {
  const auto from = view(z);
  const auto to = view(x);
  parallel_for(
      place, "nas::cg::scale", std::ssize(x), KOKKOS_LAMBDA(Index i) { to(i) = factor * from(i); });
}

}  // namespace recko::nas
