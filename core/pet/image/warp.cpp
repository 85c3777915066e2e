#include "core/pet/image/warp.hpp"

#include "core/device/kokkos.hpp"
#include "core/pet/image/image_kernels.hpp"

namespace recko::pet {

Point DisplacementField::travel_mm() const {
  Point most{};
  for (Index i = 0; i < std::ssize(mm); ++i)
    most[i / grid.voxels()] = std::max<double>(most[i / grid.voxels()], std::abs(mm[i]));
  return most;
}

Point travel_mm(const Grid& box, const Pose& pose) {
  Point most{};
  for (Index corner = 0; corner < 8; ++corner) {
    const Point from =
        box.centre({corner % 2 * (box.shape[0] - 1), corner / 2 % 2 * (box.shape[1] - 1),
                    corner / 4 * (box.shape[2] - 1)});
    const Point way = difference(pose(from), from);
    for (int axis = 0; axis < 3; ++axis) most[axis] = std::max(most[axis], std::abs(way[axis]));
  }
  return most;
}

Grid grown(Grid grid, const Point& margin_mm) {
  for (int axis = 0; axis < 3; ++axis) {
    const double more =
        std::clamp(std::ceil(margin_mm[axis] / grid.voxel_mm[axis] - 1e-3), 0.0, 1e6);
    grid.shape[axis] += 2 * static_cast<Index>(more);
    grid.origin_mm[axis] -= more * grid.voxel_mm[axis];
  }
  return grid;
}

struct WarpKernel {
  Lattice from;
  Lattice to;
  int further_planes;
  int count;
  const IndexMap* maps;
  const float* field;  ///< Null for poses.
  Lattice field_lattice;
  IndexMap to_field;
  Indices per_mm;  ///< Of `to`.
  const float* evenness;

  KOKKOS_INLINE_FUNCTION Indices place_of(const IndexMap& map, const Indices& at) const {
    Indices place = map(at);
    if (field == nullptr) return place;
    field_lattice.around(field_lattice.nearest(to_field(at)), [&](int voxel, float part) {
      for (int axis = 0; axis < 3; ++axis)
        place[axis] += part * per_mm[axis] * field[axis * field_lattice.voxels() + voxel];
    });
    return place;
  }

  /// Calls visit(voxel of `to`, part) for the entries of a voxel's column of W.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void column(Index voxel, const Visit& visit) const {
    Indices at = from.indices(voxel);
    const auto plane = static_cast<int>(at[2]);
    const int last = plane + (plane == from.shape[2] - 1 ? further_planes : 0);
    for (int z = plane == 0 ? -further_planes : plane; z <= last; ++z) {
      at[2] = static_cast<float>(z);
      for (int k = 0; k < count; ++k) {
        const IndexMap map = maps[k];
        to.around(place_of(map, at), [&](int target, float part) {
          visit(target, map.weight * part * (evenness != nullptr ? evenness[target] : 1));
        });
      }
    }
  }

  /// That of a voxel of `from` once it is displaced, in voxels of `to`.
  KOKKOS_INLINE_FUNCTION float volume(const Indices& at) const {
    std::array<Point, 3> edges{};
    for (int k = 0; k < 6; ++k) {
      Indices face = at;
      face[k / 2] += k % 2 == 0 ? 0.5F : -0.5F;
      const Indices place = place_of(maps[0], face);
      edges[k / 2] = moved(edges[k / 2], k % 2 == 0 ? 1 : -1, {place[0], place[1], place[2]});
    }
    return fmaxf(static_cast<float>(dot(edges[0], cross(edges[1], edges[2]))), 0);
  }
};

namespace {

/// Adds up amounts as whole multiples of a unit. With no `values`, the amounts are the volumes of
/// the voxels of `padded`, which has `margin` more on each side.
struct Push {
  WarpKernel warp;
  const float* values;
  Lattice padded{};
  Indices margin{};
  double per_unit = 1;
  std::uint64_t* sums = nullptr;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    float amount = 0;
    const auto give = [&](int voxel, float part) {
      Kokkos::atomic_add(sums + voxel, whole_number(amount * part));
    };
    if (values != nullptr) {
      amount = static_cast<float>(per_unit * values[i]);
      if (amount > 0) warp.column(i, give);
      return;
    }
    Indices at = padded.indices(i);
    for (int axis = 0; axis < 3; ++axis) at[axis] -= margin[axis];
    amount = static_cast<float>(per_unit) * warp.volume(at);
    warp.to.around(warp.place_of(warp.maps[0], at), give);
  }
};

