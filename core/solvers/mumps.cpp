#include "core/solvers/mumps.hpp"

#include <cmumps_c.h>
#include <dmumps_c.h>
#include <smumps_c.h>
#include <zmumps_c.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/parallel/launcher.hpp"
#include "core/solvers/scaling.hpp"

namespace recko {
namespace {

/// The codes for a work array or a message buffer that is too small. MUMPS' users' guide (5.5,
/// "Error diagnostics") advises a larger ICNTL(14), which the factorisation reads.
bool mumps_is_short_of_room(int code) {
  constexpr std::array codes{-8, -9, -11, -14, -15, -17, -20};
  return std::ranges::count(codes, code) > 0;
}

void check_mumps(int code, int detail, const MumpsOptions& options) {
  if (code >= 0) return;
  if (code == -6)
    fail(Status::numerical, "the matrix is singular: its pattern has rank {} at most", detail);
  if (code == -10)
    fail(Status::numerical, "the matrix is singular: its factorisation meets a zero pivot");
  if (code == -5 || code == -7 || code == -13 || code == -19)
    fail(Status::data, "MUMPS is out of memory; try solver.out_of_core, or more nodes");
  if (mumps_is_short_of_room(code)) {
    fail(Status::data,
         "MUMPS is short of working space (INFOG(1) = {}), though it was given more several times; "
         "try a smaller solver.batch, or an iterative method",
         code);
  }
  if (code == -51) {
    fail(Status::data,
         "the matrix has too many entries for MUMPS' ordering, which counts them in 32 bits; use "
         "an iterative method");
  }
  if (code == -90)
    fail(Status::data, "{}: MUMPS cannot keep its factors there", options.out_of_core);
  fail(Status::numerical, "MUMPS failed with INFOG(1) = {} and INFOG(2) = {}", code, detail);
}

/// The library gets the matrix scaled, which keeps it within the range of single precision.
template <class State, void (*Call)(State*), class Real>
class MumpsOf final : public Mumps {
 public:
  MumpsOf(const Communicator& ranks, const SparseMatrix& matrix, MumpsOptions options)
      : ranks_(ranks), matrix_(matrix), options_(std::move(options)) {
    state_.sym = options_.symmetric ? 2 : 0;
    state_.par = 1;
    state_.comm_fortran = library_communicator(ranks);
    run(-1);
    configure();
    if (ranks.is_root()) give_matrix();
  }

  ~MumpsOf() override {
    // Ending is collective, and after a failure the other ranks may never come.
    if (ranks_.size() > 1 && std::uncaught_exceptions() > 0 && !failed_together_) return;
    state_.job = -2;
    Call(&state_);
  }

  MumpsOf(const MumpsOf&) = delete;
  MumpsOf& operator=(const MumpsOf&) = delete;

  void analyse() { run(1); }

  MumpsEstimate estimate() const override {
    const double entries = state_.infog[19];  // Negative ones count millions.
    return {1e6 * state_.info[options_.out_of_core.empty() ? 14 : 16], 1e6 * state_.infog[16],
            1e6 * state_.infog[26], entries < 0 ? -1e6 * entries : entries, state_.rinfog[0]};
  }

  void factorise() override {
    // Pivots that are put off can need more room than the analysis foresaw.
    while (!run(2)) continue;
  }

  std::unique_ptr<Mumps> made_careful() override {
    MumpsOptions options = options_;
    options.single = false;
    options.pivoting = true;
    if (ranks_.is_root() && options_.symmetric)
      options.order.assign(state_.sym_perm, state_.sym_perm + state_.n);
    return analyse_with_mumps(ranks_, matrix_, options);
  }

  void apply(const Block& b, Block& x) override {
    Numbers values = b.to_host();
    const Index n = b.rows();
    const Index stride = b.width() * b.parts();
    std::vector<double> sizes(b.width(), std::numeric_limits<double>::min());
    std::vector<Real> by_vector(ranks_.is_root() ? n * stride : 0);
    const auto for_each_number = [&](const auto& visit) {
      for (Index i = 0; i < n && ranks_.is_root(); ++i) {
        for (Index v = 0; v < b.width(); ++v) {
          for (int part = 0; part < b.parts(); ++part)
            visit(i, sizes[v], values.data[i * stride + v * b.parts() + part],
                  by_vector[(v * n + i) * b.parts() + part]);
        }
      }
    };
    for_each_number([&](Index i, double& size, double& ours, Real&) {
      size = std::max(size, std::abs(ours *= scaling_.rows[i]));
    });
    state_.rhs = reinterpret_cast<decltype(state_.rhs)>(by_vector.data());
    state_.nrhs = static_cast<MUMPS_INT>(b.width());
    state_.lrhs = static_cast<MUMPS_INT>(n);
    for (;;) {
      for_each_number([](Index, double size, double ours, Real& theirs) {
        theirs = static_cast<Real>(ours / size);
      });
      control(27) = std::max(1, state_.nrhs >> narrowings_);
      if (run(3)) break;
      ++narrowings_;
      factorise();
    }
    for_each_number([&](Index i, double size, double& ours, Real theirs) {
      ours = theirs * size * scaling_.columns[i];
    });
    ranks_.broadcast(values.data);
    x.assign(values.data);
  }

