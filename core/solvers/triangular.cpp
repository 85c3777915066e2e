#include "core/solvers/triangular.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/timing.hpp"

namespace recko {
namespace {

/// A triangle's rows in the order in which they are solved: step s is row s of a lower triangle,
/// and row n - 1 - s of an upper one.
class Steps {
 public:
  Steps(const SparseMatrix& matrix, Triangle triangle)
      : matrix_(matrix), lower_(triangle == Triangle::lower) {}

  Index size() const { return matrix_.rows(); }
  int parts() const { return matrix_.parts(); }

  /// Turns a step into a row, and a row into a step.
  Index flip(Index i) const { return lower_ ? i : size() - 1 - i; }

  /// The entries of a step that multiply the unknowns of the steps in [from, to).
  std::pair<Index, Index> entries(Index step, Index from, Index to) const {
    const auto begin = matrix_.indices.begin();
    const auto place = [&](Index column) {
      return std::lower_bound(begin + matrix_.starts[flip(step)],
                              begin + matrix_.starts[flip(step) + 1], column) -
             begin;
    };
    return lower_ ? std::pair(place(from), place(to))
                  : std::pair(place(size() - to), place(size() - from));
  }

  Index column(Index entry) const { return matrix_.indices[entry]; }
  Complex value(Index entry) const { return matrix_.values[entry]; }

  Complex inverse_diagonal(Index step) const {
    const Complex inverse = 1.0 / matrix_.at(flip(step), flip(step));
    if (!std::isfinite(std::abs(inverse)))
      fail(Status::numerical, "a triangular factor is singular in row {}", flip(step) + 1);
    return inverse;
  }

 private:
  const SparseMatrix& matrix_;
  bool lower_;
};

struct Run {
  Index first;
  Index end;
};

/// A step joins the run before it if it depends on at least half of that run.
std::vector<std::vector<Run>> runs_by_level(const Steps& steps) {
  constexpr Index longest_run = 64;  // A tuning choice.
  std::vector<std::vector<Run>> levels;
  std::vector<std::int32_t> level_of(steps.size());
  for (Index first = 0, end = 1; first < steps.size(); first = end++) {
    for (; end < steps.size() && end - first < longest_run; ++end) {
      const auto [from, to] = steps.entries(end, first, end);
      if (2 * (to - from) <= end - first) break;
    }
    std::int32_t level = 0;
    for (Index step = first; step < end; ++step) {
      const auto [from, to] = steps.entries(step, 0, first);
      for (Index e = from; e < to; ++e) level = std::max(level, level_of[steps.column(e)] + 1);
    }
    for (Index step = first; step < end; ++step) level_of[steps.flip(step)] = level;
    if (level == std::ssize(levels)) levels.emplace_back();
    levels[level].push_back({first, end});
  }
  return levels;
}

class Scheduler {
 public:
  Scheduler(const Steps& steps, Index entries, Index longest_row)
      : steps_(steps), longest_row_(longest_row), schedule_{{steps.size(), steps.parts()}, {}} {
    const Index room = entries + entries / 8 + 2 * steps.size();
    schedule_.rows.indices.reserve(room);
    schedule_.rows.values.data.reserve(room * steps.parts());
  }

  void add_level(const std::vector<Run>& runs) {
    Index scratch = steps_.size();
    for (const Run& run : runs) add_partial_sums(run, scratch);
    end_stage();
    const Index first_remainder = scratch;
    Index partial = steps_.size();
    for (const Run& run : runs) add_remainders(run, partial, scratch);
    end_stage();
    Index remainder = first_remainder;
    for (const Run& run : runs) {
      if (run.end - run.first > 1) add_inverse(run, remainder);
    }
    end_stage();
    schedule_.rows.columns =
        std::max<Index>(schedule_.rows.columns, narrow<std::int32_t>(scratch, "the factor"));
  }

  /// x_i = (x_i - sum of a_ij x_j) / a_ii
  void add_plain(Index step) {
    Index none = 0;
    add_remainders({step, step + 1}, none, none);
  }

  Schedule finish() { return std::move(schedule_); }

 private:
  void end_row(Index target) {
    schedule_.rows.end_row();
    schedule_.targets.push_back(static_cast<std::int32_t>(target));
  }

  void end_stage() {
    if (schedule_.rows.rows() > schedule_.stages.back())
      schedule_.stages.push_back(schedule_.rows.rows());
  }

  void add_entries(Index from, Index to, Complex factor) {
    for (Index e = from; e < to; ++e)
      schedule_.rows.add(steps_.column(e), factor * steps_.value(e));
  }

