// The geometry, from the deck, the counts and the matrix, which must agree.

#include <fmt/ranges.h>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/data/positions.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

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

}  // namespace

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

}  // namespace recko::pet