 private:
  MUMPS_INT& control(int number) { return state_.icntl[number - 1]; }

  /// Returns false if the job should be tried again, with the more room that it now may take. That
  /// is only for factorisations (2) and solves (3).
  bool run(int job) {
    state_.job = job;
    Call(&state_);
    if (job >= 2 && mumps_is_short_of_room(state_.infog[0]) && widenings_ < 7) {
      ++widenings_;
      control(14) = 2 * control(14) + 20;
      return false;
    }
    failed_together_ = state_.infog[0] < 0;
    check_mumps(state_.infog[0], state_.infog[1], options_);
    return true;
  }

  void configure() {
    for (const int stream : {1, 2, 3, 4}) control(stream) = 0;
    // PORD ends the process on graphs that are tiny or complete, so those get minimum degree.
    const auto n = static_cast<double>(matrix_.rows());
    const bool dissect = n >= 2000 && static_cast<double>(matrix_.entries()) < 0.1 * n * n;
    control(7) = !options_.order.empty() ? 1 : dissect ? 4 : 0;
    state_.perm_in = options_.order.empty() ? nullptr : options_.order.data();
    if (!options_.pivoting) state_.cntl[0] = 0;
    if (options_.low_rank_tolerance > 0) {
      control(35) = 2;
      state_.cntl[6] = static_cast<Real>(options_.low_rank_tolerance);
    }
    if (options_.out_of_core.empty()) return;
    control(22) = 1;
    // Fortran would drop blanks from the end of the name.
    const std::string folder =
        options_.out_of_core + (options_.out_of_core.ends_with(' ') ? "/" : "");
    state_.ooc_tmpdir[folder.copy(state_.ooc_tmpdir, sizeof(state_.ooc_tmpdir) - 1)] = '\0';
  }

  void give_matrix() {
    scaling_ = equilibrate(matrix_);
    matrix_.for_each([&](Index i, Index j, Complex value) {
      if (options_.symmetric && j > i) return;
      rows_.push_back(static_cast<MUMPS_INT>(i + 1));
      columns_.push_back(static_cast<MUMPS_INT>(j + 1));
      value = value * scaling_.rows[i] * scaling_.columns[j];
      values_.push_back(static_cast<Real>(value.real()));
      if (matrix_.parts() == 2) values_.push_back(static_cast<Real>(value.imag()));
    });
    state_.n = static_cast<MUMPS_INT>(matrix_.rows());
    state_.nnz = std::ssize(rows_);
    state_.irn = rows_.data();
    state_.jcn = columns_.data();
    state_.a = reinterpret_cast<decltype(state_.a)>(values_.data());
  }

  const Communicator& ranks_;
  const SparseMatrix& matrix_;
  MumpsOptions options_;
  Scaling scaling_;
  std::vector<MUMPS_INT> rows_;
  std::vector<MUMPS_INT> columns_;
  std::vector<Real> values_;
  State state_{};
  int widenings_ = 0;
  int narrowings_ = 0;  // How often the right-hand sides that it takes at once were halved.
  bool failed_together_ = false;
};

}  // namespace

std::unique_ptr<Mumps> analyse_with_mumps(const Communicator& ranks, const SparseMatrix& matrix,
                                          const MumpsOptions& options) {
  if (options.out_of_core.size() > 255) {
    fail(Status::usage,
         "{}: MUMPS takes a folder's name of at most 255 bytes; give solver.out_of_core a shorter "
         "one, or a link to it",
         options.out_of_core);
  }
  const auto make = [&]<class Kind>(std::type_identity<Kind>) -> std::unique_ptr<Mumps> {
    auto mumps = std::make_unique<Kind>(ranks, matrix, options);
    mumps->analyse();
    return mumps;
  };
  if (matrix.parts() == 2) {
    return options.single ? make(std::type_identity<MumpsOf<CMUMPS_STRUC_C, cmumps_c, float>>())
                          : make(std::type_identity<MumpsOf<ZMUMPS_STRUC_C, zmumps_c, double>>());
  }
  return options.single ? make(std::type_identity<MumpsOf<SMUMPS_STRUC_C, smumps_c, float>>())
                        : make(std::type_identity<MumpsOf<DMUMPS_STRUC_C, dmumps_c, double>>());
}

}  // namespace recko