  /// As many pieces as each has entries, which makes the longest chain of additions shortest.
  Index pieces_of(Index length) const {
    if (length <= longest_row_) return 0;
    return std::min<Index>(divide_up(2 * length, longest_row_), std::llround(std::sqrt(length)));
  }

  void add_partial_sums(const Run& run, Index& scratch) {
    for (Index step = run.first; step < run.end; ++step) {
      const auto [from, to] = steps_.entries(step, 0, run.first);
      const Index pieces = pieces_of(to - from);
      for (Index i = 0; i < pieces; ++i) {
        add_entries(from + (to - from) * i / pieces, from + (to - from) * (i + 1) / pieces, 1);
        end_row(scratch++);
      }
    }
  }

  /// A run of one step is solved at once.
  void add_remainders(const Run& run, Index& partial, Index& scratch) {
    const bool alone = run.end - run.first == 1;
    for (Index step = run.first; step < run.end; ++step) {
      const Complex factor = alone ? steps_.inverse_diagonal(step) : 1;
      const auto [from, to] = steps_.entries(step, 0, run.first);
      const Index pieces = pieces_of(to - from);
      schedule_.rows.add(steps_.flip(step), factor);
      for (Index i = 0; i < pieces; ++i) schedule_.rows.add(partial++, -factor);
      if (pieces == 0) add_entries(from, to, -factor);
      end_row(alone ? steps_.flip(step) : scratch++);
    }
  }

  void add_inverse(const Run& run, Index& remainder) {
    const Index size = run.end - run.first;
    inverse_.assign(size * size, 0);
    for (Index i = 0; i < size; ++i) {
      Complex* row = &inverse_[i * size];
      row[i] = 1;
      const auto [from, to] = steps_.entries(run.first + i, run.first, run.first + i);
      for (Index e = from; e < to; ++e) {
        const Index k = steps_.flip(steps_.column(e)) - run.first;
        const Complex value = steps_.value(e);
        for (Index j = 0; j <= k; ++j) row[j] -= value * inverse_[k * size + j];
      }
      const Complex factor = steps_.inverse_diagonal(run.first + i);
      for (Index j = 0; j <= i; ++j) schedule_.rows.add(remainder + j, row[j] *= factor);
      end_row(steps_.flip(run.first + i));
    }
    remainder += size;
  }

  const Steps& steps_;
  Index longest_row_;
  Schedule schedule_;
  std::vector<Complex> inverse_;
};

}  // namespace

Schedule level_schedule(const SparseMatrix& matrix, Triangle triangle, Index longest_row) {
  const Steps steps(matrix, triangle);
  Scheduler scheduler(steps, matrix.entries(), longest_row);
  for (const std::vector<Run>& level : runs_by_level(steps)) scheduler.add_level(level);
  return scheduler.finish();
}

Schedule substitution(const SparseMatrix& matrix, Triangle triangle) {
  const Steps steps(matrix, triangle);
  Scheduler scheduler(steps, matrix.entries(), steps.size());
  for (Index step = 0; step < steps.size(); ++step) scheduler.add_plain(step);
  return scheduler.finish();
}

TriangularSolver::TriangularSolver(Place place, Factors factors, bool in_order)
    : in_order_(in_order), before_(place, factors.before), after_(place, factors.after) {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    SparseMatrix& matrix = triangle == Triangle::lower ? factors.lower : factors.upper;
    Stopwatch watch;
    const Index longest_row = place == Place::device ? 64 : matrix.rows();
    Schedule schedule =
        in_order ? substitution(matrix, triangle) : level_schedule(matrix, triangle, longest_row);
    matrix = {};
    analysis_seconds_ += watch.lap();
    triangles_[static_cast<int>(triangle)] = {place, schedule.rows, schedule.targets};
    stages_[static_cast<int>(triangle)] = std::move(schedule.stages);
    work_rows_ = std::max(work_rows_, schedule.rows.columns);
    copy_seconds_ += watch.lap();
  }
}

void TriangularSolver::apply(const Block& b, Block& x) {
  if (work_.width() != b.width()) work_ = {b.place(), work_rows_, b.width(), b.parts()};
  before_.multiply(b, work_);
  for (int t = 0; t < 2; ++t) {
    if (in_order_) triangles_[t].run_in_order(work_, work_);
    for (std::size_t i = 1; i < stages_[t].size(); ++i)
      triangles_[t].run(stages_[t][i - 1], stages_[t][i], false, work_, work_);
  }
  after_.multiply(work_, x);
}

}  // namespace recko
