#include "app/jobs/pet/inputs/inputs.hpp"

#include <utility>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/inputs/count_rates.hpp"
#include "app/jobs/pet/inputs/normalisation_file.hpp"
#include "app/jobs/pet/inputs/own_corrections.hpp"
#include "app/jobs/pet/inputs/scatter_setup.hpp"
#include "app/jobs/pet/motion/motion_setup.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

/// The tables that are made for each row and each voxel before the memory plan is.
void require_tables(double rows, double voxels) {
  io::require_memory(24 * rows + 16 * voxels,
                     fmt::format("keeping track of {:.0f} bins and {:.0f} voxels", rows, voxels));
}

/// What follows the model's name in a stored matrix that lacks them.
constexpr const char* without_solid_angles = ", no solid angles";

/// The pairs that have counts in any frame.
Events pairs_with_counts(const io::Bins& bins, const PairLines& lines) {
  Events pairs;
  for (Index row = 0; row < lines.rows() && bins.rows() == lines.rows(); ++row) {
    float counts = 0;
    for (Index frame = 0; frame < bins.frames; ++frame)
      counts += bins.values[frame * lines.rows() + row];
    if (counts <= 0) continue;
    pairs.first.push_back(static_cast<std::uint32_t>(lines.pair(row)[0]));
    pairs.second.push_back(static_cast<std::uint32_t>(lines.pair(row)[1]));
    pairs.counts.push_back(counts);
  }
  return pairs;
}

}  // namespace

TofKernel tof_kernel_from(const Run& run, double fwhm_ps, double bin_ps) {
  const Setting<double>& key = run.settings.tof.fwhm_ps;
  if (fwhm_ps < 0.1 && !key)
    key.refuse("is needed, because the data have times of flight and do not give their resolution");
  return {run.resolved.get_or(key, fwhm_ps) * mm_per_ps, bin_ps * mm_per_ps};
}

Inputs::Inputs(const Run& run, Needs needs) {
  const Profiled region("pet::read");
  const Stopwatch watch;
  const Settings& settings = run.settings;
  if (needs > Needs::geometry) check_motion_keys(settings);
  Counts counts;
  Geometry geometry = find_geometry(run, needs, counts);
  scan_.grid = grid_from(settings, geometry, scan_.matrix);
  if (needs == Needs::counts && settings.data.events)
    geometry = read_events(run, std::move(geometry), counts);
  scan_.matrix.grid = scan_.grid;
  const Index bins = scan_.matrix.rows ? scan_.matrix.rows->rows() : rows_of(geometry);
  require_tables(counts.events || needs == Needs::physics ? 0 : static_cast<double>(bins),
                 static_cast<double>(scan_.grid.voxels()));
  scan_.matrix.geometry = std::move(geometry);
  if (!scan_.matrix.rows) scan_.model = model_kind_from(run, scan_.matrix.geometry);
  place_lines(run, counts);
  if (!scan_.matrix.rows) build_model(run, scan_.model.value_or(ModelKind::ray));
  run.console.say("scanner: {}", describe(scan_.matrix.geometry));
  run.console.say("image: {}", format_grid(scan_.grid));
  run.console.say("matrix: {} x {}, {}", format_count(bins), format_count(scan_.grid.voxels()),
                  settings.matrix.file ? "from " + *settings.matrix.file : scan_.description);
  if (needs != Needs::geometry) read_physics(run, counts.events ? &counts.events->held() : nullptr);
  if (needs > Needs::physics) read_data(run, needs, counts);
  identify(settings);
  run.times[Phase::read] += watch.seconds();
}

void Inputs::read_physics(const Run& run, const Events* events) {
  if (run.settings.data.is_fitted) read_normalisation(run, scan_);
  read_own_corrections(run, events, scan_);
  scan_.mu = mu_map_from(run, scan_.grid, scan_.model);
  scan_.calibration = calibration_from(run, events, scan_);
  scan_.is_normalised = is_normalised(run.settings, events);
}

void Inputs::read_data(const Run& run, Needs needs, Counts& counts) {
  scan_.estimates_scatter =
      wants_scatter(run, scan_, counts.events ? &counts.events->held() : nullptr);
  read_singles(run, scan_);
  data_ = counts.events ? event_data(run, scan_, std::move(*counts.events), counts.normalisation)
                        : bin_data(run, scan_, std::move(counts.bins), counts.order);
  std::vector<double>& scales = data_->measurement.scales;
  scales = scales_from(run, scan_.calibration, data_->frames);
  data_->live = live_times(run, scan_, *data_);
  multiply_by(data_->live, scales);
  multiply_by(parts_of_time(scan_, *data_), scales);
  if (const Motion* motion = data_->moving();
      motion != nullptr && scan_.estimates_scatter && !run.checking)
    scan_.mean_mu = motion->mean_map(data_->prompts, scan_.needed_mu());
  if (needs == Needs::counts && !run.settings.phantom.given())
    require_coverage(run.settings.data.mu_source(), scan_, *data_);
}

