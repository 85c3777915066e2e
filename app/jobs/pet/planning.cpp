#include "app/jobs/pet/planning.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "app/jobs/pet/inputs/event_stream.hpp"
#include "core/base/format.hpp"
#include "core/pet/system/speed.hpp"
#include "core/pet/system/warped_system.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

/// In the order of LayoutKind.
constexpr std::array layout_names{"fused", "tiled",      "sliced", "sliced-no-transpose",
                                  "plain", "matrix-free"};

/// What this rank may use; when only checking, a GPU of any size if the build could use one.
Resources resources_of(const Run& run) {
  Resources resources;
  resources.gpu = plans_for_gpu(run);
  if (gpu_in_use()) resources.gpu_bytes = run.hardware.gpu_bytes();
  if (run.settings.max_gpu_entries)
    resources.gpu_entries = static_cast<double>(*run.settings.max_gpu_entries);
  return resources;
}

void report_solver(const Run& run, int subsets, Index frames, int at_a_time) {
  const SolverSettings& solver = run.settings.solver;
  run.console.say("solver: {}{}, {} frame{}", solver.method(subsets),
                  subsets == 1 ? "" : fmt::format(" with {} subsets", subsets), frames,
                  frames == 1 ? "" : fmt::format("s, {} at a time", at_a_time));
}

/// The process's peak: what it has had so far, or what it has now and will add.
std::string in_all(const Run& run, const OtherBytes& other, double host_bytes, double gpu_bytes) {
  constexpr double for_cuda = 3e8;  // Its libraries, which `recko check` does not start.
  const auto [now, peak] = io::memory_use();
  const double bytes = std::max(peak, now + std::max(host_bytes, other.before)) +
                       (run.checking && plans_for_gpu(run) ? for_cuda : 0);
  return fmt::format(
      "in all {} of host memory{}", format_bytes(bytes),
      gpu_bytes > 0 ? fmt::format(" and {} of GPU memory", format_bytes(gpu_bytes)) : "");
}

void report_plan(const Run& run, const Plan& plan) {
  Console& console = run.console;
  const LayoutShape& shape = plan.shape();
  report_solver(run, plan.subsets(), plan.frames(), plan.space().frames());
  console.say("mirrors: {}{}", describe_mirrors(plan.orbits().mirrors()),
              shape.mirrors > 1 ? fmt::format("; 1/{} of the matrix is kept", shape.mirrors) : "");
  for (const std::string& note : plan.notes()) console.say("note: {}", note);
  console.say(
      "memory plan: about {:.3g} entries in {} rows with counts, of {:.3g} in all; {}",
      plan.kept_entries(), format_count(plan.kept_rows()), plan.all_entries(),
      plan.matrix_free()
          ? "matrix-free"
          : fmt::format(
                "{} values, {}", shape.coding.values == ValueWidth::exact ? "exact" : "16-bit",
                shape.coding.block == 8
                    ? fmt::format("{:.1f} in a block", plan.rates().entries / plan.rates().blocks)
                    : "one by one"));
}

void report_placement(const Run& run, const Placement& placement, double share,
                      const OtherBytes& other) {
  std::string line = fmt::format("  rank {}: {:.1f}% of the rows", run.world.rank(), 100 * share);
  for (const Placement::Part& part : placement.parts) {
    line += fmt::format(
        "; {}{} layout, {} on the {}",
        placement.parts.size() > 1 ? fmt::format("{:.1f}% in the ", 100 * part.fraction) : "",
        layout_names[static_cast<int>(part.kind)], format_bytes(part.bytes),
        part.place == Place::device && placement.gpu_bytes > 0 ? "GPU" : "host");
  }
  line += "; " + in_all(run, other, placement.host_bytes, placement.gpu_bytes);
  for (const std::string& any : run.world.gather(line)) run.console.say("{}", any);
}

double share_of(const Run& run, const std::vector<double>& weights) {
  return weights.empty()
             ? 1.0 / run.world.size()
             : weights[run.world.rank()] / std::accumulate(weights.begin(), weights.end(), 0.0);
}

