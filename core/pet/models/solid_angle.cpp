#include "core/pet/models/solid_angle.hpp"

#include "core/device/runtime.hpp"
#include "core/pet/models/crystal_box.hpp"

namespace recko::pet {
namespace {

constexpr int half_nodes = SolidAngleTables::half_nodes;
constexpr int nodes = SolidAngleTables::nodes;

/// Crystals whose areas agree this well at a few nodes share a table.
constexpr double alike = 0.004;
constexpr auto probes = std::to_array<std::array<int, 2>>({{0, 0},
                                                           {3, 0},
                                                           {-3, 0},
                                                           {0, 4},
                                                           {0, -4},
                                                           {6, 0},
                                                           {-6, 0},
                                                           {0, 6},
                                                           {0, -6},
                                                           {8, 0},
                                                           {-8, 0},
                                                           {0, 8},
                                                           {0, -8},
                                                           {5, 5},
                                                           {-5, -5}});

double tangent_at(int node) {
  const double t = double{SolidAngleTables::last_node} * node / half_nodes;
  return t * std::abs(t) / (1 - t * t);
}

CrystalFace::Way rounded(const Point& point) {
  return {static_cast<float>(point[0]), static_cast<float>(point[1]), static_cast<float>(point[2])};
}

/// One crystal, and those that can shade it.
class Surroundings {
 public:
  Surroundings(const CrystalTable& table, const NearCrystals& near, Index crystal)
      : own_(table.crystals[crystal]), mu_(table.attenuation_per_mm) {
    const Crystal& own = table.crystals[crystal];
    reach_ = std::min(50.0, 3 * own.depth_mm) + own.width_mm + own.height_mm;
    std::vector<Index> found;
    near.find(own.centre, reach_, found);
    for (const Index i : found) {
      const bool is_real = i < table.size() - table.clusters;
      if (is_real && dot(table.crystals[i].axis, own.axis) > 0)
        boxes_.emplace_back(table.crystals[i]);
    }
  }

  /// a / cosine, by the midpoint rule across the face and Gauss's rule in depth.
  float at(int across, int up) {
    const Point slanted =
        moved(moved(own_.axes[2], tangent_at(across), own_.axes[0]), tangent_at(up), own_.axes[1]);
    Path back({own_.centre, moved(own_.centre, -2 * reach_, unit(slanted))});
    find_shading(back.direction);
    double sum = 0;
    for (const auto& [depth, weight] :
         {std::pair{0.1127, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8873, 5.0 / 18}}) {
      for (const double x : {0.125, 0.375, 0.625, 0.875}) {
        for (const double y : {0.125, 0.375, 0.625, 0.875}) {
          back.from = own_.point(std::array{x, y, depth}.data());
          double way = 0;
          for (const CrystalBox* box : shading_) way += box->chord(back);
          sum += weight / 16 * std::exp(-mu_ * way);
        }
      }
    }
    return static_cast<float>(mu_ * own_.volume() * sum * norm(slanted));
  }

 private:
  /// Those whose outlines, seen along the direction, may meet the crystal's.
  void find_shading(const Point& direction) {
    const Point side = unit(cross(direction, own_.axes[1]));
    const Point up = cross(direction, side);
    shading_.clear();
    for (const CrystalBox& box : boxes_) {
      const Point way = difference(box.centre, own_.centre);
      const auto overlap = [&](const Point& along) {
        return std::abs(dot(way, along)) < box.reach(along) + own_.reach(along);
      };
      if (overlap(side) && overlap(up)) shading_.push_back(&box);
    }
  }

