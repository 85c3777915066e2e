#include "app/jobs/pet/outputs/results.hpp"

#include "app/jobs/pet/outputs/motion_outputs.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/jobs/pet/scan/setup.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::pet {
namespace {

void write_history(const Results& results, io::Hdf5File& file) {
  for (const auto& [name, values] : results.record.history()) {
    io::Dimensions extents{results.iterations};
    if (results.image.framed) extents.push_back(results.image.frames());
    if (history_width(name) > 1) extents.push_back(history_width(name));
    file.write<double>("/history/" + name, values, extents);
  }
  if (results.record.iterates().empty()) return;
  io::Dimensions extents = file.dimensions("/image");
  extents.insert(extents.begin(), std::ssize(results.record.iterate_numbers()));
  file.write<float>("/iterates", results.record.iterates(), extents);
  io::write_grid(file, "/iterates", results.image.grid);
  file.write("/history/iterate_numbers",
             std::vector<Index>(results.record.iterate_numbers().begin(),
                                results.record.iterate_numbers().end()));
}

void write_frames(const Data& data, io::Hdf5File& file) {
  if (!data.measurement.scales.empty())
    file.write("/frames/scale", data.summed_by_image(data.measurement.scales));
  std::vector<double> live = data.summed_by_image(data.live);
  for (double& part : live) part /= static_cast<double>(data.frames_in_image());
  if (!live.empty()) file.write("/frames/live_time", live);
  if (!data.shares.empty())
    file.write<double>("/gates/shares", data.shares,
                       {std::ssize(data.shares) / data.gates, data.gates});
  if (data.frames.empty() || data.frames[0].duration_s == 0) return;
  for (const auto& [name, field] : {std::pair{"/frames/start_s", &Frame::start_s},
                                    {"/frames/duration_s", &Frame::duration_s}}) {
    std::vector<double> values;
    std::ranges::transform(data.frames_of_images(), std::back_inserter(values), field);
    file.write(name, values);
  }
}

void print_table(Console& console, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; !rows.empty() && column < rows[0].size(); ++column) {
    std::size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row[column].size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      lines[i] += fmt::format("  {:<{}}", rows[i][column], width);
  }
  for (const std::string& line : lines)
    console.say("{}", line.substr(0, line.find_last_not_of(' ') + 1));
}

}  // namespace

void write_results(const Run& run, const Inputs& inputs, const Results& results,
                   io::Hdf5File& file) {
  io::write_image(file, "/image", results.image);
  io::write_image(file, "/sensitivity", results.sensitivity);
  auto identity = inputs.identity();
  identity["factors"] = inputs.factor_mark();
  for (const std::string& part : sensitivity_parts)
    file.set("/sensitivity", part, identity.at(part));
  file.set("/", "iterations", results.iterations);
  write_history(results, file);
  write_frames(inputs.data(), file);
  write_poses(inputs.data(), file);
  results.scatter.write(file);
  write_corrections(run.settings, inputs, file);
  print_table(run.console, results.record.analysis().table(results.record.history()));
  if (results.quality) {
    results.quality->write(file, results.image);
    print_table(run.console, results.quality->table());
  }
  if (results.kinetics == nullptr) return;
  results.kinetics->write(file);
  print_table(run.console, results.kinetics->table());
}

}  // namespace recko::pet
