#include "core/microwave/csi_kernels.hpp"

#include <numeric>

#include "core/solvers/sweep.hpp"

namespace recko::microwave {

CsiKernels::CsiKernels(Place place, Index width)
    : sums_(memory_of(place), "microwave::csi::sums", sweep_scratch_size(place, width)) {}

std::vector<double> CsiKernels::misfit(const Contrast& chi, const Block& a, const Block* b) const {
  const auto contrast = elements<const Pair>(chi.values);
  const Index rows = chi.rows_per_cell;
  const auto left = elements<const Pair>(a);
  const auto right = elements<const Pair>(b != nullptr ? *b : a);
  const double share = b != nullptr ? 1 : 0;
  const PerVector sums = sweep(
      "microwave::csi::misfit", a, sums_, KOKKOS_LAMBDA(Index row, Index, Index i) {
        return as_pair(squared_size(contrast(row / rows) * left(i) - right(i) * share));
      });
  std::vector<double> squares;
  for (const Complex sum : sums) squares.push_back(sum.real());
  return squares;
}

void CsiKernels::adjoint_source(const Contrast& chi, const Block& field, const Block& sources,
                                Block& out) {
  const auto contrast = elements<const Pair>(chi.values);
  const Index rows = chi.rows_per_cell;
  const auto e = elements<const Pair>(field);
  const auto w = elements<const Pair>(sources);
  const auto to = elements<Pair>(out);
  for_each_element(
      "microwave::csi::adjoint_source", out, KOKKOS_LAMBDA(Index row, Index, Index i) {
        to(i) = contrast(row / rows) * conjugated(contrast(row / rows) * e(i) - w(i));
      });
}

Complex CsiKernels::renew_gradient(const Contrast& chi, const Block& field, const Block& sources,
                                   const Block& back, const Block& response, double eta_s,
                                   double eta_d, Block& gradient) const {
  const auto contrast = elements<const Pair>(chi.values);
  const Index rows = chi.rows_per_cell;
  const auto e = elements<const Pair>(field);
  const auto w = elements<const Pair>(sources);
  const auto of_data = elements<const Pair>(back);
  const auto of_state = elements<const Pair>(response);
  const auto g = elements<Pair>(gradient);
  const PerVector sums = sweep(
      "microwave::csi::gradient", gradient, sums_, KOKKOS_LAMBDA(Index row, Index, Index i) {
        const Pair state = contrast(row / rows) * e(i) - w(i) - conjugated(of_state(i));
        const Pair next = of_data(i) * (-2 * eta_s) + state * (-2 * eta_d);
        const Pair old = g(i);
        g(i) = next;
        return Pair{(next * conjugated(next - old)).real(), squared_size(old)};
      });
  return std::accumulate(sums.begin(), sums.end(), Complex());
}

void CsiKernels::mask(const Block& measured, Block& values) {
  const auto by = elements<const double>(measured);
  const auto to = elements<Pair>(values);
  for_each_element(
      "microwave::csi::mask", values,
      KOKKOS_LAMBDA(Index, Index, Index i) { to(i) = to(i) * by(i); });
}

void CsiKernels::add_to_contrast(const Block& field, const Block& sources, double weight,
                                 Block& sums) {
  const Index each = field.rows() / sums.rows() * field.width();
  const auto e = elements<const Pair>(field);
  const auto w = elements<const Pair>(sources);
  const auto to = elements<Pair>(sums);
  for_each_element(
      "microwave::csi::add_to_contrast", sums, KOKKOS_LAMBDA(Index cell, Index column, Index i) {
        Pair sum;
        for (Index j = cell * each; j < (cell + 1) * each; ++j)
          sum = sum + (column == 0 ? w(j) : e(j)) * conjugated(e(j));
        to(i) = to(i) + sum * weight;
      });
}

void CsiKernels::finish_contrast(const Block& sums, Contrast& chi) {
  const auto from = elements<const Pair>(sums);
  const auto to = elements<Pair>(chi.values);
  for_each_element(
      "microwave::csi::finish_contrast", chi.values, KOKKOS_LAMBDA(Index cell, Index, Index) {
        const double below = from(2 * cell + 1).real();
        to(cell) = from(2 * cell) * (below > 0 ? 1 / below : 0);
      });
}

}  // namespace recko::microwave
