#include "core/pet/corrections/attenuation.hpp"

#include "core/pet/models/models.hpp"

namespace recko::pet {

double typical_mu(std::span<const float> values) {
  double sum = 0;
  double squares = 0;
  for (const double mu : values) {
    sum += mu;
    squares += mu * mu;
  }
  return squares / sum;
}

DenseVoxels voxels_above(const MuMap& map, float mu, double low_z_mm, double high_z_mm) {
  const Shape& shape = map.grid.shape;
  const double half = map.grid.voxel_mm[2] / 2;
  const auto is_dense = [mu](float value) { return value > mu; };
  DenseVoxels found{shape, {}, 0};
  auto& [low, high, count] = found;
  for (Index line = 0; line < shape[1] * shape[2]; ++line) {
    const Index y = line % shape[1];
    const Index z = line / shape[1];
    const double z_mm = map.grid.centre({0, y, z})[2];
    if (z_mm + half <= low_z_mm || z_mm - half >= high_z_mm) continue;
    const auto row = std::span(map.values).subspan(line * shape[0], shape[0]);
    const Index first = std::ranges::find_if(row, is_dense) - row.begin();
    if (first == shape[0]) continue;
    const Index last = row.rend() - std::find_if(row.rbegin(), row.rend(), is_dense) - 1;
    count += std::ranges::count_if(row, is_dense);
    low = {std::min(low[0], first), std::min(low[1], y), std::min(low[2], z)};
    high = {std::max(high[0], last), std::max(high[1], y), std::max(high[2], z)};
  }
  return found;
}

MuMap without_air(const MuMap& map) {
  const DenseVoxels dense = voxels_above(map, 0);
  const Shape& high = dense.high;
  Shape low = dense.low;
  MuMap box{map.grid, {}, false};
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = std::min(low[axis], high[axis]);
    box.grid.shape[axis] = high[axis] - low[axis] + 1;
  }
  box.grid.origin_mm = map.grid.centre(low);
  box.values.reserve(box.grid.voxels());
  for (Index z = low[2]; z <= high[2]; ++z) {
    for (Index y = low[1]; y <= high[1]; ++y) {
      const auto row = map.values.begin() + map.grid.voxel(low[0], y, z);
      box.values.insert(box.values.end(), row, row + box.grid.shape[0]);
    }
  }
  return box;
}

bool fits_stir_rule(const Grid& grid, std::span<const float> values) {
  const double radius = stir_radius(grid);
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Point centre = grid.centre(grid.indices(voxel));
    if (values[voxel] > 0 && !within_radius(centre[0], centre[1], radius)) return false;
  }
  return true;
}

Attenuation::Attenuation(const Lines& lines, const MuMap& map, const Mirrors& mirrors)
    : lines_(lines), mirrors_(mirrors) {
  matrix_ = map.stir_rule ? stir_model(dynamic_cast<const SinogramLines&>(lines), map.grid)
                          : ray_model(lines, map.grid, 1e7);
  const Mirrors shared = shared_mirrors(lines, map.grid);
  const bool folded = std::ranges::all_of(
      mirrors, [&](unsigned axes) { return std::ranges::count(shared, axes) == 1; });
  projector_ = std::make_unique<ImageProjector>(Projection{*matrix_, &lines, map.grid, folded},
                                                folded ? mirrors : Mirrors{0});
  projector_->set_image(map.values, static_cast<float>(map.stir_rule ? map.grid.voxel_mm[0] : 1));
}

void Attenuation::project(std::span<const Index> rows, std::span<float> factors) {
  const std::vector<float> integrals = projector_->project(rows);
  for_each_range("pet::attenuation::factors", std::ssize(factors), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) factors[i] *= std::exp(-integrals[i]);
  });
}

void Attenuation::apply(std::span<const Index> rows, std::span<float> factors) {
  const Index count = std::ssize(mirrors_);
  if (projector_->lanes() == count) return project(rows, factors);
  std::vector<Index> images(rows.size());
  std::vector<float> own(rows.size());
  for (Index m = 0; m < count; ++m) {
    for_each_range("pet::attenuation::mirror", std::ssize(rows), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i)
        images[i] = std::max<Index>(0, lines_.mirror_row(rows[i], mirrors_[m]));
    });
    std::ranges::fill(own, 1);
    project(images, own);
    for (Index i = 0; i < std::ssize(rows); ++i) factors[i * count + m] *= own[i];
  }
}

std::vector<float> attenuation_factors(const Communicator& world, const Lines& lines,
                                       const MuMap& map,
                                       std::optional<std::span<const Index>> rows) {
  const Profiled region("pet::attenuation");
  const Orbits orbits(&lines,
                      rows ? Mirrors{0} : matrix_free_mirrors(shared_mirrors(lines, map.grid)));
  Attenuation attenuation(lines, map, orbits.mirrors());
  std::vector<float> result(rows ? std::ssize(*rows) : lines.rows());
  const Index batch = std::clamp<Index>(std::ssize(result) / (Index{8} * world.size()), 1, 1 << 21);
  for (Index first = world.rank() * batch; first < std::ssize(result);
       first += world.size() * batch) {
    const Index count = std::min(batch, std::ssize(result) - first);
    if (rows) {
      std::fill_n(&result[first], count, 1);
      attenuation.apply(rows->subspan(first, count), std::span(result).subspan(first, count));
      continue;
    }
    std::vector<Index> lowest(count);
    for_each_range("pet::attenuation::rows", count, [&](Index begin, Index end) {
      for (Index row = first + begin; row < first + end; ++row) {
        const bool has_line = lines.line(row).has_value();
        if (!has_line) result[row] = 1;
        lowest[row - first] = has_line && orbits.lowest(row) == row ? row : -1;
      }
    });
    std::erase(lowest, -1);
    std::vector<float> factors(lowest.size() * orbits.size(), 1);
    attenuation.apply(lowest, factors);
    for_each_range("pet::attenuation::spread", std::ssize(lowest), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto images = orbits.of(lowest[i]);
        for (int m = 0; m < orbits.size(); ++m) {
          if (images[m] >= 0) result[images[m]] = factors[i * orbits.size() + m];
        }
      }
    });
  }
  world.sum(result);
  return result;
}

}  // namespace recko::pet