/// Why the rows should not be stored, or nothing. Tracing rays on a GPU beats sharing with the
/// host.
std::string reason_not_to_store(const Run& run, const Plan& plan, const Placement& placement,
                                const Resources& resources, Index passes) {
  const bool spills = resources.gpu && plan.rays_in_row() > 0 &&
                      placement.parts.back().place == Place::host &&
                      std::isinf(resources.gpu_entries);
  const bool lacks =
      !run.hardware.lack_of_memory(placement.host_bytes, placement.gpu_bytes).empty();
  if (run.world.max(spills ? 1 : 0) == 0 && !lacks) {
    const double storing = plan.seconds_to_store(host_threads());
    const double tracing =
        static_cast<double>(passes) * plan.seconds_to_trace(resources.gpu, host_threads());
    // Below a few seconds, the estimates say little.
    const bool is_quicker =
        plan.rays_in_row() > 0 && storing > std::max(3.0 * run.world.size(), tracing) &&
        std::isinf(resources.gpu_entries) && plan.options().values == ValueWidth::exact;
    if (run.world.max(is_quicker ? 0 : 1) == 1) return "";
    return fmt::format(
        "storing the matrix would take longer than it saves in {} pass{}, so its rows are computed "
        "each time that they are used",
        passes, passes == 1 ? "" : "es");
  }
  return fmt::format(
      "storing the matrix would take {} in all, which does not fit{}, so its rows are computed "
      "each time that they are used",
      format_bytes(plan.bytes_for_rows(plan.host_layout(), Place::host, 1)),
      lacks ? "" : " the GPU");
}

}  // namespace

bool plans_for_gpu(const Run& run) {
  return run.checking ? built_for_gpu() && !run.settings.max_gpus.is(0) : gpu_in_use();
}

SystemOptions system_options(const Run& run) {
  const SolverSettings& solver = run.settings.solver;
  const MatrixSettings& matrix = run.settings.matrix;
  SystemOptions options{.layout = io::named<LayoutKind>(layout_names, *matrix.layout),
                        .subset_rule = *solver.subset_rule,
                        .ranks = run.world.size()};
  if (options.subset_rule != SubsetRule::automatic && run.settings.data.events)
    solver.subset_rule.refuse("does not apply to events");
  if (options.subset_rule == SubsetRule::automatic && solver.is_penalised())
    options.subset_rule = SubsetRule::mirrored_if_known;
  if (options.layout == LayoutKind::matrix_free && matrix.file)
    matrix.layout.refuse(R"(can be "matrix-free" only with matrix.model)");
  if (matrix.values.is(MatrixSettings::Values::short16)) {
    if (options.layout == LayoutKind::plain || options.layout == LayoutKind::matrix_free)
      matrix.values.refuse(fmt::format(R"(must be "exact" with the {} layout)", *matrix.layout));
    options.values = ValueWidth::short16;
  } else if (solver.is_fbp() && !options.layout && !matrix.file) {
    // FBP uses the matrix only twice, for the sensitivity and the likelihood.
    options.layout = LayoutKind::matrix_free;
  }
  return options;
}

std::vector<double> weights_from(const Run& run) {
  const Setting<Numbers>& weights = run.settings.rank_weights;
  if (!weights) return {};
  if (std::accumulate(weights->begin(), weights->end(), 0.0) == 0)
    weights.refuse("needs a value above 0");
  if (run.checking && run.world.size() == 1) return {};
  if (std::ssize(*weights) != run.world.size())
    weights.refuse(
        fmt::format("has {} values, but there are {} ranks", weights->size(), run.world.size()));
  return *weights;
}

