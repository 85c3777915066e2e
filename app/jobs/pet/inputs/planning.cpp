#include "app/jobs/pet/inputs/planning.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/base/format.hpp"
#include "core/pet/system/speed.hpp"

namespace recko::pet {
namespace {

using Named = std::pair<std::string_view, LayoutKind>;
constexpr std::array<Named, 6> layouts{
    {{"fused", LayoutKind::fused},
     {"tiled", LayoutKind::tiled},
     {"sliced", LayoutKind::sliced},
     {"sliced-no-transpose", LayoutKind::sliced_without_transpose},
     {"plain", LayoutKind::plain},
     {"matrix-free", LayoutKind::matrix_free}}};

/// What this rank may use; when only checking, a GPU of any size if the build could use one.
Resources resources_of(const Context& context) {
  const io::Deck& deck = context.deck;
  Resources resources;
  resources.gpu = context.checking
                      ? built_for_gpu() && deck.find<Index>("devices.max_devices_to_use") != 0
                      : gpu_in_use();
  if (gpu_in_use()) resources.gpu_bytes = context.hardware.gpu_bytes();
  if (const auto limit = deck.find<Index>("devices.max_nnz_per_device"))
    resources.gpu_entries = static_cast<double>(*limit);
  return resources;
}

void report_plan(const Context& context, const Plan& plan) {
  Console& console = context.console;
  const LayoutShape& shape = plan.shape();
  const auto algorithm = context.deck.get<std::string>("solver.algorithm");
  console.say("solver: {}{}, {} frame{}",
              algorithm == "fbp"    ? "FBP"
              : algorithm == "svrg" ? "SVRG"
              : plan.subsets() == 1 ? "MLEM"
                                    : "OSEM",
              plan.subsets() == 1 ? "" : fmt::format(" with {} subsets", plan.subsets()),
              plan.frames(),
              plan.frames() == 1 ? "" : fmt::format("s, {} at a time", plan.space().frames()));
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

void report_placement(const Context& context, const Plan& plan, const Placement& placement,
                      double share) {
  std::string line =
      fmt::format("  rank {}: {:.1f}% of the rows", context.world.rank(), 100 * share);
  for (const Placement::Part& part : placement.parts) {
    line += fmt::format(
        "; {}{} layout, {} on the {}",
        placement.parts.size() > 1 ? fmt::format("{:.1f}% in the ", 100 * part.fraction) : "",
        std::ranges::find(layouts, part.kind, &Named::second)->first, format_bytes(part.bytes),
        part.place == Place::device && placement.gpu_bytes > 0 ? "GPU" : "host");
  }
  line += fmt::format("; in all {} of host memory", format_bytes(placement.host_bytes));
  if (placement.gpu_bytes > 0)
    line += fmt::format(" and {} of GPU memory", format_bytes(placement.gpu_bytes));
  if (!plan.options().layout &&
      placement.parts.front().kind == LayoutKind::sliced_without_transpose) {
    line +=
        "\n  note: the GPU has no room for the transpose, so the last bits of the result will vary "
        "from run to run";
  }
  for (const std::string& any : context.world.gather(line)) context.console.say("{}", any);
}

double share_of(const Context& context, const std::vector<double>& weights) {
  return weights.empty()
             ? 1.0 / context.world.size()
             : weights[context.world.rank()] / std::accumulate(weights.begin(), weights.end(), 0.0);
}

/// Why the rows should not be stored, or nothing. Tracing rays on a GPU beats sharing with the
/// host.
std::string reason_not_to_store(const Context& context, const Plan& plan,
                                const Placement& placement, const Resources& resources) {
  const bool spills = resources.gpu && plan.rays_in_row() > 0 &&
                      placement.parts.back().place == Place::host &&
                      std::isinf(resources.gpu_entries);
  const bool lacks =
      !context.hardware.lack_of_memory(placement.host_bytes, placement.gpu_bytes).empty();
  if (context.world.max(spills ? 1 : 0) == 0 && !lacks) return "";
  return fmt::format(
      "storing the matrix would take {} in all, which does not fit{}, so its rows are computed "
      "each time that they are used",
      format_bytes(plan.bytes_for_rows(plan.host_layout(), Place::host, 1)),
      lacks ? "" : " the GPU");
}

}  // namespace

SystemOptions system_options(io::Deck& deck) {
  SystemOptions options;
  const auto is = [&](const char* algorithm) {
    return deck.get<std::string>("solver.algorithm") == algorithm;
  };
  if ((is("mlem") || is("fbp")) && deck.find<Index>("solver.subsets") > 1)
    deck.choose_between("solver.algorithm", "solver.subsets");
  options.subsets = static_cast<int>(deck.get_or<Index>("solver.subsets", is("svrg") ? 25 : 1));
  const auto rule = deck.get<std::string>("solver.subset_rule");
  if (rule != "auto" && deck.given("data.events"))
    deck.refuse("solver.subset_rule", "does not apply to events");
  if (is("svrg")) options.subset_rule = SubsetRule::mirrored_if_known;
  if (rule == "views") options.subset_rule = SubsetRule::views;
  if (rule == "rows") options.subset_rule = SubsetRule::rows;
  if (rule == "mirrored") options.subset_rule = SubsetRule::mirrored;
  const auto* layout =
      std::ranges::find(layouts, deck.get<std::string>("matrix.layout"), &Named::first);
  if (layout != layouts.end()) options.layout = layout->second;
  if (options.layout == LayoutKind::matrix_free && deck.given("matrix.file"))
    deck.refuse("matrix.layout", R"(can be "matrix-free" only with matrix.model)");
  // FBP uses the matrix only twice, for the sensitivity and the likelihood.
  if (is("fbp") && !options.layout && !deck.given("matrix.file") &&
      deck.get<std::string>("matrix.values") == "exact")
    options.layout = LayoutKind::matrix_free;
  if (deck.get<std::string>("matrix.values") == "16bit") {
    if (options.layout == LayoutKind::plain || options.layout == LayoutKind::matrix_free)
      deck.refuse("matrix.values",
                  fmt::format(R"(must be "exact" with the {} layout)", layout->first));
    options.values = ValueWidth::short16;
  }
  return options;
}

std::vector<double> weights_from(const Context& context) {
  const io::Deck& deck = context.deck;
  if (!deck.given("parallel.weights")) return {};
  auto weights = deck.get<std::vector<double>>("parallel.weights");
  if (std::accumulate(weights.begin(), weights.end(), 0.0) == 0)
    deck.refuse("parallel.weights", "needs a value above 0");
  if (context.checking && context.world.size() == 1) return {};
  if (std::ssize(weights) != context.world.size())
    deck.refuse("parallel.weights", fmt::format("has {} values, but there are {} ranks",
                                                weights.size(), context.world.size()));
  return weights;
}

Planning plan_system(const Context& context, const Inputs& inputs, Index frames,
                     SystemOptions options, std::vector<double> weights, double other_bytes) {
  const Projection projection = inputs.data().projection();
  const Resources resources = resources_of(context);
  auto plan = std::make_unique<Plan>(projection, inputs.data().measurement, frames, options);
  const auto place = [&] {
    Placement placement = place_rows(*plan, share_of(context, weights), resources);
    placement.host_bytes += other_bytes;
    return placement;
  };
  const bool may_choose = !options.layout && !inputs.scan().description.empty();
  const std::string reason =
      may_choose ? reason_not_to_store(context, *plan, place(), resources) : "";
  if (!reason.empty()) {
    options.layout = LayoutKind::matrix_free;
    plan.reset();
    plan = std::make_unique<Plan>(projection, inputs.data().measurement, frames, options);
  }
  report_plan(context, *plan);
  if (!reason.empty()) context.console.say("  {}", reason);
  if (weights.empty()) {
    const bool measured = context.world.size() > 1 && !context.checking;
    weights = measured ? measure_weights(context.world, projection, *plan, place())
                       : std::vector<double>(context.world.size(), 1);
  }
  if (weights.size() > 1)
    context.console.say("  weights of the ranks: [{}]", fmt::join(weights, ", "));
  Placement placement = place();
  report_placement(context, *plan, placement, share_of(context, weights));
  context.hardware.require_memory(placement.host_bytes, placement.gpu_bytes,
                                  "use more nodes, matrix.values = \"16bit\", or a coarser image");
  return {std::move(plan), std::move(placement), std::move(weights)};
}

}  // namespace recko::pet
