#include "app/jobs/pet/inputs/inputs.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/inputs/count_rates.hpp"
#include "app/jobs/pet/inputs/normalisation_file.hpp"
#include "app/jobs/pet/inputs/own_corrections.hpp"
#include "app/jobs/pet/inputs/scatter_setup.hpp"
#include "app/jobs/pet/motion/motion_setup.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/data/event_rows.hpp"
#include "core/pet/data/positions.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

/// The tables that are made for each row and each voxel before the memory plan is.
void require_tables(double rows, double voxels) {
  io::require_memory(24 * rows + 16 * voxels,
                     fmt::format("keeping track of {:.0f} bins and {:.0f} voxels", rows, voxels));
}

bool have_same_places(const Geometry& a, const Geometry& b) {
  const auto close = [](const Crystal& p, const Crystal& q) {
    return norm(difference(p.centre, q.centre)) < 0.01;
  };
  return std::ranges::equal(crystals_of(a).crystals, crystals_of(b).crystals, close);
}

/// A deck may refine where the crystals are, but each must still be the one that the data mean.
void require_own_crystals(const std::string& data, const Geometry& own, const Geometry& given) {
  const std::vector<Crystal> theirs = crystals_of(own).crystals;
  const std::vector<Crystal> ours = crystals_of(given).crystals;
  if (theirs.empty()) return;
  const auto is_same = [](const Crystal& a, const Crystal& b) {
    const Point way = difference(b.centre, a.centre);
    const double deeper = dot(way, a.axis);
    const Point astray = a.layer == b.layer ? moved(way, -deeper, a.axis) : way;
    return norm(astray) < std::min(a.width_mm, a.height_mm) / 2 && dot(a.axis, b.axis) > 0;
  };
  const auto [a, b] = std::ranges::mismatch(theirs, ours, is_same);
  if (a == theirs.end() && b == ours.end()) return;
  fail(Status::data,
       "{}: its counts are of other crystals than the deck's: {}; leave out [scanner] to take the "
       "file's, or if the deck is right, put its table into the file with recko convert --like",
       data,
       theirs.size() != ours.size()
           ? fmt::format("it has {}, and the deck {}", theirs.size(), ours.size())
           : fmt::format("its crystal {} is at ({:.1f}) mm, and the deck's at ({:.1f})",
                         a - theirs.begin(), fmt::join(a->centre, ", "),
                         fmt::join(b->centre, ", ")));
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
  for (const std::vector<double>& parts : {data_->live, parts_of_time(scan_, *data_)}) {
    scales.resize(std::max(scales.size(), parts.size()), 1);
    std::ranges::transform(parts, scales, scales.begin(), std::multiplies());
  }
  if (const Motion* motion = data_->moving();
      motion != nullptr && scan_.estimates_scatter && !run.checking)
    scan_.mean_mu = motion->mean_map(data_->prompts, scan_.needed_mu());
  if (needs == Needs::counts && !run.settings.phantom.given())
    require_coverage(run.settings.data.mu_source(), scan_, *data_);
}

