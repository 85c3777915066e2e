#include "app/commands/commands.hpp"

#include <fmt/ranges.h>

#include "io/hdf5/recko_file.hpp"

namespace recko {

std::string version_text() {
  std::vector<std::string_view> jobs;
  for (const JobKind& kind : job_kinds()) jobs.emplace_back(kind.name);
  const bool under_gpl = std::string_view(RECKO_LIBRARIES).find("(GPL)") != std::string_view::npos;
  return fmt::format(
      "recko {}\nbackend {}, Kokkos {}, HDF5 {}\n"
      "format version {} of results, matrices and checkpoints; all earlier ones are read too\n"
      "built by {}\njobs: {}\nlibraries: {}\nlicence: MIT{}",
      io::program_version(), backend_name(), kokkos_version(), io::hdf5_version(),
      io::format_version, RECKO_BUILD, fmt::join(jobs, ", "), RECKO_LIBRARIES,
      under_gpl ? "; with its GPL libraries, this binary may be passed on only under the GPL" : "");
}

}  // namespace recko
