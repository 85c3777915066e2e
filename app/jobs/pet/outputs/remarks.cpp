#include "app/jobs/pet/outputs/remarks.hpp"

#include "app/jobs/pet/outputs/outputs.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/models/ray_matrix.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::pet {
namespace {

double total_of(const System& system, double System::Totals::* field) {
  double sum = 0;
  for (Index frame = 0; frame < system.frames(); ++frame) sum += system.totals(frame).*field;
  return sum;
}

/// The planes that no line sees, between those that some do.
Index unseen_planes(const System& system) {
  const Shape& shape = system.grid().shape;
  const Index size = shape[0] * shape[1];
  std::vector<Index> seen;
  for (Index z = 0; z < shape[2]; ++z) {
    if (std::ranges::max(system.sensitivity(0).subspan(z * size, size)) > 0) seen.push_back(z);
  }
  return seen.empty() ? 0 : seen.back() - seen.front() + 1 - std::ssize(seen);
}

}  // namespace

double total_counts(const System& system) { return total_of(system, &System::Totals::counts); }

void warn_of_idle_keys(const Run& run, const Inputs& inputs) {
  const Settings& s = run.settings;
  const auto unless = [&](bool used, const char* condition,
                          std::initializer_list<io::Mention> keys) {
    for (const io::Mention& key : keys) {
      if (!used && key.changed()) run.console.warn("{} has no effect {}", key.name(), condition);
    }
  };
  const bool built = !inputs.scan().description.empty();
  const auto model = inputs.scan().model;
  unless(!s.solver.is_fbp(), "on FBP",
         {s.image.resolution_fwhm_mm, s.image.resolution, s.solver.initial});
  unless(s.solver.algorithm.is(Algorithm::bsrem), "without BSREM", {s.solver.relaxation});
  unless(s.prior.anatomy.given(), "without prior.anatomy", {s.prior.neighbours});
  unless(s.solver.algorithm.is(Algorithm::kem), "without kernel EM", {s.prior.kernel_fwhm_mm});
  unless(s.solver.is_fbp() || s.solver.starts_from_fbp(), "without FBP",
         {s.fbp.window, s.fbp.cutoff});
  unless(inputs.data().tof_kernel() != nullptr, "without time of flight",
         {s.tof.fwhm_ps, s.tof.bin_ps, s.tof.window_ps});
  unless(built, "on a stored matrix", {s.matrix.rays, s.matrix.axial_rays});
  unless(built && model != ModelKind::stir, "on this matrix", {s.matrix.fov_radius_mm});
  unless(built && model == ModelKind::tube, "on this matrix",
         {s.matrix.tube_fwhm_mm, s.matrix.tube_radius_mm});
  unless(!s.prior.kind.is(Prior::Kind::quadratic), "on the quadratic prior",
         {s.prior.gamma, s.prior.epsilon});
  unless(inputs.calibration().half_life_s.has_value(), "without a half-life",
         {s.calibration.reference_s});
  unless(inputs.scan().estimates_scatter, "without an estimate of scatter",
         {s.scatter.detectors, s.scatter.voxel_mm, s.scatter.multiple});
  unless(has_pictures(s), "without a picture or a report",
         {s.output.anatomy, s.output.window, s.output.slices_mm});
  unless(s.data.ct.given(), "without a CT", {s.data.ct_kvp});
  unless(s.data.normalisation.given(), "without a normalisation",
         {s.data.normalisation_convention});
}

void warn_of_unused_corrections(const Run& run) {
  const DataSettings& keys = run.settings.data;
  if (!keys.prompts) return;
  const io::Path path = io::Location(*keys.prompts).path;
  if (!io::is_hdf5(path)) return;
  const io::Hdf5File file(path, io::Hdf5File::Mode::read);
  const auto unless = [&](bool named, std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      if (!named && file.has("/" + name))
        run.console.warn("{0} holds /{1}, which is not used unless data.{1} names that file",
                         path.string(), name);
    }
  };
  unless(keys.multiplicative || keys.normalisation, {"multiplicative", "normalisation"});
  unless(keys.additive || keys.randoms || keys.scatter, {"additive"});
  unless(keys.additive || keys.randoms, {"randoms"});
  unless(keys.additive || keys.scatter, {"scatter"});
}

void report_system(const Run& run, const Inputs& inputs, const System& system) {
  Console& console = run.console;
  std::vector<double> held{static_cast<double>(system.entries_held()),
                           static_cast<double>(system.bytes_held())};
  run.world.sum(held);
  const double counts = total_counts(system);
  const double unexplained = total_of(system, &System::Totals::unexplained_counts);
  console.say("holding {}; {:.10g} counts; the image is in {}",
              inputs.data().stream() != nullptr ? "the events in " + format_bytes(held[1])
              : held[0] == 0
                  ? "no entries"
                  : fmt::format("{} entries in {}", format_count(static_cast<Index>(held[0])),
                                format_bytes(held[1])),
              counts, inputs.units());
  if (run.world.max(system.repeats_its_bits() ? 0 : 1) == 1)
    console.say(
        "note: the GPU holds no transpose, so the last bits of the result will vary from run to "
        "run");
  const char* advice =
      inputs.scan().description.empty()
          ? ""
          : "; check the image's place and size, matrix.fov_radius_mm and the scanner";
  if (counts == 0) console.warn("there are no counts, so the image is zero");
  if (counts > 0 && unexplained == counts)
    fail(Status::data, "none of the {:.10g} counts is in a bin that sees the image{}", counts,
         advice);
  if (unexplained > 0) {
    console.warn(
        "{:.10g} counts are in bins that see no voxel and have no additive term; they are left "
        "out{}",
        unexplained, unexplained > 0.02 * counts ? advice : "");
  }
  if (const Index planes = unseen_planes(system);
      planes > 0 && inputs.scan().model == ModelKind::ray) {
    console.warn(
        "no ray passes through {} planes inside the image, so they are 0; use thicker planes, or "
        "matrix.axial_rays",
        planes);
  }
}

}  // namespace recko::pet