Geometry Inputs::find_geometry(const Run& run, Needs needs, Counts& counts) {
  const Settings& settings = run.settings;
  auto prompts = settings.data.prompts.optional();
  const File& events = settings.data.events;
  const File& file = settings.matrix.file;
  Geometry geometry = scanner_from(settings.scanner);
  // A job that needs no counts may run before they exist.
  if (prompts && needs != Needs::counts && (file || rows_of(geometry) > 0) &&
      !std::filesystem::exists(io::Location(*prompts).path))
    prompts.reset();
  if (prompts && io::content_of(*prompts) == io::Content::events)
    settings.data.prompts.refuse(
        "names events, or bins that are listed by pair; give them as data.events");
  if (prompts && needs == Needs::counts) counts.bins = table_from(run, settings.data.prompts);
  if (prompts) counts.order = counts.bins ? counts.bins->geometry : io::read_geometry(*prompts);
  const bool is_from_deck = rows_of(geometry) > 0;
  if (events && !is_from_deck) geometry = geometry_of_events(*events);
  if (prompts && !is_from_deck && io::format_of(io::Location(*prompts).path).is_from_mmr != nullptr)
    geometry = mmr();
  if (!events && settings.data.select.changed())
    settings.data.select.refuse("applies only to events");

  if (prompts && counts.bins && std::holds_alternative<CrystalTable>(counts.order) &&
      std::holds_alternative<CrystalTable>(geometry))
    require_own_crystals(*prompts, counts.order, geometry);

  // A table of the crystals of a sinogram only gives their efficiencies.
  const auto* binned = std::get_if<Sinogram>(&counts.order);
  const auto* table = std::get_if<CrystalTable>(&geometry);
  const bool lends_efficiencies = binned != nullptr && table != nullptr &&
                                  table->size() == binned->rings * binned->crystals_per_ring;
  if (lends_efficiencies)
    scan_.efficiencies = efficiencies_from(settings, std::exchange(geometry, {}));

  io::Matrix& matrix = scan_.matrix;
  scan_.rows_origin = file ? "the matrix " + *file : "the scanner";
  if (file) {
    matrix = io::read_matrix(*file);
    // A model that recko does not know is taken to be in mm.
    if (!matrix.model.empty())
      scan_.model =
          io::named<ModelKind>(model_names, matrix.model.substr(0, matrix.model.find(',')))
              .value_or(ModelKind::tube);
    // The rows of a stored sinogram matrix are in its own order.
    if (rows_of(geometry) == 0 || std::holds_alternative<Sinogram>(matrix.geometry))
      geometry = matrix.geometry;
  }
  if (rows_of(geometry) == 0 && (!file || rows_of(counts.order) == matrix.rows->rows()))
    geometry = counts.order;
  if (rows_of(geometry) == 0 && (!file || events)) {
    settings.scanner.refuse(
        events ? "is needed, because the events do not give the geometry"
               : "is needed, or else matrix.file, because the data do not give the geometry");
  }
  if (events && std::holds_alternative<Sinogram>(geometry)) geometry = crystals_of(geometry);
  adjust_scanner(settings.scanner, geometry);
  if (events && is_from_deck && needs == Needs::counts &&
      io::format_of(io::Location(*events).path).has_own_crystals)
    require_own_crystals(*events, geometry_of_events(*events), geometry);
  if (file && rows_of(geometry) != 0 && rows_of(geometry) != matrix.rows->rows()) {
    fail(Status::data, "{}: the matrix has {} rows, but the scanner has {} {}", *file,
         matrix.rows->rows(), rows_of(geometry), events ? "pairs" : "bins");
  }
  if (file && !matrix.model.empty() && !std::holds_alternative<Sinogram>(matrix.geometry) &&
      !have_same_places(geometry, matrix.geometry)) {
    fail(Status::data, "{}: the matrix was built for other crystals than the deck's: {}", *file,
         describe(matrix.geometry));
  }
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry);
      sinogram != nullptr && (!file || settings.data.mu_source()) && !sinogram->has_lengths()) {
    fail(Status::data,
         "{}: to place its lines the header needs a Cylindrical scanner geometry, and the keys "
         "\"inner ring diameter (cm)\", \"distance between rings (cm)\", \"number of detectors per "
         "ring\" and, if arc-corrected, \"effective central bin size (cm)\"",
         settings.scanner.like.value_or(prompts.value_or("")));
  }
  if (const File& fitted = settings.data.normalisation; settings.data.is_fitted &&
                                                        needs != Needs::geometry &&
                                                        !std::holds_alternative<Sinogram>(geometry))
    require_own_crystals(*fitted, io::read_geometry(*fitted), geometry);
  if (!lends_efficiencies && needs != Needs::geometry)
    scan_.efficiencies = efficiencies_from(settings, geometry);
  return geometry;
}

/// Returns the geometry, with what the events add to it.
Geometry Inputs::read_events(const Run& run, Geometry geometry, Counts& counts) {
  const Settings& settings = run.settings;
  CrystalTable table = crystals_of(geometry);
  Events& events = counts.events.emplace(run, table).held();
  if (const File& other = settings.data.normalisation;
      other && io::content_of(*other) == io::Content::events) {
    refuse_any({settings.data.normalisation_convention},
               "does not apply to a normalisation that is listed by pair, whose format fixes it");
    if (counts.normalisation.emplace(io::read_events(*other, &table)).kind !=
        Events::Kind::normalisation)
      fail(Status::data, "{}: it holds counts, not a normalisation", *other);
  }
  const bool limited = events.max_axial_mm > 0 && !settings.scanner.max_axial_mm;
  const bool has_places = events.has_positions && !*settings.data.ignore_positions;
  if (events.is_normalised && !replaces_own_normalisation(settings, events))
    refuse_any({settings.scanner.crystals, settings.scanner.like, settings.scanner.built_in,
                settings.scanner.modules},
               "cannot replace the crystals of events whose file has their normalisation");
  if (events.clusters.empty() && !limited && !has_places) return geometry;
  if (!settings.matrix.model || settings.matrix.model.is(ModelKind::aperture))
    table = detectors_of(geometry);
  if (limited) table.max_axial_mm = std::min(1e6, events.max_axial_mm + 1e-3);
  if (scan_.matrix.rows && (!events.clusters.empty() || has_places))
    settings.matrix.file.refuse(
        "cannot be used with events of several lines, or with places within crystals");
  if (has_places) counts.events->read_whole();
  has_places ? add_position_crystals(*settings.data.events, events, table)
             : add_cluster_crystals(events, table);
  return table;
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
