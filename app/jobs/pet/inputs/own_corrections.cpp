#include "app/jobs/pet/inputs/own_corrections.hpp"

#include "core/pet/corrections/mmr.hpp"
#include "core/pet/corrections/module_pair_table.hpp"
#include "io/pet/siemens/components.hpp"

namespace recko::pet {
namespace {

/// Whether the crystals are numbered as an mMR's are.
bool is_mmr(const Scan& scan) {
  const auto* sinogram = std::get_if<Sinogram>(&scan.matrix.geometry);
  if (sinogram != nullptr && (!SinogramPairs::possible(*sinogram) || !sinogram->has_lengths()))
    return false;
  const auto is_alike = [](const Crystal& a, const Crystal& b) {
    return a.ring == b.ring && a.number == b.number;
  };
  return std::ranges::equal(scan.real_crystals().crystals, mmr().crystals, is_alike);
}

MmrComponents apply_components(const Run& run, Scan& scan) {
  const DataSettings& keys = run.settings.data;
  refuse_any({keys.normalisation_convention}, "does not apply to Siemens' components");
  if (!is_mmr(scan))
    keys.normalisation.refuse(
        "is an mMR's, and serves only its crystals, or a sinogram of them without arc correction");
  MmrComponents parts = io::read_mmr_components(*keys.normalisation);
  // The file gives the gaps between blocks an efficiency too.
  for (Index i = 0; i < std::ssize(parts.crystals); ++i) parts.crystals[i] *= is_mmr_gap(i) ? 0 : 1;
  multiply_by(parts.crystals, scan.efficiencies);
  scan.own_factors =
      std::make_shared<MmrFactors>(parts, std::get_if<Sinogram>(&scan.matrix.geometry));
  scan.own_mark.add(parts.geometric).add(parts.interference).add(parts.axial);
  if (scan.model && scan.model != ModelKind::detector && *run.settings.calibration.from_file)
    scan.fitted_calibration = parts.calibration;
  return parts;
}

void apply_module_pairs(const Run& run, const Events& events, Scan& scan) {
  const ModulePairs& pairs = *events.module_pairs;
  if (pairs.first_crystal.back() != scan.real_crystals().size())
    fail(Status::data, "{}: its efficiencies of modules are for other crystals than the scanner's",
         *run.settings.data.events);
  scan.own_factors = std::make_shared<ModulePairTable>(events.module_pairs);
  scan.own_mark.add(pairs.blocks).add(pairs.values).add(pairs.shares);
}

/// The deck's dead time replaces the scanner's own.
LiveLog live_log_from(const Run& run, const Events* events,
                      const std::optional<MmrComponents>& parts, const Scan& scan) {
  const Settings& settings = run.settings;
  const SinglesLog& singles = events != nullptr ? events->singles : settings.header.singles;
  const Setting<double>& key = settings.dead_time.singles_ns;
  const bool has_singles = !singles.time_s.empty() && is_mmr(scan);
  if (key && !settings.data.singles && has_singles) {
    const DeadTime dead{1e-9 * *key, *settings.dead_time.paralysable};
    return live_log_of(singles, [&](Index, double rate) {
      const auto part = dead.live_part(rate, 0);
      if (!part)
        key.refuse(fmt::format("is too long for a block with {:.4g} singles a second", rate));
      return *part;
    });
  }
  if (key || settings.dead_time.prompts_ns) return {};
  if (parts && has_singles)
    return live_log_of(singles, [&](Index ring, double rate) {
      const double part = 1 + rate * (parts->linear_loss[ring] + rate * parts->square_loss[ring]);
      if (!(part > 0.3 && part < 1.01))
        settings.data.normalisation.refuse(
            fmt::format("has no dead time for a block with {:.4g} singles a second", rate));
      return part;
    });
  if (parts)
    run.console.warn(
        "the counts come with no rates of singles, so their dead time is not corrected");
  return events != nullptr ? events->live : LiveLog();
}

}  // namespace

void read_own_corrections(const Run& run, const Events* events, Scan& scan) {
  const Settings& settings = run.settings;
  std::optional<MmrComponents> parts;
  if (settings.data.has_components) parts = apply_components(run, scan);
  if (events != nullptr && events->module_pairs && !replaces_own_normalisation(settings, *events))
    apply_module_pairs(run, *events, scan);
  scan.live_log = live_log_from(run, events, parts, scan);
  scan.live = scan.live_log.crystals;
  if (!scan.live.empty() && std::ssize(scan.live) != scan.real_crystals().size())
    fail(Status::data, "{}: its dead time is for other crystals than the scanner's",
         *settings.data.events);
  multiply_by(scan.live, scan.efficiencies);
}

std::unique_ptr<SinglesRandoms> delayed_randoms(const Run& run, const Scan& scan) {
  const DataSettings& keys = run.settings.data;
  const auto* sinogram = std::get_if<Sinogram>(&scan.matrix.geometry);
  const bool is_possible =
      run.settings.header.has_delayed && run.settings.reconstructs && sinogram != nullptr;
  if (!run.chooses(keys.randoms, "delayed", is_possible && !keys.additive)) return nullptr;
  if (!is_possible)
    keys.randoms.refuse(
        R"(can be "delayed" only for events, or for a sinogram of Siemens' that has them)");
  io::Bins delayed = io::read_bins(*keys.prompts, "/randoms");
  check_counts(run, *keys.prompts, delayed.values,
               [](Index i) { return fmt::format("delayed bin {}", i); });
  const SinogramPairs bins(std::get<Sinogram>(delayed.geometry));
  const PairLines lines(delayed.geometry);
  std::vector<double> fans(lines.crystals());
  std::vector<std::array<Index, 2>> pairs;
  for (Index row = 0; row < delayed.rows(); ++row) {
    if (delayed.values[row] == 0) continue;
    pairs.clear();
    bins.for_each_pair(row, [&](Index a, Index b) {
      if (!is_mmr_gap(a) && !is_mmr_gap(b)) pairs.push_back({a, b});
    });
    for (const auto& pair : pairs) {
      for (const Index crystal : pair)
        fans[crystal] += delayed.values[row] / static_cast<double>(pairs.size());
    }
  }
  return std::make_unique<SinglesRandoms>(*scan.lines, Singles{RandomsFit(lines).fit(fans)});
}

}  // namespace recko::pet