void Inputs::place_lines(const Run& run, const Counts& counts) {
  const Settings& settings = run.settings;
  const Geometry& geometry = scan_.matrix.geometry;
  const bool is_aperture = scan_.model == ModelKind::aperture;
  scan_.lines = make_lines(is_aperture ? ending_at_mean_depth(detectors_of(geometry)) : geometry);
  const auto pairs = [&] { return dynamic_cast<const PairLines*>(scan_.lines.get()); };
  if (pairs() == nullptr) return;
  const bool normalised = is_normalised(settings, counts.events ? &counts.events->held() : nullptr);
  const bool is_stored = scan_.matrix.rows != nullptr;
  if (*settings.scanner.from_data && !normalised && pairs()->table().clusters == 0) {
    if (const auto& file = counts.events)
      follow_counts(run, file->held(),
                    file->may_have_unlit(scan_.efficiencies) ? file->loop() : nullptr, true,
                    scan_.lines, scan_.efficiencies);
    // The rows of a stored matrix say which pairs there are.
    if (counts.bins && scan_.model) {
      const Events listed = pairs_with_counts(*counts.bins, *pairs());
      follow_counts(
          run, listed, [&](const auto& visit) { visit(listed); }, !is_stored, scan_.lines,
          scan_.efficiencies);
    }
  }
  if (!is_aperture) return;
  const Setting<bool>& key = settings.matrix.solid_angle;
  const bool has_them = is_stored ? !scan_.matrix.model.ends_with(without_solid_angles)
                                  : run.resolved.get_or(key, !normalised);
  if (is_stored && has_them != key.value_or(has_them && !normalised)) {
    fail(Status::data,
         "{}: the matrix was built {} solid angles, but {}; build it again with this deck",
         *settings.matrix.file, has_them ? "with" : "without",
         key.given()
             ? "matrix.solid_angle says otherwise"
             : "the deck's factors are taken to hold them too, unless matrix.solid_angle = true");
  }
  if (!has_them) return;
  scan_.solid_angle = std::make_unique<SolidAngle>(*pairs());
  const auto* table = std::get_if<CrystalTable>(&geometry);
  if (table == nullptr || table->crystals[0].depth_mm > 0) return;
  const double depth = pairs()->table().crystals[0].depth_mm;
  run.console.say("crystals: they have no depth, so {}; scanner.crystal_depth_mm gives real ones",
                  depth > 0 ? fmt::format("layers {:g} mm apart are taken to touch", depth)
                            : "photons are taken to stop at the table's points");
}

void Inputs::build_model(const Run& run, ModelKind kind) {
  io::Matrix& matrix = scan_.matrix;
  BuiltModel model = model_from(run, kind, *scan_.lines, scan_.grid, scan_.solid_angle.get());
  matrix.rows = std::move(model.rows);
  matrix.model = model_names[static_cast<int>(kind)];
  if (kind == ModelKind::aperture && !scan_.solid_angle) matrix.model += without_solid_angles;
  scan_.field_mm = model.field_mm;
  scan_.description = model.description;
  scan_.use_mirrors = *run.settings.matrix.symmetry;
  auto* sinogram = std::get_if<Sinogram>(&matrix.geometry);
  if (sinogram == nullptr || sinogram->tof_bins == 1) return;
  const TofSettings& keys = run.settings.tof;
  if (!*keys.use) keys.use.refuse("cannot be false for a sinogram with time-of-flight bins");
  sinogram->tof_bin_ps = sinogram->tof_bin_ps > 0
                             ? run.resolved.get_or(keys.bin_ps, sinogram->tof_bin_ps)
                             : *keys.bin_ps;
  if (sinogram->tof_bin_ps == 0) keys.bin_ps.refuse("cannot be 0 for a sinogram");
  TofKernel kernel = tof_kernel_from(run, sinogram->tof_fwhm_ps, sinogram->tof_bin_ps);
  sinogram->tof_fwhm_ps = keys.fwhm_ps.value_or(sinogram->tof_fwhm_ps);
  scan_.description += fmt::format(", time of flight of {:g} ps in bins of {:g} ps",
                                   sinogram->tof_fwhm_ps, sinogram->tof_bin_ps);
  const auto origin = [timed = SinogramLines(*sinogram)](Index row) {
    return DerivedRows::Origin{row, timed.tof_mm(row)};
  };
  untimed_ = std::move(matrix.rows);
  matrix.rows = std::make_unique<DerivedRows>(*untimed_, *scan_.lines, scan_.grid, untimed_->rows(),
                                              origin, std::move(kernel));
}

}  // namespace recko::pet