void add_up(Place place, Push push, Index sources, float largest, std::span<float> to) {
  Array<std::uint64_t> own(memory_of(place), "pet::warp::sums", std::ssize(to));
  own.zero();
  const double unit = largest > 0 ? largest * 0x1p-40 : 1;
  push.per_unit = 1 / unit;
  push.sums = own.data();
  parallel_for(place, "pet::warp::push", sources, push);
  const auto sums = view(own.span());
  const auto results = view(to);
  parallel_for(
      place, "pet::warp::take", own.size(), KOKKOS_LAMBDA(Index j) {
        results(j) = static_cast<float>(unit * static_cast<double>(sums(j)));
      });
  fence(place);
}

/// Where a field tears the tissue apart, nothing can fill the gap.
void invert_cover(Place place, const Vector<float>& cover) {
  parallel_for(
      place, "pet::warp::evenness", static_cast<Index>(cover.size()),
      KOKKOS_LAMBDA(Index j) { cover(j) = 1 / fmaxf(cover(j), 0.3F); });
}

void pull(Place place, const WarpKernel& warp, const float* to, float factor,
          const Vector<float>& from) {
  parallel_for(
      place, "pet::warp::pull", static_cast<Index>(from.size()), KOKKOS_LAMBDA(Index j) {
        float sum = 0;
        warp.column(j, [&](int voxel, float part) { sum += part * to[voxel]; });
        from(j) += factor * sum;
      });
  fence(place);
}

int planes_beyond(const Warp::Grids& grids, const Point& travel) {
  const Index more = grown(grids.from, travel).shape[2] - grids.from.shape[2];
  return grids.continued ? static_cast<int>(more / 2) : 0;
}

}  // namespace

Warp::Warp(Place place, const Grids& grids, std::span<const WeightedPose> poses)
    : place_(place), grids_(grids) {
  std::vector<IndexMap> maps;
  for (const auto& [pose, weight] : poses) {
    maps.push_back(IndexMap::of(grids.from, pose, grids.to, weight));
    further_planes_ =
        std::max(further_planes_, planes_beyond(grids, travel_mm(grids.from, pose.inverse())));
  }
  maps_ = {memory_of(place), "pet::warp::maps", maps};
}

Warp::Warp(Place place, const Grids& grids, const DisplacementField& field)
    : Warp(place, grids, std::array{WeightedPose{{}, 1}}) {
  const Point travel = field.travel_mm();
  further_planes_ = planes_beyond(grids, travel);
  field_grid_ = field.grid;
  field_ = {memory_of(place), "pet::warp::field", field.mm};
  const Grid padded = grown(grids.from, moved(travel, 1, grids.from.voxel_mm));
  Push push{kernel(), nullptr, Lattice(padded.shape)};
  for (int axis = 0; axis < 3; ++axis)
    push.margin[axis] = static_cast<float>(padded.shape[axis] - grids.from.shape[axis]) / 2;
  evenness_ = {memory_of(place), "pet::warp::evenness", grids.to.voxels()};
  add_up(place, push, padded.voxels(), 1, evenness_.span());
  invert_cover(place, view(evenness_.span()));
}

WarpKernel Warp::kernel() const {
  const auto per_mm = [&](int axis) { return static_cast<float>(1 / grids_.to.voxel_mm[axis]); };
  return {Lattice(grids_.from.shape),
          Lattice(grids_.to.shape),
          further_planes_,
          static_cast<int>(maps_.size()),
          maps_.data(),
          field_.data(),
          Lattice(field_grid_.shape),
          IndexMap::of(grids_.from, {}, field_grid_),
          {per_mm(0), per_mm(1), per_mm(2)},
          evenness_.data()};
}

void Warp::push(std::span<const float> from, std::span<float> to) const {
  const Index sources = grids_.from.voxels();
  add_up(place_, {kernel(), from.data()}, sources, largest_of(place_, from.first(sources)),
         to.first(grids_.to.voxels()));
}

void Warp::add_pulled(std::span<const float> to, float factor, std::span<float> from) const {
  pull(place_, kernel(), to.data(), factor, view(from.first(grids_.from.voxels())));
}

}  // namespace recko::pet
