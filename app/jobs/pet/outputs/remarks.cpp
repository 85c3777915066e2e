#include "app/jobs/pet/outputs/remarks.hpp"

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/models/ray_matrix.hpp"

namespace recko::pet {
namespace {

double total_of(const System& system, double System::Totals::* field) {
  double sum = 0;
  for (Index frame = 0; frame < system.plan().frames(); ++frame) sum += system.totals(frame).*field;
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

void warn_of_idle_keys(const Context& context, const Inputs& inputs) {
  const io::Deck& deck = context.deck;
  const auto unless = [&](bool used, const char* condition,
                          std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (!used && deck.changed(key)) context.console.warn("{} has no effect {}", key, condition);
    }
  };
  const bool fbp = deck.get<std::string>("solver.algorithm") == "fbp";
  const bool built = !inputs.scan().description.empty();
  const std::string& model = inputs.scan().matrix.model;
  const auto* rays = dynamic_cast<const RayMatrix*>(&inputs.data().projection().matrix);
  unless(!fbp, "on FBP", {"image.resolution_fwhm_mm", "solver.initial"});
  unless(fbp || deck.find<std::string>("solver.initial") == "fbp", "without FBP",
         {"fbp.window", "fbp.cutoff"});
  unless(rays != nullptr && rays->tof() != nullptr, "without time of flight",
         {"tof.fwhm_ps", "tof.bin_ps", "tof.window_ps"});
  unless(built, "on a stored matrix", {"matrix.rays", "matrix.axial_rays"});
  unless(built && model != "stir", "on this matrix", {"matrix.fov_radius_mm"});
  unless(built && model == "tube", "on this matrix",
         {"matrix.tube_fwhm_mm", "matrix.tube_radius_mm"});
  unless(deck.find<std::string>("prior.kind") != "quadratic", "on the quadratic prior",
         {"prior.gamma", "prior.epsilon"});
  unless(deck.find<double>("calibration.half_life_s").has_value(), "without a half-life",
         {"calibration.reference_s"});
  unless(deck.given("data.normalisation"), "without a normalisation",
         {"data.normalisation_convention"});
}

void report_system(const Context& context, const Inputs& inputs, const System& system) {
  Console& console = context.console;
  std::vector<double> held{static_cast<double>(system.entries_held()), 0};
  for (const System::Part& part : system.parts())
    held[1] += static_cast<double>(part.projector->bytes_held());
  context.world.sum(held);
  const double counts = total_counts(system);
  const double unexplained = total_of(system, &System::Totals::unexplained_counts);
  console.say("holding {}; {:.10g} counts; the image is in {}",
              system.plan().matrix_free()
                  ? "no entries"
                  : fmt::format("{} entries in {}", format_count(static_cast<Index>(held[0])),
                                format_bytes(held[1])),
              counts, inputs.units());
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
      planes > 0 && inputs.scan().matrix.model == "ray") {
    console.warn(
        "no ray passes through {} planes inside the image, so they are 0; use thicker planes, or "
        "matrix.axial_rays",
        planes);
  }
}

}  // namespace recko::pet
