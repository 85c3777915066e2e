#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "app/jobs/pet/outputs/image_quality.hpp"
#include "app/jobs/pet/outputs/kinetics.hpp"
#include "app/jobs/pet/outputs/record.hpp"
#include "app/jobs/pet/outputs/scatter_outputs.hpp"

namespace recko::pet {

/// What a finished reconstruction gives.
struct Results {
  io::Image image;
  io::Image sensitivity;
  Index iterations;
  int subsets;
  const Record& record;
  double counts;
  ScatterResults scatter;
  const Kinetics* kinetics;  ///< Null if there are none.
  io::Backdrop backdrop;
  std::optional<ImageQuality> quality{};
};

io::ImageNotes notes_of_result(const Run& run, const Inputs& inputs, const Results& results);

/// Writes the result file, and prints the regions.
void write_results(const Run& run, const Inputs& inputs, const Results& results,
                   io::Hdf5File& file);

void write_report(const Run& run, const Inputs& inputs, const Results& results,
                  const io::Path& path);

/// It has an anatomy only if a picture will show that.
io::Backdrop backdrop_from(const Run& run, const Inputs& inputs);

void write_export(const Run& run, const Inputs& inputs, const Results& results,
                  const std::string& name, io::Outputs& outputs);

}  // namespace recko::pet
