#include "core/solvers/umfpack.hpp"

#include <umfpack.h>

#include "core/base/error.hpp"

namespace recko {
namespace {

void check_umfpack(Index status) {
  if (status == UMFPACK_WARNING_singular_matrix)
    fail(Status::numerical, "the matrix is singular: its factorisation meets a zero pivot");
  if (status == UMFPACK_ERROR_out_of_memory) fail(Status::data, "UMFPACK is out of memory");
  if (status < 0) fail(Status::internal, "UMFPACK failed with status {}", status);
}

std::shared_ptr<void> owned(void* object, void (*release)(void**)) {
  return {object, [release](void* own) { release(&own); }};
}

/// One entry in each row.
SparseMatrix permutation(const std::vector<Index>& columns, const std::vector<double>& values,
                         int parts) {
  SparseMatrix matrix(std::ssize(columns), parts);
  for (const Index column : columns) {
    matrix.add(column, values.empty() ? 1 : values[column]);
    matrix.end_row();
  }
  return matrix;
}

}  // namespace

Umfpack::Umfpack(const SparseMatrix& matrix, bool dissect)
    : by_column_(transposed(matrix)),
      indices_(by_column_.indices.begin(), by_column_.indices.end()),
      control_(UMFPACK_CONTROL) {
  by_column_.indices = {};
  umfpack_dl_defaults(control_.data());
  if (dissect) control_[UMFPACK_ORDERING] = UMFPACK_ORDERING_METIS;
  const Index n = matrix.rows();
  const Index* starts = by_column_.starts.data();
  const double* values = by_column_.values.data.data();
  std::array<double, UMFPACK_INFO> info{};
  void* symbolic = nullptr;
  check_umfpack(complex() ? umfpack_zl_symbolic(n, n, starts, indices_.data(), values, nullptr,
                                                &symbolic, control_.data(), info.data())
                          : umfpack_dl_symbolic(n, n, starts, indices_.data(), values, &symbolic,
                                                control_.data(), info.data()));
  symbolic_ = owned(symbolic, complex() ? umfpack_zl_free_symbolic : umfpack_dl_free_symbolic);
  // The general bound is many times too high when the pivots stay on the diagonal.
  const bool on_diagonal =
      info[UMFPACK_STRATEGY_USED] == UMFPACK_STRATEGY_SYMMETRIC && info[UMFPACK_SYMMETRIC_LUNZ] > 0;
  factor_entries_ = on_diagonal ? info[UMFPACK_SYMMETRIC_LUNZ] + static_cast<double>(n)
                                : info[UMFPACK_LNZ_ESTIMATE] + info[UMFPACK_UNZ_ESTIMATE];
}

void Umfpack::factorise() {
  const Index* starts = by_column_.starts.data();
  const double* values = by_column_.values.data.data();
  void* numeric = nullptr;
  const Index status = complex()
                           ? umfpack_zl_numeric(starts, indices_.data(), values, nullptr,
                                                symbolic_.get(), &numeric, control_.data(), nullptr)
                           : umfpack_dl_numeric(starts, indices_.data(), values, symbolic_.get(),
                                                &numeric, control_.data(), nullptr);
  numeric_ = owned(numeric, complex() ? umfpack_zl_free_numeric : umfpack_dl_free_numeric);
  check_umfpack(status);
}

void Umfpack::solve(std::span<const double> b, std::span<double> x) const {
  const Index* starts = by_column_.starts.data();
  const double* values = by_column_.values.data.data();
  check_umfpack(complex() ? umfpack_zl_solve(UMFPACK_A, starts, indices_.data(), values, nullptr,
                                             x.data(), nullptr, b.data(), nullptr, numeric_.get(),
                                             control_.data(), nullptr)
                          : umfpack_dl_solve(UMFPACK_A, starts, indices_.data(), values, x.data(),
                                             b.data(), numeric_.get(), control_.data(), nullptr));
}

/// P R A Q = L U, where R scales the rows. The library gives L by rows and U by columns.
Factors Umfpack::take_factors() {
  const int parts = by_column_.parts();
  std::array<Index, 2> entries{};
  Index n = 0;
  Index unused = 0;
  check_umfpack((complex() ? umfpack_zl_get_lunz : umfpack_dl_get_lunz)(
      entries.data(), &entries[1], &n, &n, &unused, numeric_.get()));
  std::vector<Index> p(n);
  std::vector<Index> q(n);
  std::vector<double> scales(n);
  Index multiplies = 0;
  std::array<SparseMatrix, 2> triangles;
  for (int t = 0; t < 2; ++t) {
    SparseMatrix& own = triangles[t] = {n, parts};
    own.starts.resize(n + 1);
    own.values = {parts, entries[t]};
    std::vector<Index> wide(entries[t]);
    std::array<Index*, 2> starts{};
    std::array<Index*, 2> indices{};
    std::array<double*, 2> values{};
    starts[t] = own.starts.data();
    indices[t] = wide.data();
    values[t] = own.values.data.data();
    check_umfpack(complex()
                      ? umfpack_zl_get_numeric(starts[0], indices[0], values[0], nullptr, starts[1],
                                               indices[1], values[1], nullptr, p.data(), q.data(),
                                               nullptr, nullptr, &multiplies, scales.data(),
                                               numeric_.get())
                      : umfpack_dl_get_numeric(starts[0], indices[0], values[0], starts[1],
                                               indices[1], values[1], p.data(), q.data(), nullptr,
                                               &multiplies, scales.data(), numeric_.get()));
    own.indices.assign(wide.begin(), wide.end());
  }
  numeric_.reset();
  for (double& scale : scales) scale = multiplies != 0 ? scale : 1 / scale;
  return {permutation(p, scales, parts), std::move(triangles[0]), transposed(triangles[1]),
          transposed(permutation(q, {}, parts))};
}

}  // namespace recko
