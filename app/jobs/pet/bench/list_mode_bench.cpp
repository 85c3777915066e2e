#include <fmt/format.h>

#include <numeric>

#include "app/jobs/pet/bench/clinical_scan.hpp"
#include "app/jobs/pet/bench/parallelproj.hpp"
#include "app/jobs/pet/bench/pet_bench.hpp"
#include "app/jobs/pet/bench/trial.hpp"
#include "core/base/format.hpp"
#include "core/device/random.hpp"
#include "core/pet/solvers/estimate.hpp"
#include "core/pet/solvers/osem.hpp"
#include "core/pet/system/event_system.hpp"

namespace recko::bench {
namespace {

constexpr int clinical_subsets = 5;

/// Joseph's interpolation is not the exact chords of the reference.
constexpr double peer_tolerance = 0.05;

/// Times a forward and a back product, for the best of its settings. The error is that of some
/// forward sums from `reference(line)`, or of the back product as their adjoint.
Result run_peer(Parallelproj& peer, Index lines, const std::function<double(Index)>& reference) {
  Array<float> sums(memory_of(best_place()), "bench::sums", lines);
  // It would skip weights of 0.
  const Array<float> weights(sums.memory(), "bench::weights", std::vector(lines, 1.0F));
  Result result{.name = "", .ms = 1e30, .tolerance = peer_tolerance};
  for (const int block : gpu_in_use() ? std::vector{64, 32, 128, 256} : std::vector{64}) {
    peer.block = block;
    sums.zero();
    fence(best_place());
    const Stopwatch watch;
    peer.forward(sums.span());
    peer.back(weights.span());
    result.ms = std::min(result.ms, 1e3 * watch.seconds());
  }
  const std::vector<float> all = sums.to_vector();
  std::vector<float> some;
  std::vector<double> expected;
  for (Index i = 0; i < lines; i += lines / 2003 + 1) {
    some.push_back(all[i]);
    expected.push_back(reference(i));
  }
  const double adjoint = peer.product_with_image() / std::accumulate(all.begin(), all.end(), 0.0);
  result.error = std::max(distance(some, expected), std::abs(adjoint - 1));
  return result;
}

/// It gets the events as recko has sorted them.
void run_peer_pass(const ClinicalScan& scan, const pet::EventStore& store, Table& table) {
  if (!table.wants("parallelproj") || !Parallelproj::available(best_place())) return;
  std::array<Result, 2> totals{};
  std::array peers{Parallelproj(best_place(), scan.grid, scan.image, false),
                   Parallelproj(best_place(), scan.grid, scan.image, true)};
  for (Index group = 0; group < store.groups(); ++group) {
    store.for_each_block(group, false, [&](const pet::EventSpan& block) {
      std::vector<pet::PackedEvent> events(block.events.size());
      copy_bytes(Memory::host, events.data(), memory_of(store.place()), block.events.data(),
                 block.events.size_bytes());
      std::vector<pet::Line> lines;
      std::vector<short> places;
      for (const pet::PackedEvent& event : events) {
        lines.push_back({scan.lines.end(event.first), scan.lines.end(event.second)});
        places.push_back(static_cast<short>(event.tof_mm));
      }
      for (int k = 0; k < 2; ++k) {
        peers[k].set_lines(lines);
        peers[k].set_times(places, ClinicalScan::fwhm_mm);
        const Result own =
            run_peer(peers[k], std::ssize(lines), [&](Index i) { return scan.forward(events[i]); });
        totals[k].ms += own.ms;
        totals[k].error = std::max(totals[k].error, own.error);
      }
    });
  }
  const Result best = std::ranges::min(totals, {}, &Result::ms);
  table.add({"parallelproj", best.ms, 0, 0, best.error, peer_tolerance});
}

std::unique_ptr<pet::EventStore> store_of(const ClinicalScan& scan, Index groups, Index events) {
  pet::PairModel model = scan.model();
  model.map = nullptr;  // Without terms it does not enter a pass.
  auto store = std::make_unique<pet::EventStore>(
      model, &scan.kernel, pet::EventStore::Options{best_place(), std::vector(groups, events)});
  for (Index group = 0; group < groups; ++group) store->add(group, scan.events(events, group), {});
  return store;
}

/// Of the back product of one over the forward product, for fewer events.
double pass_error(const ClinicalScan& scan) {
  constexpr Index count = 50000;
  std::vector<double> expected(scan.grid.voxels());
  for (const pet::PackedEvent& event : scan.events(count, 0)) {
    if (const double sum = scan.forward(event); sum > 0) scan.add_back(event, 1 / sum, expected);
  }
  const auto store = store_of(scan, 1, count);
  const auto tracer = pet::make_event_tracer(best_place(), store->rays());
  const Array<float> image(memory_of(best_place()), "bench::image", scan.image);
  tracer->load(image.span(), count);
  store->for_each_block(
      0, false, [&](const pet::EventSpan& block) { tracer->round_trip(block.events, {}, true); });
  tracer->take_back(1, image.span());
  return distance(image.to_vector(), expected);
}

/// A whole iteration, with its updates and its likelihood.
void run_pass(const ClinicalScan& scan, Index events, Table& table) {
  if (!table.wants_any({"parallelproj", "recko"})) return;
  const auto store = store_of(scan, clinical_subsets, events / clinical_subsets);
  run_peer_pass(scan, *store, table);
  if (!table.wants("recko")) return;
  const Communicator alone;
  const pet::EventTotals totals{
      clinical_subsets,
      std::vector(clinical_subsets, static_cast<double>(events) / clinical_subsets),
      {1},
      {0},
      {0}};
  pet::EventSystem system(alone, *store, store->rays(), totals, scan.image);
  pet::Objective objective(alone, system, {});
  pet::Estimate estimate(objective, {});
  estimate.set_image(0, scan.image);
  pet::Osem osem(objective);
  PhaseTimes times;
  table.add({"recko", median_ms([&] { estimate.iterate(osem, times); }), 0,
             static_cast<double>(system.bytes_held()), pass_error(scan), 3e-4, "parallelproj"});
}

/// It gets all the pairs of every so many lines between columns, and its time is scaled up to all.
/// That leaves out making the lines, the solid angles and the exponentials.
void run_peer_sensitivity(const ClinicalScan& scan, Index every, Table& table) {
  if (!table.wants("parallelproj-sensitivity") || !Parallelproj::available(best_place())) return;
  constexpr Index around = ClinicalScan::around;
  std::vector<pet::Line> lines;
  Index all = 0;
  for (Index pair = 0; pair < around * around; ++pair) {
    const auto [a, b] = std::div(pair, around);
    if (a >= b || !scan.lines.in_coincidence(a, b) || all++ % every != 0) continue;
    for (Index both = 0; both < scan.rings * scan.rings; ++both) {
      const auto [apart, ring] = std::div(both, scan.rings);
      lines.push_back({scan.lines.end(a + ring * around),
                       scan.lines.end(b + (ring + apart) % scan.rings * around)});
    }
  }
  Result best{.name = "", .ms = 1e30};
  for (const bool z_fastest : {false, true}) {
    Parallelproj peer(best_place(), scan.grid, scan.map.values, z_fastest);
    peer.set_lines(lines);
    const Result own = run_peer(peer, std::ssize(lines),
                                [&](Index i) { return scan.attenuation_integral(lines[i]); });
    if (own.ms < best.ms) best = own;
  }
  const double scale =
      static_cast<double>(all * scan.rings * scan.rings) / static_cast<double>(lines.size());
  table.add({"parallelproj-sensitivity",
             scale * best.ms,
             0,
             0,
             best.error,
             peer_tolerance,
             "",
             {{"scaled_up_by", scale}}});
}

/// With its set-up. The error is the largest in some voxels of the body, among them its ends.
void run_sensitivity(const ClinicalScan& scan, Table& table) {
  if (!table.wants("recko-sensitivity")) return;
  const Stopwatch watch;
  const Communicator alone;
  const std::vector<float> image = pet::PairSensitivity(alone, scan.model()).finish();
  const double ms = 1e3 * watch.seconds();
  std::vector<double> errors(32);
  for_each_range("bench::reference", std::ssize(errors), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Random random(9, i);
      const auto any = [&](Index first, Index count) {
        return first + static_cast<Index>(random.below(count));
      };
      const Shape at{any(120, 200), any(150, 140), i < 4 ? i : any(0, scan.grid.shape[2])};
      errors[i] = std::abs(image[scan.grid.voxel(at[0], at[1], at[2])] / scan.sensitivity(at) - 1);
    }
  });
  table.add(
      {"recko-sensitivity", ms, 0, 0, std::ranges::max(errors), 2e-3, "parallelproj-sensitivity"});
}

}  // namespace

void run_list_mode_bench(const Setting& setting, Table& table) {
  if (!Parallelproj::available(best_place()))
    fmt::print("parallelproj is not here; docs/reference/performance.md says how it is found\n");
  const ClinicalScan scan(setting.full ? 80 : 20);
  const Index events = setting.full ? 100000000 : 1000000;
  table.print_heading(fmt::format("{} rings, {} events in {} subsets; {}", scan.rings,
                                  format_count(events), clinical_subsets, format_grid(scan.grid)));
  run_pass(scan, events, table);
  run_peer_sensitivity(scan, gpu_in_use() ? 47 : setting.full ? 1009 : 211, table);
  run_sensitivity(scan, table);
}

}  // namespace recko::bench
