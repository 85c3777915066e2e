#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include "core/device/kokkos.hpp"
#include "core/sparse/csr/csr.hpp"

namespace recko {
namespace {

template <class T, class Space>
class KokkosKernelsProduct final : public ProductOf<T> {
  using Device = typename Space::device_type;
  using Matrix = KokkosSparse::CrsMatrix<T, std::int32_t, Device, Kokkos::MemoryUnmanaged, Index>;
  template <class Element>
  using Dense = Kokkos::View<Element*, Device, Kokkos::MemoryUnmanaged>;

 public:
  KokkosKernelsProduct(const CsrOf<T>& csr, bool transpose)
      : matrix_("sparse::csr::matrix", static_cast<std::int32_t>(csr.rows()),
                static_cast<std::int32_t>(csr.columns), csr.entries(),
                typename Matrix::values_type(csr.values.data(), csr.entries()),
                typename Matrix::row_map_type(csr.starts.data(), csr.starts.size()),
                typename Matrix::index_type(csr.indices.data(), csr.entries())),
        mode_(transpose ? "T" : "N"),
        memory_(csr.values.memory()) {}

  void apply(std::span<const T> x, T beta, std::span<T> y) override {
    if (*mode_ == 'T' && beta == 0) {
      // Version 3.4 would multiply y by 0, which keeps any NaN that fresh memory holds.
      zero_bytes(memory_, y.data(), static_cast<Index>(y.size_bytes()));
      beta = 1;
    }
    KokkosSparse::spmv(mode_, T{1}, matrix_, Dense<const T>(x.data(), x.size()), beta,
                       Dense<T>(y.data(), y.size()));
  }

 private:
  Matrix matrix_;
  const char* mode_;
  Memory memory_;
};

}  // namespace

template <class T>
std::unique_ptr<ProductOf<T>> kokkos_kernels_product(Place place, const CsrOf<T>& matrix,
                                                     bool transpose) {
  if (place == Place::host)
    return std::make_unique<KokkosKernelsProduct<T, HostSpace>>(matrix, transpose);
  return std::make_unique<KokkosKernelsProduct<T, DeviceSpace>>(matrix, transpose);
}

template std::unique_ptr<CsrProduct> kokkos_kernels_product(Place, const Csr&, bool);
template std::unique_ptr<ProductOf<double>> kokkos_kernels_product(Place, const CsrOf<double>&,
                                                                   bool);

}  // namespace recko
