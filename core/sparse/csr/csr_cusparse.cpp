#include <limits>

#include "core/base/error.hpp"
#include "core/base/timing.hpp"
#include "core/sparse/csr/csr.hpp"
#include "core/sparse/csr/cusparse.hpp"

namespace recko {
namespace {

template <class T>
class CusparseProduct final : public ProductOf<T> {
 public:
  CusparseProduct(const CsrOf<T>& csr, bool transpose, cusparseSpMVAlg_t algorithm, bool preprocess)
      : operation_(transpose ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE),
        algorithm_(algorithm) {
    // The library is fastest with 32-bit indices throughout.
    std::vector<std::int32_t> starts;
    for (const Index start : csr.starts.to_vector()) {
      starts.push_back(narrow<std::int32_t>(start, "the matrix for cuSPARSE"));
    }
    starts_ = {Memory::device, "sparse::cusparse::starts", starts};
    Array<T> x(Memory::device, "sparse::cusparse::x", transpose ? csr.rows() : csr.columns);
    Array<T> y(Memory::device, "sparse::cusparse::y", transpose ? csr.columns : csr.rows());
    x.assign(std::vector<T>(x.size(), 1));

    check_cusparse(cusparseCreateCsr(
        &matrix_, csr.rows(), csr.columns, csr.entries(), starts_.data(), csr.indices.data(),
        csr.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type));
    library_.own(matrix_, cusparseDestroySpMat);
    check_cusparse(cusparseCreateDnVec(&x_, x.size(), x.data(), type));
    library_.own(x_, cusparseDestroyDnVec);
    check_cusparse(cusparseCreateDnVec(&y_, y.size(), y.data(), type));
    library_.own(y_, cusparseDestroyDnVec);

    const T zero = 0;
    std::size_t bytes = 0;
    check_cusparse(cusparseSpMV_bufferSize(library_.handle(), operation_, &one, matrix_, x_, &zero,
                                           y_, type, algorithm_, &bytes));
    work_ = {Memory::device, "sparse::cusparse::work", static_cast<Index>(bytes)};
    if (preprocess) {
      check_cusparse(cusparseSpMV_preprocess(library_.handle(), operation_, &one, matrix_, x_,
                                             &zero, y_, type, algorithm_, work_.data()));
    }
    for (int run = 0; run < 4; ++run) {
      const Stopwatch watch;
      apply(x.span(), 0, y.span());
      fence(Place::device);
      best_seconds_ = std::min(best_seconds_, watch.seconds());
    }
  }

  void apply(std::span<const T> x, T beta, std::span<T> y) override {
    check_cusparse(cusparseDnVecSetValues(x_, const_cast<T*>(x.data())));
    check_cusparse(cusparseDnVecSetValues(y_, y.data()));
    check_cusparse(cusparseSpMV(library_.handle(), operation_, &one, matrix_, x_, &beta, y_, type,
                                algorithm_, work_.data()));
  }

  double best_seconds() const { return best_seconds_; }

 private:
  static constexpr T one = 1;
  static constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
  cusparseOperation_t operation_;
  cusparseSpMVAlg_t algorithm_;
  Array<std::int32_t> starts_;
  Array<std::byte> work_;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr;
  cusparseDnVecDescr_t y_ = nullptr;
  Cusparse library_;
  double best_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace

template <class T>
std::unique_ptr<ProductOf<T>> cusparse_product(Place /*place*/, const CsrOf<T>& matrix,
                                               bool transpose) {
  std::unique_ptr<CusparseProduct<T>> best;
  for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    if (transpose && algorithm == CUSPARSE_SPMV_CSR_ALG2) continue;  // It does not transpose.
    for (const bool preprocess : {false, true}) {
      auto next = std::make_unique<CusparseProduct<T>>(matrix, transpose, algorithm, preprocess);
      if (!best || next->best_seconds() < best->best_seconds()) best = std::move(next);
    }
  }
  return best;
}

template std::unique_ptr<CsrProduct> cusparse_product(Place, const Csr&, bool);
template std::unique_ptr<ProductOf<double>> cusparse_product(Place, const CsrOf<double>&, bool);

}  // namespace recko
