#pragma once

#include <memory>
#include <vector>

#include "core/device/array.hpp"

namespace recko {

/// Plain compressed rows, as libraries take them. Rows and columns number less than 2^31.
/// T is float or double.
template <class T>
struct CsrOf {
  Index columns = 0;
  Array<Index> starts;
  Array<std::int32_t> indices;
  Array<T> values;

  Index rows() const { return starts.size() - 1; }
  Index entries() const { return values.size(); }
  Index bytes() const { return starts.bytes() + indices.bytes() + values.bytes(); }
};

using Csr = CsrOf<float>;

/// These three take matrices on the host, and use all its threads.
Csr stack_rows(std::vector<Csr> pieces, Index columns);
Csr transposed(const Csr& matrix);
template <class T>
CsrOf<T> moved_to(Place place, CsrOf<T> matrix);

/// A product with one matrix, or with its transpose, that is ready to run.
template <class T>
class ProductOf {
 public:
  virtual ~ProductOf() = default;

  /// y = beta y + op(A) x, where beta is 0 or 1.
  virtual void apply(std::span<const T> x, T beta, std::span<T> y) = 0;
};

using CsrProduct = ProductOf<float>;

/// Makes a product. The matrix, which is in `place`, must outlive it.
using CsrLibrary = std::unique_ptr<CsrProduct> (*)(Place place, const Csr& matrix, bool transpose);

template <class T>
std::unique_ptr<ProductOf<T>> kokkos_kernels_product(Place place, const CsrOf<T>& matrix,
                                                     bool transpose);

/// A warp or thread for each row, with atomic additions for the transpose.
std::unique_ptr<CsrProduct> atomic_product(Place place, const Csr& matrix, bool transpose);

/// Only in builds with cuSPARSE. It times the library's algorithms, and takes the fastest.
template <class T>
std::unique_ptr<ProductOf<T>> cusparse_product(Place place, const CsrOf<T>& matrix, bool transpose);

}  // namespace recko
