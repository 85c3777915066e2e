#include <fmt/ranges.h>

#include <algorithm>

#include "app/commands/describe.hpp"
#include "app/commands/event_geometry.hpp"
#include "app/run/commands.hpp"
#include "app/run/job.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/checkpoint.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko {
namespace {

class Statistics {
 public:
  void add(std::span<const float> values) {
    for (const float value : values) {
      if (!std::isfinite(value)) {
        ++not_finite_;
        continue;
      }
      min_ = std::min<double>(min_, value);
      max_ = std::max<double>(max_, value);
      sum_ += value;
      non_zero_ += value != 0 ? 1 : 0;
    }
    count_ += std::ssize(values);
  }

  void print() const {
    fmt::print("values: {}, {} not zero", format_count(count_), format_count(non_zero_));
    if (count_ > not_finite_) fmt::print(", min {:.7g}, max {:.7g}, sum {:.10g}", min_, max_, sum_);
    fmt::print("{}\n", not_finite_ > 0 ? fmt::format(", {} NaN or infinite", not_finite_) : "");
  }

 private:
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
  double sum_ = 0;
  Index count_ = 0;
  Index non_zero_ = 0;
  Index not_finite_ = 0;
};

void print_values(std::span<const float> values) {
  Statistics statistics;
  statistics.add(values);
  statistics.print();
}

void print_geometry(const pet::Geometry& geometry) {
  if (pet::rows_of(geometry) > 0) fmt::print("geometry: {}\n", describe(geometry));
}

void print_matrix(const io::Location& location) {
  const io::Matrix matrix = io::read_matrix(location);
  const RowSource& source = *matrix.rows;
  Statistics statistics;
  Index filled = 0;
  Index longest = 0;
  Index entries = 0;
  io::for_each_stretch(source,
                       [&](Index, const RowBuffer& rows) { statistics.add(rows.all().values); });
  for (Index row = 0; row < source.rows(); ++row) {
    filled += source.expected_entries(row) > 0 ? 1 : 0;
    longest = std::max(longest, source.expected_entries(row));
    entries += source.expected_entries(row);
  }
  fmt::print("matrix: {} x {}, {} entries\nrows: {} not empty, the longest with {} entries\n",
             source.rows(), source.columns(), entries, filled, longest);
  statistics.print();
  if (matrix.grid) fmt::print("image: {}\n", format_grid(*matrix.grid));
  print_geometry(matrix.geometry);
}

void print_events(const io::Location& location) {
  const pet::Geometry geometry = geometry_of_events(location);
  const pet::CrystalTable table = pet::crystals_of(geometry);
  const pet::Events events = io::read_events(location, table.size() > 0 ? &table : nullptr);
  const Index delayed = events.delayed_count();
  if (events.kind == pet::Events::Kind::list) {
    fmt::print("events: {}, of which {} prompts and {} delayed\n", format_count(events.size()),
               format_count(events.size() - delayed), format_count(delayed));
  } else {
    fmt::print("{}: {} bins\n",
               events.kind == pet::Events::Kind::histogram ? "histogram" : "normalisation",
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
  if (!events.counts.empty()) print_values(events.counts);
  print_geometry(geometry);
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
    return print_values(image.values);
  }
  const io::Bins bins = io::read_bins(location);
  fmt::print("measurement: {} bins\nframes: {}\n", bins.rows(), bins.frames);
  print_geometry(bins.geometry);
  print_values(bins.values);
}

void print_hdf5(const io::Location& location) {
  print_hdf5_objects(location.path);
  const io::Hdf5File file(location.path, io::Hdf5File::Mode::read);
  if (!location.object.empty() || file.has("/image") || file.has("/matrix") ||
      file.has("/counts") || file.has("/events"))
    print_content(location);
}

/// A header without its data is a template, which is still worth describing.
void print_interfile(const io::Location& location) {
  const io::InterfileHeader header(location.path);
  std::error_code ignored;
  if (std::filesystem::exists(header.data_path(), ignored)) return print_content(location);
  if (io::is_sinogram(header)) {
    print_geometry(io::read_sinogram_geometry(header));
  } else {
    fmt::print("image: {}\n", format_grid(io::read_interfile_grid(header)));
  }
  fmt::print("values: none, because {} does not exist\n", header.data_path().string());
}

void print_png(const io::Path& path) {
  std::array<std::uint32_t, 2> size{};
  io::read_numbers(io::InputFile(path), 16, {io::NumberType::Kind::unsigned_integer, 4, true},
                   size);
  fmt::print("picture: {} x {} pixels\n", size[0], size[1]);
}

void print_raw(const io::Location& location) {
  const Grid line{{std::max<Index>(1, io::InputFile(location.path).size() / 4), 1, 1}};
  print_values(io::read_image(location, line).values);
}

}  // namespace

void print_hdf5_objects(const std::string& path) {
  const io::Hdf5File file(path, io::Hdf5File::Mode::read);
  io::check_format_version(file);
  const auto content = file.text("/", "content");
  if (file.text("/", "program") == "recko") {
    fmt::print("written by: recko {}, format version {}\ncontent: {}\n",
               file.text("/", "program_version").value_or("?"),
               io::read_integers(file, "/", "format_version", 1)[0], content.value_or("?"));
  }
  if (const auto backend = file.text("/", "backend")) {
    fmt::print("backend: {}\nranks: {}\n", *backend, io::read_integers(file, "/", "ranks", 1)[0]);
  }
  const std::string warnings = file.text("/", "warnings").value_or("");
  for (const std::string_view line : io::split(warnings, '\n')) {
    if (!line.empty()) fmt::print("warning: {}\n", io::printable(line, 1000));
  }
  for (const std::string& dataset : file.datasets())
    fmt::print("dataset: {} [{}]\n", dataset, fmt::join(file.dimensions(dataset), "]["));
  if (content == "checkpoint")
    fmt::print("steps done: {}\nchecksum: good\n", io::read_state(path).steps);
}

void info_command(const std::string& file) {
  for (const JobKind& kind : job_kinds()) {
    if (kind.describe != nullptr && kind.describe(file)) return;
  }
  const io::Location location(file);
  const io::Format format = io::format_of(location.path);
  fmt::print("format: {}\n", io::format_name(format));
  switch (format) {
    case io::Format::hdf5:
      return print_hdf5(location);
    case io::Format::interfile_image:
    case io::Format::interfile_sinogram:
      return print_interfile(location);
    case io::Format::png:
      return print_png(location.path);
    case io::Format::raw:
      return print_raw(location);
    default:
      return print_content(location);
  }
}

}  // namespace recko
