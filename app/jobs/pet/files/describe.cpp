#include <fmt/ranges.h>

#include "app/jobs/pet/files/files.hpp"
#include "app/run/statistics.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/pet/table_kinds.hpp"

namespace recko::pet {
namespace {

void print_geometry(const Geometry& geometry) {
  if (rows_of(geometry) > 0) fmt::print("geometry: {}\n", describe(geometry));
}

void print_notes(const ScanNotes& notes) {
  for (const auto& [name, text] : {std::pair{"scanner", notes.scanner},
                                   {"isotope", notes.isotope},
                                   {"patient's position", notes.position}}) {
    if (!text.empty()) fmt::print("{}: {}\n", name, io::printable(text));
  }
  if (notes.window_kev[1] > 0)
    fmt::print("energy window: {:g} keV\n", fmt::join(notes.window_kev, " to "));
  if (notes.energy_resolution > 0)
    fmt::print("energy resolution: {:.3g}\n", notes.energy_resolution);
  for (const Frame& frame : timed_frames(notes))
    fmt::print("frame: {:g} s from {:g} s\n", frame.duration_s, frame.start_s);
}

void print_matrix(const io::Location& location) {
  const io::Matrix matrix = io::read_matrix(location);
  const RowSource& source = *matrix.rows;
  Statistics statistics;
  io::for_each_stretch(source,
                       [&](Index, const RowBuffer& rows) { statistics.add(rows.all().values); });
  print_matrix_shape(source.rows(), source.columns(),
                     [&](Index row) { return source.expected_entries(row); });
  statistics.print();
  if (matrix.grid) fmt::print("image: {}\n", format_grid(*matrix.grid));
  print_geometry(matrix.geometry);
}

void print_events(const io::Location& location) {
  const bool shows_crystals = io::format_of(location.path).find_crystals != nullptr;
  const Geometry geometry = shows_crystals ? Geometry() : geometry_of_events(location);
  const CrystalTable table = crystals_of(geometry);
  const Events events = io::read_events(location, table.size() > 0 ? &table : nullptr);
  const Index delayed = events.delayed_count();
  if (events.kind == Events::Kind::list) {
    fmt::print("events: {}, of which {} prompts and {} delayed\n", format_count(events.size()),
               format_count(events.size() - delayed), format_count(delayed));
  } else {
    fmt::print("{}: {} bins\n",
               events.kind == Events::Kind::histogram ? "histogram" : "normalisation",
               format_count(events.size()));
  }
  if (events.time_tags > 0) fmt::print("time tags: {}\n", format_count(events.time_tags));
  if (events.duration_s > 0)
    fmt::print("scan: {:g} s from {:g} s\n", events.duration_s, events.start_s);
  if (!events.time_s.empty())
    fmt::print("times: from {:g} to {:g} s\n", std::ranges::min(events.time_s),
               std::ranges::max(events.time_s));
  if (!events.tof_ps.empty())
    fmt::print("time of flight: from {:g} to {:g} ps, FWHM {:g} ps\n",
               std::ranges::min(events.tof_ps), std::ranges::max(events.tof_ps),
               events.tof_fwhm_ps);
  if (events.has_mixed_tof) fmt::print("time of flight: it differs between types of module\n");
  if (events.calibration_factor > 0)
    fmt::print("calibration: {:.6g} Bq/ml for a count per second and mm\n",
               events.calibration_factor);
  if (!events.counts.empty()) Statistics().add(events.counts).print();
  print_notes(io::read_notes(location));
  try {
    print_geometry(shows_crystals ? geometry_of_events(location) : geometry);
  } catch (const Error& error) {
    fmt::print("geometry: unknown; {}\n", error.what());
  }
}

void print_content(const io::Location& location) {
  const io::Content content = io::content_of(location);
  if (content == io::Content::matrix) return print_matrix(location);
  if (content == io::Content::events) return print_events(location);
  if (content == io::Content::scanner) return print_geometry(io::read_crystals(location));
  if (content == io::Content::image) {
    const io::Image image = io::read_image(location);
    fmt::print("image: {}\nframes: {}\n",
               image.has_spacing ? format_grid(image.grid)
                                 : fmt::format("{} voxels", fmt::join(image.grid.shape, " x ")),
               image.frames());
    if (!image.units.empty()) fmt::print("units: {}\n", image.units);
    if (image.frames() > 1 || io::format_of(location.path).is_dicom) print_notes(image.notes.scan);
    return Statistics().add(image.values).print();
  }
  const io::Bins bins = io::read_bins(location);
  fmt::print("measurement: {} bins\nframes: {}\n", bins.rows(), bins.frames);
  print_geometry(bins.geometry);
  if (bins.frames > 1 || io::format_of(location.path).is_from_mmr != nullptr)
    print_notes(io::read_notes(location));
  Statistics().add(bins.values).print();
}

/// Such as a checkpoint, whose datasets say all that there is to say.
bool has_other_data(const io::Location& location) {
  if (!location.object.empty() || !io::is_hdf5(location.path)) return false;
  const io::Hdf5File file(location.path, io::Hdf5File::Mode::read);
  return !file.has("/image") && !file.has("/matrix") && !file.has("/counts") &&
         !file.has("/events");
}

}  // namespace

std::string describe(const Geometry& geometry) {
  if (const auto* g = std::get_if<Sinogram>(&geometry)) {
    return fmt::format(
        "sinogram of {} bins ({} segments, {} views, {} tangential positions, {}arc-corrected{}); "
        "{} rings of {} crystals, {:g} mm apart, radius {}",
        g->rows(), g->segments.size(), g->views, g->tangential_positions,
        g->arc_corrected ? "" : "not ",
        g->tof_bins > 1
            ? fmt::format(", {} time-of-flight bins of {:g} ps", g->tof_bins, g->tof_bin_ps)
            : "",
        g->rings, g->crystals_per_ring, g->ring_spacing_mm,
        g->radius_mm > 0 ? fmt::format("{:g} mm", g->radius_mm) : "unknown");
  }
  if (const auto* g = std::get_if<Scanner>(&geometry)) {
    return fmt::format("{} crystals ({} modules, {} across, {} rings, {} layer{}), radius {:g} mm",
                       g->crystals(), g->modules, g->across(), g->rings(), g->layers.size(),
                       g->layers.size() == 1 ? "" : "s", g->layers.front().radius_mm);
  }
  if (const auto* table = std::get_if<CrystalTable>(&geometry)) {
    Point low{1e6, 1e6, 1e6};
    Point high{-1e6, -1e6, -1e6};
    for (const Crystal& crystal : table->crystals) {
      const Point place{std::hypot(crystal.centre[0], crystal.centre[1]), crystal.centre[2],
                        static_cast<double>(crystal.layer)};
      for (int k = 0; k < 3; ++k)
        std::tie(low[k], high[k]) =
            std::pair(std::min(low[k], place[k]), std::max(high[k], place[k]));
    }
    return fmt::format(
        "table of {} crystals ({} with no efficiency) in {} layer{}, {:.5g} to {:.5g} mm from the "
        "axis, z from {:.5g} to {:.5g} mm",
        table->size() - table->clusters,
        std::ranges::count(table->crystals, 0.0, &Crystal::efficiency), high[2] - low[2] + 1,
        high[2] > low[2] ? "s" : "", low[0], high[0], low[1], high[1]);
  }
  return "unknown";
}

bool is_from_mmr(const io::Path& path) {
  const auto tells = io::format_of(path).is_from_mmr;
  return tells != nullptr && tells(path);
}

Geometry geometry_of_events(const io::Location& location) {
  return is_from_mmr(location.path) ? mmr() : io::read_geometry(location);
}

Events header_of_events(const io::Location& location, const CrystalTable& table) {
  io::EventChunks skipped{1 << 20, [](Index) { return false; }, [](Events&, Index, Index) {}};
  return io::read_events(location, table.size() > 0 ? &table : nullptr, skipped);
}

FileClaim claim_file(const FileRequest& request) {
  using enum FileClaim::Ground;
  const io::Path path = io::Location(request.from).path;
  if (io::table_kind_of(path) != nullptr) return {ending, "text table"};
  const io::Format* format = io::known_format_of(path);
  if (format == nullptr) return {};
  return {format->recognises != nullptr ? header : ending, format->name};
}

void describe_file(const std::string& file) {
  const io::Location location(file);
  const io::Path& path = location.path;
  if (const io::TableKind* kind = io::table_kind_of(path))
    return fmt::print("content: {}, for {}\n", kind->holds, kind->key);
  const io::Format& format = io::format_of(path);
  if (format.summary != nullptr) {
    fmt::print("{}\n", format.summary(path));
  } else if (format.lacks_grid) {
    const Grid line{{std::max<Index>(1, io::InputFile(path).size() / 4), 1, 1}};
    Statistics().add(io::read_image(location, line).values).print();
  } else if (format.data_file != nullptr && format.content != io::Content::events &&
             !io::is_present(format.data_file(path))) {
    // A header without its data is a template, which is still worth describing.
    print_geometry(io::read_geometry(location));
    if (format.read_grid != nullptr) fmt::print("image: {}\n", format_grid(format.read_grid(path)));
    fmt::print("values: none, because {} does not exist\n", format.data_file(path).string());
  } else if (!has_other_data(location)) {
    print_content(location);
  }
}

}  // namespace recko::pet
