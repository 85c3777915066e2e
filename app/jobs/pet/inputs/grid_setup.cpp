#include <numbers>
#include <numeric>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {
namespace {

Index voxels_across(double extent, double voxel) {
  return static_cast<Index>(std::clamp(std::ceil(extent / voxel - 1e-6), 1.0, 0x1p31));
}

/// To a micrometre, so that rounding in a table does not cost the image its axial mirror.
double axial_middle(const CrystalTable& table) {
  const auto [low, high] =
      std::ranges::minmax(table.crystals, {}, [](const Crystal& c) { return c.centre[2]; });
  return std::round(500 * (low.centre[2] + high.centre[2])) / 1000;
}

/// Half a crystal's pitch, over what lines of every direction cross.
Grid grid_for_table(const Geometry& geometry) {
  const PairLines lines(geometry);
  double low = 1e6;
  double high = -1e6;
  double radius = 0;
  for (Index crystal = 0; crystal < lines.crystals(); ++crystal) {
    const Point& end = lines.end(crystal);
    low = std::min(low, end[2]);
    high = std::max(high, end[2]);
    radius = std::max(radius, std::hypot(end[0], end[1]));
  }
  radius = std::min(lines.bore_radius_mm(),
                    radius * std::cos(lines.table().min_angle_deg * std::numbers::pi / 360));
  const double across = lines.line_spacing_mm() / 2;
  const double along = lines.axial_spacing_mm(0) / 2;
  const Index width = voxels_across(2 * radius, across) / 2 * 2 + 1;
  return Grid::centred({width, width, std::llround((high - low) / along) + 1},
                       {across, across, along});
}

/// Planes half a ring apart. If the header does not count the rings, the longest segment does.
Index planes_for(const Sinogram& g) {
  if (g.rings > 0) return 2 * g.rings - 1;
  Index planes = 1;
  for (const Sinogram::Segment& s : g.segments) {
    const bool merged = s.min_ring_difference != s.max_ring_difference;
    planes = std::max(planes, merged ? s.axial_positions : 2 * s.axial_positions - 1);
  }
  return planes;
}

/// STIR's usual grid for a sinogram; half a crystal's pitch over the whole bore for other scanners.
std::optional<Grid> usual_grid(const Geometry& geometry) {
  if (const auto* g = std::get_if<Sinogram>(&geometry); g != nullptr && g->has_lengths()) {
    const double size =
        g->bin_size_mm > 0 ? g->bin_size_mm : make_lines(geometry)->line_spacing_mm();
    const Index width = g->tangential_positions / 2 * 2 + 1;
    return Grid::centred({width, width, planes_for(*g)}, {size, size, g->ring_spacing_mm / 2});
  }
  if (std::holds_alternative<CrystalTable>(geometry)) return grid_for_table(geometry);
  const auto* scanner = std::get_if<Scanner>(&geometry);
  if (scanner == nullptr) return std::nullopt;
  const Scanner::Layer& front = scanner->layers.front();
  if (scanner->rows() == madpet2().rows() && front.radius_mm == madpet2().layers.front().radius_mm)
    return madpet2_grid();
  const double length = std::accumulate(scanner->ring_gaps_mm.begin(), scanner->ring_gaps_mm.end(),
                                        static_cast<double>(scanner->rings()) * front.height_mm);
  const Index width = voxels_across(2 * front.radius_mm, front.width_mm / 2);
  return Grid::centred({width, width, voxels_across(length, front.height_mm / 2)},
                       {front.width_mm / 2, front.width_mm / 2, front.height_mm / 2});
}

std::optional<Grid> grid_of_other_image(const io::Deck& deck) {
  for (const char* key : {"phantom.file", "solver.initial"}) {
    const auto name = deck.find<std::string>(key);
    if (!name || *name == "fbp" || io::format_of(io::Location(*name).path) == io::Format::raw)
      continue;
    if (const io::Image image = any_image_from(deck, key, {}); image.has_spacing) return image.grid;
  }
  return std::nullopt;
}

Grid grid_from_keys(const io::Deck& deck, std::optional<Grid> usual) {
  const auto shape = deck.find<std::vector<double>>("image.shape");
  const auto size = deck.find<std::vector<double>>("image.voxel_size_mm");
  if (!usual) deck.refuse("image.shape", "is needed, with image.voxel_size_mm, or else image.like");
  Grid grid = *usual;
  if (size) grid.voxel_mm = to_point(*size);
  for (int axis = 0; axis < 3; ++axis) {
    grid.shape[axis] = shape ? static_cast<Index>((*shape)[axis])
                             : voxels_across(usual->extent(axis), grid.voxel_mm[axis]);
  }
  if (!shape && !size) return *usual;
  return Grid::centred(grid.shape, grid.voxel_mm);
}

}  // namespace

Grid grid_from(io::Deck& deck, const Geometry& geometry, const io::Matrix& stored) {
  deck.choose_between("image.like", "image.shape");
  deck.choose_between("image.like", "image.voxel_size_mm");
  // A matrix that knows nothing of its image gives a line of voxels.
  const bool has_grid = stored.grid && stored.grid->shape != Shape{stored.rows->columns(), 1, 1};
  Grid grid;
  if (const auto like = deck.find<std::string>("image.like")) {
    grid = turned_for(deck, io::format_of(io::Location(*like).path) == io::Format::nifti,
                      {io::read_grid(*like), {}})
               .grid;
  } else if (has_grid) {
    grid = grid_from_keys(deck, stored.grid);
  } else {
    auto usual = deck.given("image.shape") && deck.given("image.voxel_size_mm")
                     ? Grid{}
                     : grid_of_other_image(deck);
    if (!usual && stored.rows) usual = Grid::centred({stored.rows->columns(), 1, 1}, {1, 1, 1});
    const bool from_image =
        usual && !deck.given("image.shape") && !deck.given("image.voxel_size_mm");
    grid = grid_from_keys(deck, usual ? usual : usual_grid(geometry));
    if (const auto* table = std::get_if<CrystalTable>(&geometry); table != nullptr && !from_image)
      grid.origin_mm[2] += axial_middle(*table);
  }
  if (const auto centre = deck.find<std::vector<double>>("image.centre_mm")) {
    grid = Grid::centred(grid.shape, grid.voxel_mm);
    for (int axis = 0; axis < 3; ++axis) grid.origin_mm[axis] += (*centre)[axis];
  }
  if (!grid.valid()) {
    const double voxels = static_cast<double>(grid.shape[0]) * static_cast<double>(grid.shape[1]) *
                          static_cast<double>(grid.shape[2]);
    fail(Status::data,
         "the image would have {:.3g} voxels, and need {} of memory for one copy; the limit is {} "
         "voxels",
         voxels, format_bytes(4 * voxels), format_count(max_voxels));
  }
  if (stored.rows &&
      (grid.voxels() != stored.rows->columns() || (has_grid && grid.shape != stored.grid->shape))) {
    fail(Status::data,
         "{}: the matrix has {} columns{}, but the deck's image is {}, which makes {}",
         deck.get<std::string>("matrix.file"), stored.rows->columns(),
         has_grid ? " for " + format_grid(*stored.grid) : "", format_grid(grid), grid.voxels());
  }
  if (stored.grid && !stored.model.empty() && !grid.matches(*stored.grid)) {
    fail(Status::data, "{}: the matrix was built for {}, but the deck's image is {}",
         deck.get<std::string>("matrix.file"), format_grid(*stored.grid), format_grid(grid));
  }
  return grid;
}

}  // namespace recko::pet