Planning plan_system(const Run& run, const Inputs& inputs, Index frames, SystemOptions options,
                     std::vector<double> weights, const OtherBytes& other) {
  const Projection projection = inputs.data().projection();
  const Resources resources = resources_of(run);
  auto plan = std::make_unique<Plan>(projection, inputs.data().measurement, frames, options);
  const auto place = [&] {
    Placement placement = place_rows(*plan, share_of(run, weights), resources);
    placement.host_bytes += other.beside;
    return placement;
  };
  const bool may_choose = !options.layout && !inputs.scan().description.empty();
  const std::string reason = may_choose ? reason_not_to_store(run, *plan, place(), resources,
                                                              inputs.data().schedule.iterations)
                                        : "";
  if (!reason.empty()) {
    options.layout = LayoutKind::matrix_free;
    plan.reset();
    plan = std::make_unique<Plan>(projection, inputs.data().measurement, frames, options);
  }
  report_plan(run, *plan);
  if (!reason.empty()) run.console.say("  {}", reason);
  if (weights.empty()) {
    const bool measured = run.world.size() > 1 && !run.checking;
    weights = measured ? measure_weights(run.world, projection, *plan, place())
                       : std::vector<double>(run.world.size(), 1);
  }
  if (weights.size() > 1) run.console.say("  weights of the ranks: [{}]", fmt::join(weights, ", "));
  Placement placement = place();
  report_placement(run, placement, share_of(run, weights), other);
  run.hardware.require_memory(placement.host_bytes, placement.gpu_bytes,
                              "use more nodes, matrix.values = \"16bit\", or a coarser image");
  return {std::move(plan), std::move(placement), std::move(weights)};
}

Planning plan_stream(const Run& run, const Inputs& inputs, Index frames,
                     const SystemOptions& options, const OtherBytes& other) {
  const EventStream& stream = *inputs.data().stream();
  const Resources resources = resources_of(run);
  const double image = 4 * static_cast<double>(inputs.grid().voxels());
  // The images, the sensitivity, the back projection, and the tracer's image and sums.
  const double solver = image * (static_cast<double>(frames) + 3 + options.solver_images +
                                 (resources.gpu ? 4 : host_threads()));
  const double to_sort = stream.bytes_to_sort(resources.gpu ? Place::device : Place::host);
  const auto events = static_cast<double>(stream.own_events());
  double on_gpu = resources.gpu ? events : 0;
  if (run.settings.max_gpu_events)
    on_gpu = std::min(on_gpu, static_cast<double>(*run.settings.max_gpu_events));
  if (gpu_in_use())
    on_gpu = std::clamp((0.95 * resources.gpu_bytes - solver - to_sort) / stream.bytes_for_event(),
                        0.0, on_gpu);
  const double gpu_bytes =
      resources.gpu ? on_gpu * stream.bytes_for_event() + std::max(solver, to_sort) : 0;
  const double fixed = 2 * image + stream.bytes_to_load() +
                       (resources.gpu ? other.beside : std::max(to_sort, solver + other.beside));
  double on_host =
      std::min(events - on_gpu,
               static_cast<double>(run.settings.max_host_events.value_or(stream.own_events())));
  // Ranks that share a node share its memory, so they give way together.
  for (int round = 0;
       round < 40 &&
       !run.hardware.lack_of_memory(fixed + on_host * stream.bytes_for_event(), 0).empty();
       ++round)
    on_host *= 0.8;
  const double host_bytes = fixed + on_host * stream.bytes_for_event();
  const double in_file = std::round(events - on_gpu - on_host);
  report_solver(run, options.subsets, frames, 1);
  run.console.say("memory plan: streamed events of {} bytes each, and no matrix",
                  stream.bytes_for_event());
  const std::string line = fmt::format(
      "  rank {}: {} events{}{}; {}", run.world.rank(), format_count(stream.own_events()),
      resources.gpu
          ? fmt::format(", {:.1f}% of them on the GPU", 100 * on_gpu / std::max(1.0, events))
          : "",
      in_file > 0 ? fmt::format(", {:.1f}% of them in a file in {} (TMPDIR)",
                                100 * in_file / events, io::scratch_folder())
                  : "",
      in_all(run, other, host_bytes, gpu_bytes));
  for (const std::string& any : run.world.gather(line)) run.console.say("{}", any);
  run.hardware.require_memory(host_bytes, gpu_bytes, "use more nodes, or a coarser image");
  return {nullptr,
          {},
          std::vector<double>(run.world.size(), 1),
          {resources.gpu ? on_gpu : events, in_file > 0 ? on_gpu + on_host : events}};
}

void plan_motion(const Motion& motion, Index frames, SystemOptions& options) {
  options.stacks_frames = false;
  options.solver_images += static_cast<double>(2 * frames - 2);
  if (motion.warps_images())
    options.solver_images += WarpedSystem::images_needed(motion, frames, options.subsets);
}

}  // namespace recko::pet
