#include <fmt/format.h>

#include <cmath>

#include "app/jobs/pet/bench/madpet_scan.hpp"
#include "app/jobs/pet/bench/pet_bench.hpp"
#include "app/jobs/pet/bench/trial.hpp"
#include "core/base/format.hpp"

namespace recko::bench {
namespace {

/// An iteration on the ranks at hand, in ms.
struct Measured {
  int ranks;
  double projecting;
  double updating;
  Index cells;
};

/// The image is summed by halving and doubling (Rabenseifner, ICCS 2004), in portions. On a GPU all
/// but the last can travel during the back projection, which is half of the projecting.
Result estimate_for(int ranks, const Measured& here, const Network& network) {
  const double projecting = here.projecting * here.ranks / ranks;
  const int portions = pet::ImageSum::portions_for(ranks, here.cells);
  const double bytes = 8.0 * static_cast<double>(here.cells) * (ranks - 1) / ranks;
  const double messages = 1e-6 * bytes / network.gb_per_second +
                          2e-3 * portions * std::log2(ranks) * network.latency_us;
  const double hidden =
      gpu_in_use() ? std::min(messages, projecting / 2) * (portions - 1) / portions : 0;
  const double ms = projecting + messages - hidden + here.updating;
  return {.name = fmt::format("estimate-{}", ranks),
          .ms = ms,
          .versus = "iteration",
          .figures = {{"messages_ms", messages},
                      {"efficiency", (here.projecting * here.ranks + here.updating) / ranks / ms}}};
}

}  // namespace

void run_scaling_bench(const Setting& setting, Table& table) {
  const Communicator& world = setting.world;
  const MadpetScan scan(setting.full);
  const std::vector<float> reference = Trial(scan.projection(true), scan.data, {}).images();
  Trial trial(scan.projection(false), scan.data, {.layout = {}, .ranks = world.size()}, false,
              world);
  table.print_heading(fmt::format("{}: an image of {} on {} rank{}", scan.name,
                                  format_bytes(4.0 * static_cast<double>(trial.cells())),
                                  world.size(), world.size() == 1 ? "" : "s"));
  const auto add = [&](const Result& result) {
    if (table.wants(result.name)) table.add(result);
  };
  add(trial.run("iteration", "", reference));

  PhaseTimes phases = trial.phases_of_iteration();
  const auto slowest = [&](double seconds) {
    return 1e3 * std::ranges::max(world.gather(seconds));
  };
  const Measured here{world.size(), slowest(phases[Phase::forward] + phases[Phase::back]),
                      slowest(phases[Phase::update]), trial.cells()};
  add({"projecting", here.projecting});
  add({"updating", here.updating});
  const Array<float> image(memory_of(best_place()), "pet::bench::image", here.cells);
  zero_bytes(image.memory(), image.data(), image.bytes());
  pet::ImageSum sum(world, best_place(), here.cells, false);
  add({"messages", median_ms(world, [&] {
         sum.note_ready(image.span(), here.cells);
         sum.finish(image.span());
         fence(best_place());
       })});

  table.print_heading(fmt::format("Estimates for more such ranks, at {:g} GB/s and {:g} us",
                                  setting.network.gb_per_second, setting.network.latency_us));
  for (int ranks = 2; ranks <= 64; ranks *= 2) add(estimate_for(ranks, here, setting.network));
}

}  // namespace recko::bench
