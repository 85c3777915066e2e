#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include "core/device/kokkos.hpp"
#include "core/sparse/csr.hpp"

namespace recko {
namespace {

template <class Space>
class KokkosKernelsProduct final : public CsrProduct {
  using Device = typename Space::device_type;
  using Matrix =
      KokkosSparse::CrsMatrix<float, std::int32_t, Device, Kokkos::MemoryUnmanaged, Index>;
  template <class T>
  using Dense = Kokkos::View<T*, Device, Kokkos::MemoryUnmanaged>;

 public:
  KokkosKernelsProduct(const Csr& csr, bool transpose)
      : matrix_("sparse::csr::matrix", static_cast<std::int32_t>(csr.rows()),
                static_cast<std::int32_t>(csr.columns), csr.entries(),
                typename Matrix::values_type(csr.values.data(), csr.entries()),
                typename Matrix::row_map_type(csr.starts.data(), csr.starts.size()),
                typename Matrix::index_type(csr.indices.data(), csr.entries())),
        mode_(transpose ? "T" : "N"),
        memory_(csr.values.memory()) {}

  void apply(std::span<const float> x, float beta, std::span<float> y) override {
    if (*mode_ == 'T' && beta == 0) {
      // Version 3.4 would multiply y by 0, which keeps any NaN that fresh memory holds.
      zero_bytes(memory_, y.data(), static_cast<Index>(y.size_bytes()));
      beta = 1;
    }
    KokkosSparse::spmv(mode_, 1.0F, matrix_, Dense<const float>(x.data(), x.size()), beta,
                       Dense<float>(y.data(), y.size()));
  }

 private:
  Matrix matrix_;
  const char* mode_;
  Memory memory_;
};

}  // namespace

std::unique_ptr<CsrProduct> kokkos_kernels_product(Place place, const Csr& matrix, bool transpose) {
  if (place == Place::host)
    return std::make_unique<KokkosKernelsProduct<HostSpace>>(matrix, transpose);
  return std::make_unique<KokkosKernelsProduct<DeviceSpace>>(matrix, transpose);
}

}  // namespace recko
