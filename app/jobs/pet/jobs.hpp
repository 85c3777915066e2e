#pragma once

#include "app/run/job.hpp"

namespace recko::pet {

JobKind reconstruction_kind();
JobKind matrix_kind();
JobKind simulation_kind();
JobKind normalisation_kind();

std::unique_ptr<Job> make_reconstruction(const Context& context);
std::unique_ptr<Job> make_matrix_job(const Context& context);
std::unique_ptr<Job> make_simulation_job(const Context& context);
std::unique_ptr<Job> make_photon_job(const Context& context);
std::unique_ptr<Job> make_normalisation_job(const Context& context);

}  // namespace recko::pet
