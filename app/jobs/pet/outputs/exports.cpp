// What a reconstruction writes beside its result.

#include "app/run/exports.hpp"
#include "app/jobs/pet/outputs/motion_outputs.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/jobs/pet/outputs/results.hpp"
#include "core/pet/image/resample.hpp"

namespace recko::pet {
namespace {

io::Image underlay_from(const Run& run, const Inputs& inputs) {
  const Settings& settings = run.settings;
  const Grid& grid = inputs.grid();
  if (const File& key = settings.output.anatomy ? settings.output.anatomy : settings.prior.anatomy)
    return {grid, anatomy_from(settings, key, grid), false, true, "anatomy"};
  const auto& mu = inputs.scan().mu;
  if (!mu || run.checking) return {};
  io::Image image{grid, resampled(mu->grid, mu->values, grid), false, true, "mu (1/cm)"};
  for (float& value : image.values) value *= 10;
  return image;
}

}  // namespace

io::Backdrop backdrop_from(const Run& run, const Inputs& inputs) {
  const OutputSettings& keys = run.settings.output;
  io::Backdrop backdrop{{}, keys.slices_mm.optional()};
  if (keys.window) backdrop.levels = {keys.window->front(), keys.window->back()};
  if (keys.window && keys.window->front() >= keys.window->back())
    keys.window.refuse("must have its lower end first");
  if (run.world.is_root() && has_pictures(run.settings))
    backdrop.anatomy = underlay_from(run, inputs);
  return backdrop;
}

void write_export(const Run& run, const Inputs& inputs, const Results& results,
                  const std::string& name, io::Outputs& outputs) {
  const io::Image& image = results.image;
  if (is_of_poses(run.settings, name)) return export_poses(inputs.data(), name, outputs);
  if (is_report(name)) return write_report(run, inputs, results, outputs.add(name));
  if (is_region_table(name))
    return io::OutputFile(outputs.add(name))
        .write(results.record.analysis().csv(results.record.history(), image));
  if (has_ending(name, ".png")) return io::write_pictures(outputs, name, image, results.backdrop);
  const auto axes = patient_axes_of(run.settings);
  const bool turns =
      axes && io::format_to_write(io::Location(name).path, io::Content::image).has_affine;
  turns ? io::write_image(outputs, name, axes->from_scanner(image))
        : io::write_image(outputs, name, image);
}

}  // namespace recko::pet
