#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/outputs/motion_outputs.hpp"
#include "app/jobs/pet/outputs/report_images.hpp"
#include "core/base/format.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pictures/html.hpp"

namespace recko::pet {
namespace {

using Curves = std::vector<io::HtmlPage::Curve>;

/// Appends a curve for each axis, and for each of some frames.
void add_curves(const Results& results, const std::string& key, const std::string& label,
                const std::vector<Index>& frames, Curves& curves) {
  const std::vector<double>& values = results.record.history().at(key);
  const Index width = history_width(key);
  for (const Index frame : frames) {
    for (Index axis = 0; axis < width; ++axis) {
      auto& curve = curves.emplace_back();
      curve.name = label + (width > 1 ? fmt::format(" {}", "xyz"[axis]) : "") +
                   (results.image.framed ? fmt::format(" frame {}", frame) : "");
      for (Index i = frame * width + axis; i < std::ssize(values);
           i += width * results.image.frames())
        curve.values.push_back(values[i]);
    }
  }
}

void add_plots(const Results& results, io::HtmlPage& page) {
  for (const auto& [key, title] : {std::pair{"log_likelihood", "Log-likelihood"},
                                   {"image_sum", "Sum of the image"},
                                   {"error", "Relative error against the true image"}}) {
    Curves curves;
    if (results.record.history().contains(key))
      add_curves(results, key, "", frames_to_plot(results.image), curves);
    page.add_plot(title, "iteration", curves);
  }
  for (const auto& [ending, title] : {std::pair{"/mean", "Means of the regions"},
                                      {"/deviation", "Deviations within the regions"},
                                      {"/contrast_recovery", "Contrast recovery"},
                                      {"/fwhm_mm", "FWHM (mm)"}}) {
    Curves curves;
    for (const auto& [key, values] : results.record.history()) {
      if (key.ends_with(ending))
        add_curves(results, key, io::Path(key).parent_path().filename(),
                   {results.image.frames() - 1}, curves);
    }
    page.add_plot(title, "iteration", curves);
  }
}

}  // namespace

void write_report(const Run& run, const Inputs& inputs, const Results& results,
                  const io::Path& path) {
  const Settings& settings = run.settings;
  const io::Image& image = results.image;
  io::HtmlPage page("PET reconstruction: " + io::Path(*settings.output.file).filename().string());
  page.add_table(
      {{},
       {"data", settings.data.events.value_or(settings.data.prompts.value_or("simulated"))},
       {"counts", format_count(std::llround(results.counts))},
       {"scanner", describe(inputs.scan().matrix.geometry)},
       {"image", format_grid(image.grid)},
       {"units", image.units},
       {"matrix", settings.matrix.file.value_or(inputs.scan().description)},
       {"solver", fmt::format("{}; iterations: {}; subsets: {}",
                              algorithm_names[static_cast<int>(*settings.solver.algorithm)],
                              results.iterations, results.subsets)},
       {"run", fmt::format("recko {} on {}; ranks: {}; threads: {}", io::program_version(),
                           backend_name(), run.world.size(), host_threads())}});
  if (const std::string warnings = run.console.warnings(); !warnings.empty()) {
    page.add_heading("Warnings");
    for (const std::string_view line : io::split(io::trimmed(warnings), '\n'))
      page.add_paragraph(std::string(line));
  }
  add_images(inputs, results, page);
  if (results.quality) results.quality->add_to(page, image);
  add_poses(inputs.data(), page);
  results.scatter.add_to(page, frames_to_plot(results.image));
  if (results.kinetics != nullptr) results.kinetics->add_to(page);
  if (results.iterations > 1) {
    page.add_heading("Convergence");
    add_plots(results, page);
  }
  if (const auto regions = results.record.analysis().table(results.record.history());
      !regions.empty()) {
    page.add_heading("Regions");
    page.add_table(regions);
  }
  page.add_heading("Timings");
  std::vector<std::vector<std::string>> times{{"phase", "time"}};
  for (std::size_t i = 0; i < phase_names.size(); ++i) {
    if (run.times.seconds[i] > 0)
      times.push_back({phase_names[i], format_seconds(run.times.seconds[i])});
  }
  times.push_back({"together", format_seconds(run.times.total())});
  page.add_table(times);
  page.add_heading("Deck");
  page.add_code(run.resolved.text());
  page.write(path);
}

}  // namespace recko::pet
