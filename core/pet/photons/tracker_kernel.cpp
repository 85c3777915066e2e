#include "core/pet/photons/tracker.hpp"

#include "core/device/kokkos.hpp"

namespace recko::pet {
namespace {

struct Photon {
  Point place;
  Point way;
  double kev = 511;
  double mm = 0;  ///< Of its path so far.
  std::uint32_t scatters = 0;
};

/// At a random angle about `axis`.
KOKKOS_INLINE_FUNCTION Point turned_from(const Point& axis, double cosine, Random& random) {
  const Point side = cross(axis, std::abs(axis[2]) < 0.9 ? Point{0, 0, 1} : Point{1, 0, 0});
  const double sine = std::sqrt((1 - cosine * cosine) / dot(side, side));
  const double angle = 2 * std::numbers::pi * random.uniform();
  return moved(moved(moved({}, cosine, axis), sine * std::cos(angle), side), sine * std::sin(angle),
               cross(axis, side));
}

struct Track {
  Absorber absorber;
  EnergyWindow window;
  double least_kev;
  Grid grid;
  Vector<std::int32_t> voxels;
  Vector<double> sums;
  Grid mu_grid;
  Vector<float> mu;
  double largest_mu;
  std::uint64_t seed;
  Index first;
  Vector<TrackedPair> pairs;
  std::uint32_t* found;

  KOKKOS_INLINE_FUNCTION Point origin(Random& random) const {
    auto high = static_cast<Index>(sums.size()) - 1;
    const double drawn = random.uniform() * sums(high);
    for (Index low = 0; low < high;) {
      const Index middle = (low + high) / 2;
      if (sums(middle) < drawn)
        low = middle + 1;
      else
        high = middle;
    }
    Point place = grid.centre(grid.indices(voxels(high)));
    for (int axis = 0; axis < 3; ++axis)
      place[axis] += (random.uniform() - 0.5) * grid.voxel_mm[axis];
    return place;
  }

  KOKKOS_INLINE_FUNCTION double mu_at(const Point& place) const {
    Shape at{};
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp<Index>(
          static_cast<Index>((place[axis] - mu_grid.low_edge(axis)) / mu_grid.voxel_mm[axis]), 0,
          mu_grid.shape[axis] - 1);
    return mu(mu_grid.voxel(at[0], at[1], at[2]));
  }

  /// Moves a photon to where it next scatters. False if it leaves the map instead.
  KOKKOS_INLINE_FUNCTION bool advance(Photon& photon, Random& random) const {
    if (largest_mu == 0) return false;
    Path path({photon.place, moved(photon.place, 1e7, photon.way)});
    path.clip(mu_grid);
    const double free_path =
        1 / (largest_mu * (photon.scatters == 0 ? 1 : relative_attenuation(photon.kev)));
    for (double mm = path.begin;;) {
      mm -= free_path * std::log(random.uniform());
      if (mm >= path.end) return false;
      const Point place = moved(photon.place, mm, photon.way);
      if (random.uniform() * largest_mu > mu_at(place)) continue;
      photon.place = place;
      photon.mm += mm;
      return true;
    }
  }

  /// The crystal that counts it, or -1.
  KOKKOS_INLINE_FUNCTION std::int32_t follow(Photon& photon, Random& random) const {
    while (advance(photon, random)) {
      double cosine = 2 * random.uniform() - 1;
      while (random.uniform() > klein_nishina(photon.kev, cosine))
        cosine = 2 * random.uniform() - 1;
      photon.kev = scattered_kev(photon.kev, cosine);
      if (photon.kev < least_kev) return -1;
      photon.way = turned_from(photon.way, cosine, random);
      ++photon.scatters;
    }
    const Absorber::Hit hit = absorber(photon.place, photon.way, random.bits());
    if (hit.crystal < 0 || random.uniform() > window.chance(photon.kev)) return -1;
    photon.mm += hit.mm;
    return hit.crystal;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    Random random(seed, first + i);
    const Point place = origin(random);
    const double rise = 2 * random.uniform() - 1;
    Photon one{place, turned_from({0, 0, 1}, rise, random)};
    Photon other{place, moved({}, -1, one.way)};
    const std::int32_t a = follow(one, random);
    const std::int32_t b = a < 0 ? -1 : follow(other, random);
    if (b < 0 || a == b) return;
    pairs(Kokkos::atomic_fetch_add(found, 1U)) = {
        static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b),
        one.scatters + other.scatters, static_cast<float>((one.mm - other.mm) / 2)};
  }
};

}  // namespace

std::vector<TrackedPair> PhotonTracker::track(std::uint64_t seed, Index first, Index count) const {
  const Array<TrackedPair> pairs(memory_of(place_), "pet::photons::pairs", count);
  Array<std::uint32_t> found(memory_of(place_), "pet::photons::found", 1);
  found.zero();
  parallel_for(place_, "pet::photons::track", count,
               Track{crystals_.view(), window_, window_.least_kev(), grid_, view(voxels_.span()),
                     view(sums_.span()), mu_grid_, view(mu_.span()), largest_mu_, seed, first,
                     view(pairs.span()), found.data()});
  std::vector<TrackedPair> seen(found.to_vector()[0]);
  copy_bytes(Memory::host, seen.data(), pairs.memory(), pairs.data(), std::span(seen).size_bytes());
  std::ranges::sort(seen, {}, &TrackedPair::decay);
  return seen;
}

}  // namespace recko::pet
