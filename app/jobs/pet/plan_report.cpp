#include "app/jobs/pet/plan_report.hpp"

#include <algorithm>

#include "core/base/format.hpp"

namespace recko::pet {
namespace {

using Named = std::pair<std::string_view, LayoutKind>;
constexpr std::array<Named, 5> layouts{
    {{"fused", LayoutKind::fused},
     {"tiled", LayoutKind::tiled},
     {"sliced", LayoutKind::sliced},
     {"sliced-no-transpose", LayoutKind::sliced_without_transpose},
     {"plain", LayoutKind::plain}}};

}  // namespace

SystemOptions system_options(io::Deck& deck) {
  SystemOptions options;
  if (deck.get<std::string>("solver.algorithm") == "mlem" &&
      deck.get<Index>("solver.subsets") > 1) {
    deck.choose_between("solver.algorithm", "solver.subsets");
  }
  options.subsets = static_cast<int>(deck.get<Index>("solver.subsets"));
  const auto rule = deck.get<std::string>("solver.subset_rule");
  if (rule == "views") options.subset_rule = SubsetRule::views;
  if (rule == "rows") options.subset_rule = SubsetRule::rows;
  if (rule == "mirrored") options.subset_rule = SubsetRule::mirrored;
  const auto* layout =
      std::ranges::find(layouts, deck.get<std::string>("matrix.layout"), &Named::first);
  if (layout != layouts.end()) options.layout = layout->second;
  if (deck.get<std::string>("matrix.values") == "16bit") {
    if (options.layout == LayoutKind::plain)
      deck.refuse("matrix.values", "must be \"exact\" with the plain layout");
    options.values = ValueWidth::short16;
  }
  return options;
}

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
  console.say("solver: {}, {} frame{}",
              shape.subsets == 1 ? "MLEM" : fmt::format("OSEM with {} subsets", shape.subsets),
              plan.frames(),
              plan.frames() == 1 ? "" : fmt::format("s, {} in each pass", plan.space().frames()));
  console.say("mirrors: {}{}", describe_mirrors(plan.orbits().mirrors()),
              shape.mirrors > 1 ? fmt::format("; 1/{} of the matrix is kept", shape.mirrors) : "");
  for (const std::string& note : plan.notes()) console.say("note: {}", note);
  console.say(
      "memory plan: about {:.3g} entries in {} rows with counts, of {:.3g} in all; {} values, {}",
      plan.kept_entries(), format_count(plan.kept_rows()), plan.all_entries(),
      shape.coding.values == ValueWidth::exact ? "exact" : "16-bit",
      shape.coding.block == 8
          ? fmt::format("{:.1f} in a block", plan.rates().entries / plan.rates().blocks)
          : "one by one");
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

}  // namespace recko::pet
