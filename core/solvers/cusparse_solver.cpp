#include "core/solvers/cusparse_solver.hpp"

#include "core/base/timing.hpp"
#include "core/sparse/csr/cusparse.hpp"

namespace recko {
namespace {

class CusparseSolver final : public Inverse {
 public:
  CusparseSolver(const Factors& factors, Index width)
      : before_(Place::device, factors.before), after_(Place::device, factors.after) {
    const Index n = factors.before.rows();
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      blocks_[i] = {Place::device, n, width, 2};
      check_cusparse(cusparseCreateDnMat(&dense_[i], n, width, width, blocks_[i].data(), CUDA_C_64F,
                                         CUSPARSE_ORDER_ROW));
      library_.own(dense_[i], cusparseDestroyDnMat);
    }
  }

  void copy(int t, const SparseMatrix& matrix) {
    Part& part = parts_[t];
    narrow<std::int32_t>(matrix.entries(), "a factor for cuSPARSE");
    part.starts = {Memory::device, "solvers::cusparse::starts",
                   std::vector<std::int32_t>(matrix.starts.begin(), matrix.starts.end())};
    part.indices = {Memory::device, "solvers::cusparse::indices", matrix.indices};
    part.values = {Memory::device, "solvers::cusparse::values", matrix.values.data};
    check_cusparse(cusparseCreateCsr(&part.matrix, matrix.rows(), matrix.rows(), matrix.entries(),
                                     part.starts.data(), part.indices.data(), part.values.data(),
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_BASE_ZERO, CUDA_C_64F));
    library_.own(part.matrix, cusparseDestroySpMat);
    cusparseFillMode_t fill = t == 0 ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal = t == 0 ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check_cusparse(
        cusparseSpMatSetAttribute(part.matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    check_cusparse(cusparseSpMatSetAttribute(part.matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                             sizeof(diagonal)));
  }

  void analyse(int t) {
    Part& part = parts_[t];
    check_cusparse(cusparseSpSM_createDescr(&part.analysis));
    library_.own(part.analysis, cusparseSpSM_destroyDescr);
    std::size_t bytes = 0;
    call(cusparseSpSM_bufferSize, t, &bytes);
    part.work = {Memory::device, "solvers::cusparse::work", static_cast<Index>(bytes)};
    call(cusparseSpSM_analysis, t, part.work.data());
    fence(Place::device);
  }

  void apply(const Block& b, Block& x) override {
    before_.multiply(b, blocks_[0]);
    call(cusparseSpSM_solve, 0);
    call(cusparseSpSM_solve, 1);
    after_.multiply(blocks_[2], x);
  }

 private:
  struct Part {
    Array<std::int32_t> starts;
    Array<std::int32_t> indices;
    Array<double> values;
    Array<std::byte> work;
    cusparseSpMatDescr_t matrix = nullptr;
    cusparseSpSMDescr_t analysis = nullptr;
  };

  template <class Function, class... Last>
  void call(Function function, int t, Last... last) {
    check_cusparse(function(library_.handle(), CUSPARSE_OPERATION_NON_TRANSPOSE,
                            CUSPARSE_OPERATION_NON_TRANSPOSE, &one_, parts_[t].matrix, dense_[t],
                            dense_[t + 1], CUDA_C_64F, CUSPARSE_SPSM_ALG_DEFAULT,
                            parts_[t].analysis, last...));
  }

  alignas(16) Complex one_ = 1;
  BlockMatrix before_;
  BlockMatrix after_;
  std::array<Block, 3> blocks_;
  std::array<cusparseDnMatDescr_t, 3> dense_{};
  std::array<Part, 2> parts_;
  Cusparse library_;
};

}  // namespace

std::unique_ptr<Inverse> cusparse_solver(const Factors& factors, Index width,
                                         double& analysis_seconds, double& copy_seconds) {
  auto solver = std::make_unique<CusparseSolver>(factors, width);
  Stopwatch watch;
  solver->copy(0, factors.lower);
  solver->copy(1, factors.upper);
  copy_seconds = watch.lap();
  solver->analyse(0);
  solver->analyse(1);
  analysis_seconds = watch.lap();
  return solver;
}

}  // namespace recko
