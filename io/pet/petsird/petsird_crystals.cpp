// From PETSIRD's boxes, which modules repeat and the scanner repeats again, to a table of crystals.

#include <numeric>

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "io/files/memory.hpp"
#include "io/pet/petsird/petsird.hpp"

namespace recko::io {
namespace {

/// Its middle, and its edges as vectors. A box without depth has the last as only a direction.
struct Box {
  Point middle{};
  std::array<Point, 3> ways{};
  Point lengths{};

  Box moved_by(const std::vector<float>& matrix) const {
    const auto turned = [&](const Point& p, double shifts) {
      Point image{};
      for (std::size_t i = 0; i < 3; ++i)
        image[i] = dot({matrix[4 * i], matrix[4 * i + 1], matrix[4 * i + 2]}, p) +
                   shifts * matrix[4 * i + 3];
      return image;
    };
    return {
        turned(middle, 1), {turned(ways[0], 0), turned(ways[1], 0), turned(ways[2], 0)}, lengths};
  }
};

/// The corners may come in any order.
Box box_of(const Json& corners) {
  Box box;
  std::vector<Point> points;
  for (const Json& corner : corners) {
    const auto c = floats_in(corner["c"]);
    points.push_back({c[0], c[1], c[2]});
    box.middle = moved(box.middle, 0.125, points.back());
  }
  for (int edge = 0; edge < 3; ++edge) {
    for (const Point& point : points) {
      const Point way = difference(point, points[0]);
      const auto is_across = [&](const Point& other) {
        return std::abs(dot(unit(way), other)) < 0.01;
      };
      const bool is_new = std::all_of(box.ways.begin(), box.ways.begin() + edge, is_across);
      if (is_new && norm(way) > 0 && (box.lengths[edge] == 0 || norm(way) < box.lengths[edge]))
        std::tie(box.ways[edge], box.lengths[edge]) = std::pair(unit(way), norm(way));
    }
  }
  if (box.lengths[2] == 0) box.ways[2] = cross(box.ways[0], box.ways[1]);
  return box;
}

/// The edges that are the width, the height and the depth. The last points at the axis, or for the
/// lid of a helmet, which no edge does, along it.
std::array<int, 3> roles_of(const std::vector<Box>& boxes) {
  Point inward{};
  Point upward{};
  for (const Box& box : boxes) {
    const Point radial = unit({box.middle[0], box.middle[1], 0});
    for (int edge = 0; edge < 3; ++edge) {
      inward[edge] += std::pow(dot(box.ways[edge], radial), 2);
      upward[edge] += std::pow(box.ways[edge][2], 2);
    }
  }
  const auto largest = [](const Point& p) {
    return static_cast<int>(std::ranges::max_element(p) - p.begin());
  };
  const bool is_lid = std::ranges::max(inward) < 0.6 * std::ssize(boxes) &&
                      std::ranges::max(upward) > 0.99 * std::ssize(boxes) &&
                      std::ranges::all_of(boxes, [&](const Box& box) {
                        return box.middle[2] * boxes[0].middle[2] > 0;
                      });
  const int depth = boxes[0].lengths[2] == 0 ? 2 : largest(is_lid ? upward : inward);
  const int first = depth == 0 ? 1 : 0;
  const int second = 3 - depth - first;
  return upward[second] > upward[first] ? std::array{first, second, depth}
                                        : std::array{second, first, depth};
}

/// By their depths. A layer starts where there is a step of over half a crystal.
void number_layers(std::span<pet::Crystal> module) {
  const auto depth = [&](std::size_t i) { return dot(module[i].centre, module[i].axis); };
  std::vector<std::size_t> order(module.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, depth);
  for (std::size_t i = 1; i < order.size(); ++i) {
    const double step = depth(order[i]) - depth(order[i - 1]);
    module[order[i]].layer =
        module[order[i - 1]].layer + (step > std::max(1.0, module[0].depth_mm / 2) ? 1 : 0);
  }
}

/// Modules that lie behind each other along the axis are one of recko's, numbered around it.
void number_modules(const std::vector<ModuleType>& types, pet::CrystalTable& table) {
  std::map<std::array<Index, 2>, std::vector<std::span<pet::Crystal>>> sectors;
  for (const ModuleType& type : types) {
    for (Index m = 0; m < type.modules; ++m) {
      const auto module =
          std::span(table.crystals).subspan(type.first_crystal + m * type.elements, type.elements);
      number_layers(module);
      Point middle{};
      for (const pet::Crystal& crystal : module)
        middle = moved(middle, 1 / static_cast<double>(type.elements), crystal.centre);
      const Index radius = std::llround(std::hypot(middle[0], middle[1]) + 0.123);
      const Index angle = std::llround(1e3 * std::atan2(middle[1] + 1e-3, middle[0]) + 0.123);
      sectors[{radius > 0 ? angle : 0, radius}].push_back(module);
    }
  }
  table.min_module_distance = 0;
  std::int32_t number = 0;
  for (const auto& [place, modules] : sectors) {
    for (const auto& module : modules) {
      for (pet::Crystal& crystal : module) crystal.module = sectors.size() > 1 ? number : -1;
    }
    ++number;
  }
}

}  // namespace

pet::CrystalTable petsird_crystals(const YardlReader& file, const Json& geometry,
                                   std::vector<ModuleType>& types) {
  pet::CrystalTable table;
  for (const Json& modules : geometry["replicatedModules"]) {
    const Json& elements = modules["object"]["detectingElements"];
    const ModuleType& type = types.emplace_back(ModuleType{
        table.size(), std::ssize(modules["transforms"]), std::ssize(elements["transforms"]), 1});
    if (type.crystals() == 0 || type.crystals() > pet::max_crystals - table.size())
      fail(Status::data, "{}: a type of module has no crystals, or there are over {} in all",
           file.name(), pet::max_crystals);
    require_memory(250 * static_cast<double>(type.crystals()), file.name());
    const Box shape = box_of(elements["object"]["shape"]["corners"]);
    std::vector<Box> in_module;
    for (const Json& element : elements["transforms"])
      in_module.push_back(shape.moved_by(floats_in(element["matrix"])));
    std::vector<Box> boxes;
    for (const Json& module : modules["transforms"]) {
      const auto matrix = floats_in(module["matrix"]);
      for (const Box& box : in_module) boxes.push_back(box.moved_by(matrix));
    }
    const auto [width, height, depth] = roles_of(boxes);
    for (const Box& box : boxes) {
      const Point axis = mirrored(box.ways[depth], dot(box.ways[depth], box.middle) < 0 ? 7 : 0);
      table.crystals.push_back(
          {box.middle, axis, box.lengths[width], box.lengths[height], box.lengths[depth]});
      if (!table.crystals.back().valid() || std::abs(norm(axis) - 1) > 0.01)
        fail(Status::data, "{}: crystal {} has an impossible place or shape", file.name(),
             table.size() - 1);
    }
  }
  if (table.size() < 2) fail(Status::data, "{}: its scanner has no two crystals", file.name());
  number_modules(types, table);
  return table;
}

}  // namespace recko::io
