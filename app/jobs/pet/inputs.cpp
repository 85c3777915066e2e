#include "app/jobs/pet/inputs.hpp"

#include <fmt/format.h>

#include "app/describe.hpp"
#include "app/jobs/pet/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "core/pet/models.hpp"
#include "io/memory.hpp"

namespace recko::pet {
namespace {

/// The tables that are made for each row and each voxel before the memory plan is.
void require_tables(double rows, double voxels) {
  io::require_memory(24 * rows + 16 * voxels,
                     fmt::format("keeping track of {:.0f} bins and {:.0f} voxels", rows, voxels));
}

Tube tube_from(io::Deck& deck, const Lines& lines, const Grid& grid) {
  const double fwhm =
      deck.get_or("matrix.tube_fwhm_mm",
                  std::max(lines.line_spacing_mm(), 1.5 * std::ranges::max(grid.voxel_mm)));
  const double radius = deck.get_or("matrix.tube_radius_mm", 0.85 * fwhm);
  const double least = std::ranges::max(grid.voxel_mm) / std::sqrt(2.0);
  if (radius < least) {
    deck.refuse(
        deck.given("matrix.tube_radius_mm") ? "matrix.tube_radius_mm" : "matrix.tube_fwhm_mm",
        fmt::format("makes the tube's radius {:g} mm, and under {:.3g} mm it would pass between "
                    "the voxels' centres; "
                    "widen it, or use the ray model",
                    radius, least));
  }
  if (radius > 5 * fwhm) deck.refuse("matrix.tube_radius_mm", "may be at most 5 times the FWHM");
  return {fwhm, radius};
}

}  // namespace

Inputs::Inputs(const Context& context, Needs needs) {
  const Region region("pet::read");
  const Stopwatch watch;
  io::Deck& deck = context.deck;
  deck.choose_between("matrix.file", "matrix.model");
  const auto prompts = deck.find<std::string>("data.prompts");
  const auto file = deck.find<std::string>("matrix.file");
  Geometry geometry = scanner_from(deck);
  rows_origin_ = "the scanner";
  if (file) {
    matrix = io::read_matrix(*file);
    rows_origin_ = "the matrix " + *file;
    // The rows of a stored sinogram matrix are in its own order.
    if (rows_of(geometry) == 0 || std::holds_alternative<Sinogram>(matrix.geometry))
      geometry = matrix.geometry;
    if (rows_of(geometry) != 0 && rows_of(geometry) != matrix.rows->rows()) {
      fail(Status::data, "{}: the matrix has {} rows, but the scanner has {} bins", *file,
           matrix.rows->rows(), rows_of(geometry));
    }
  }
  std::optional<io::Bins> counts;
  if (prompts && needs == Needs::counts) counts = io::read_bins(*prompts);
  const Geometry counts_order = counts                              ? counts->geometry
                                : prompts && rows_of(geometry) == 0 ? io::read_geometry(*prompts)
                                                                    : Geometry{};
  if (rows_of(geometry) == 0 && (!file || rows_of(counts_order) == matrix.rows->rows()))
    geometry = counts_order;
  if (!file && rows_of(geometry) == 0) {
    deck.refuse("scanner",
                "is needed, or else matrix.file, because the data do not give the geometry");
  }
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry);
      sinogram != nullptr && !file && !sinogram->has_lengths()) {
    fail(Status::data,
         "{}: to build a matrix the header needs a Cylindrical scanner geometry, and the keys "
         "\"inner ring diameter (cm)\", "
         "\"distance between rings (cm)\", \"number of detectors per ring\" and, if arc-corrected, "
         "\"effective central bin size (cm)\"",
         deck.find<std::string>("scanner.like").value_or(prompts.value_or("")));
  }
  grid_ = grid_from(deck, geometry, matrix);
  matrix.geometry = geometry;
  matrix.grid = grid_;
  require_tables(static_cast<double>(file ? matrix.rows->rows() : rows_of(geometry)),
                 static_cast<double>(grid_.voxels()));
  lines_ = make_lines(geometry);
  if (!file) build_model(deck);

  if (counts) {
    framed = counts->framed && counts->rows() == matrix.rows->rows();
    data.counts = checked(std::move(*counts), *prompts, {});
  }
  for (auto [key, values] :
       {std::pair{"multiplicative", &data.multiplicative}, std::pair{"additive", &data.additive}}) {
    const auto name = deck.find<std::string>(fmt::format("data.{}", key));
    if (name && needs != Needs::geometry)
      *values = checked(io::read_bins(*name, fmt::format("/{}", key)), *name, counts_order);
  }
  context.console.say("scanner: {}", describe(geometry));
  context.console.say("image: {}", format_grid(grid_));
  context.console.say("matrix: {} x {}, {}", format_count(matrix.rows->rows()),
                      format_count(grid_.voxels()), file ? "from " + *file : model_);
  context.times[Phase::read] += watch.seconds();
}