  CrystalBox own_;
  double mu_;
  double reach_;
  std::vector<CrystalBox> boxes_;
  std::vector<const CrystalBox*> shading_;
};

}  // namespace

SolidAngle::SolidAngle(const PairLines& lines) {
  for (const Crystal& crystal : lines.table().crystals) {
    const auto [across, up, deep] = frame_of(crystal);
    faces_.push_back({rounded(lines.end(std::ssize(faces_))),
                      {rounded(across), rounded(up), rounded(deep)},
                      static_cast<float>(crystal.width_mm * crystal.height_mm)});
  }
  tabulate(lines);
  scale_ = static_cast<float>(1 / central_pair(lines));
}

/// Only the lowest of a crystal's mirror images is looked at. The others mirror its frame.
void SolidAngle::tabulate(const PairLines& lines) {
  const CrystalTable& table = lines.table();
  const auto lowest_image = [&](Index i) {
    std::pair lowest{i, 0U};
    for (unsigned axes = 1; axes < 8; ++axes) {
      if (lines.has_mirror(axes)) lowest = std::min(lowest, {lines.mirror_crystal(i, axes), axes});
    }
    return lowest;
  };
  std::vector<Index> deep;
  for (Index i = 0; i < table.size() - table.clusters; ++i) {
    if (table.crystals[i].depth_mm > 0 && lowest_image(i).first == i) deep.push_back(i);
  }
  if (deep.empty()) return;
  const NearCrystals near(table.crystals, table.crystals[deep[0]].depth_mm);
  std::vector<std::array<float, probes.size()>> marks(deep.size());
  for_each_range("pet::solid_angle::probe", std::ssize(deep), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Surroundings around(table, near, deep[i]);
      std::ranges::transform(probes, marks[i].begin(),
                             [&](const auto& node) { return around.at(node[0], node[1]); });
    }
  });
  std::vector<Index> kinds;
  for (Index i = 0; i < std::ssize(deep); ++i) {
    const auto same = std::ranges::find_if(kinds, [&](Index other) {
      return std::ranges::equal(marks[i], marks[other],
                                [](float a, float b) { return std::abs(a - b) <= alike * a; });
    });
    faces_[deep[i]].table = static_cast<std::int32_t>(same - kinds.begin());
    if (same == kinds.end()) kinds.push_back(i);
  }
  tables_.resize(kinds.size() * nodes * nodes);
  for_each_range("pet::solid_angle::tabulate", std::ssize(kinds), [&](Index begin, Index end) {
    for (Index kind = begin; kind < end; ++kind) {
      Surroundings around(table, near, deep[kinds[kind]]);
      for (int node = 0; node < nodes * nodes; ++node)
        tables_[kind * nodes * nodes + node] =
            around.at(node % nodes - half_nodes, node / nodes - half_nodes);
    }
  });
  for (Index i = 0; i < table.size(); ++i) {
    const auto [lowest, axes] = lowest_image(i);
    const auto frame = frame_of(table.crystals[lowest]);
    for (int k = 0; k < 3; ++k) faces_[i].frame[k] = rounded(mirrored(frame[k], axes));
    faces_[i].table = faces_[lowest].table;
    // A cluster stops photons as a lone face of its depth does.
    if (i >= table.size() - table.clusters && table.crystals[i].depth_mm > 0)
      faces_[i].area *=
          static_cast<float>(-std::expm1(-table.attenuation_per_mm * table.crystals[i].depth_mm));
  }
}

/// The crystal nearest to the middle, and the nearest of those that it faces most squarely.
double SolidAngle::central_pair(const PairLines& lines) const {
  const Index count = lines.crystals() - lines.table().clusters;
  Point middle{};
  for (Index i = 0; i < count; ++i)
    middle = moved(middle, 1 / static_cast<double>(count), lines.end(i));
  const auto least = [&](const auto& measure) {
    Index best = 0;
    for (Index i = 1; i < count; ++i) best = measure(i) < measure(best) - 1e-6 ? i : best;
    return best;
  };
  const Index first = least([&](Index i) { return norm(difference(lines.end(i), middle)); });
  const Index second = least([&](Index i) {
    const Point way = difference(lines.end(first), lines.end(i));
    const double cosine = dot(unit(way), lines.table().crystals[first].axis);
    const bool faces_back = cosine > 0 && dot(way, lines.table().crystals[i].axis) < 0;
    return faces_back ? norm(way) / std::pow(cosine, 8) : 1e300;
  });
  const double factor = first != second ? (*this)(first, second) : 0;
  return factor > 0 ? factor : 1;
}

}  // namespace recko::pet
