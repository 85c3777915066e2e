#include "app/jobs/pet/bench/pet_bench.hpp"
#include "app/jobs/pet/jobs.hpp"
#include "app/run/job.hpp"
#if defined(RECKO_WITH_SOLVE)
#include "app/jobs/microwave/jobs.hpp"
#include "app/jobs/solve/jobs.hpp"
#endif
#if defined(RECKO_WITH_TRACKS)
#include "app/jobs/tracks/jobs.hpp"
#endif
#if defined(RECKO_WITH_ANDERSON)
#include "app/jobs/anderson/jobs.hpp"
#endif
#if defined(RECKO_WITH_NAS)
#include "app/jobs/nas/jobs.hpp"
#endif

namespace recko {

const std::vector<JobKind>& job_kinds() {
  static const std::vector<JobKind> kinds{
      pet::reconstruction_kind(),
      pet::matrix_kind(),
      pet::simulation_kind(),
      pet::normalisation_kind(),
#if defined(RECKO_WITH_SOLVE)
      solve::kind(),
      microwave::kind(),
#endif
#if defined(RECKO_WITH_TRACKS)
      tracks::kind(),
#endif
#if defined(RECKO_WITH_ANDERSON)
      anderson::kind(),
#endif
#if defined(RECKO_WITH_NAS)
      nas::kind(),
#endif
  };
  return kinds;
}

const std::vector<bench::Benchmark>& bench::benchmarks() {
  static const std::vector<Benchmark> all{
      machine_benchmark(),
      // The peer holds the matrix and its transpose at once.
      {"pet", "iteration", 2.5e9, 27e9, false, run_pet_bench},
      {"scaling", "iteration", 1.2e9, 12e9, true, run_scaling_bench},
      {"matrix-free", "projection or pass", 2.5e9, 5e9, false, run_matrix_free_bench},
      {"list-mode", "pass or sensitivity", 1e9, 8e9, false, run_list_mode_bench},
#if defined(RECKO_WITH_SOLVE)
      solve::benchmark(),
#endif
#if defined(RECKO_WITH_TRACKS)
      tracks::benchmark(),
#endif
#if defined(RECKO_WITH_ANDERSON)
      anderson::benchmark(),
#endif
#if defined(RECKO_WITH_NAS)
      nas::benchmark(),
#endif
  };
  return all;
}

}  // namespace recko
