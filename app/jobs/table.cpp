#include "app/job.hpp"
#include "app/jobs/pet/jobs.hpp"

namespace recko {

const std::vector<JobKind>& job_kinds() {
  static const std::vector<JobKind> kinds{
      {"pet", "Reconstructs an image.", "result", true, false, pet::keys, pet::make_reconstruction},
      {"pet-matrix", "Writes the system matrix.", "matrix", false, true, pet::keys,
       pet::make_matrix_job},
      {"pet-simulate", "Projects a phantom and draws counts.", "simulation", false, true, pet::keys,
       pet::make_simulation_job},
  };
  return kinds;
}

}  // namespace recko