void Inputs::build_model(io::Deck& deck) {
  const auto* sinogram = dynamic_cast<const SinogramLines*>(lines_.get());
  const auto name = deck.get_or<std::string>("matrix.model", sinogram != nullptr ? "stir" : "tube");
  matrix.model = name;
  model_ = name + " model";
  use_mirrors_ = deck.get<bool>("matrix.symmetry");
  if (name == "stir") {
    if (sinogram == nullptr)
      deck.refuse("matrix.model", R"(can be "stir" only for a sinogram; use "ray" or "tube")");
    matrix.rows = stir_model(*sinogram, grid_);
    return;
  }
  const double fov = deck.get_or("matrix.fov_radius_mm", lines_->bore_radius_mm());
  model_ += fmt::format(" within {:g} mm of the axis", fov);
  if (name == "ray") {
    matrix.rows = ray_model(*lines_, grid_, fov);
  } else {
    const Tube tube = tube_from(deck, *lines_, grid_);
    model_ += fmt::format(", FWHM {:g} mm, radius {:g} mm", tube.fwhm_mm, tube.radius_mm);
    matrix.rows = tube_model(*lines_, grid_, fov, tube);
  }
}

/// Values with no geometry of their own are in `usual_order`.
RowValues Inputs::checked(io::Bins bins, const std::string& name,
                          const Geometry& usual_order) const {
  const Index rows = matrix.rows->rows();
  if (std::ssize(bins.values) == rows) bins.frames = 1;  // An array with a sinogram's own axes.
  if (bins.rows() != rows)
    fail(Status::data, "{}: it has {} bins, but {} has {} rows", name, bins.rows(), rows_origin_,
         rows);
  if (const Index bad = io::first_bad_value(bins.values); bad >= 0) {
    fail(Status::data, "{}: bin {}{} {}", name, bad % rows,
         bins.frames > 1 ? fmt::format(" of frame {}", bad / rows) : "",
         io::describe_bad_value(bins.values[bad]));
  }
  const auto* from =
      std::get_if<Sinogram>(rows_of(bins.geometry) == rows ? &bins.geometry : &usual_order);
  const auto* to = std::get_if<Sinogram>(&matrix.geometry);
  if (from != nullptr && to != nullptr &&
      (from->segments != to->segments || from->views != to->views ||
       from->view_is_slower != to->view_is_slower)) {
    auto values = reordered(bins.values, *from, *to);
    if (!values)
      fail(Status::data, "{}: its segments, views or positions are not those of {}", name,
           rows_origin_);
    bins.values = std::move(*values);
  }
  return {std::move(bins.values), bins.frames};
}

void Inputs::check_frames(const io::Deck& deck, Index frames) const {
  for (auto [key, values] : {std::pair{"data.multiplicative", &data.multiplicative},
                             std::pair{"data.additive", &data.additive}}) {
    if (values->frames > 1 && values->frames != frames) {
      fail(Status::data, "{}: it has {} frames, but the counts have {}", deck.get<std::string>(key),
           values->frames, frames);
    }
  }
}

std::map<std::string, std::string> Inputs::identity() const {
  const RowSource& source = *matrix.rows;
  Hash hash;
  std::vector<Index> sample;
  for (Index row = 0, seen = 0; model_.empty() && row < source.rows(); ++row) {
    hash.add(source.expected_entries(row));
    if (source.expected_entries(row) > 0 && seen++ % (source.rows() / 256 + 1) == 0)
      sample.push_back(row);
  }
  RowBuffer buffer;
  for_each_batch(source, sample, cached_batch_entries, [&](Index, std::span<const Index> batch) {
    buffer.clear();
    source.read(batch, buffer);
    hash.add(buffer.all().columns).add(buffer.all().values);
  });
  return {{"geometry", fmt::format("{} {:.6g} {:.6g} {}", fmt::join(grid_.shape, " "),
                                   fmt::join(grid_.voxel_mm, " "), fmt::join(grid_.origin_mm, " "),
                                   source.rows())},
          {"matrix", model_.empty() ? fmt::format("{:016x}", hash.value()) : model_}};
}

void check_exports(const io::Deck& deck, io::Content content) {
  auto names = deck.get<std::vector<std::string>>("output.export");
  const auto file = deck.get<std::string>("output.file");
  if (io::names_other_format(file)) {
    if (content == io::Content::image)
      deck.refuse("output.file", "is always HDF5; list other formats in output.export");
    names.push_back(file);
  }
  for (const std::string& name : names) {
    try {
      io::format_to_write(io::Location(name).path, content);
    } catch (const Error& error) {
      deck.refuse(name == file ? "output.file" : "output.export",
                  fmt::format("cannot have {}", error.what()));
    }
  }
}

}  // namespace recko::pet
