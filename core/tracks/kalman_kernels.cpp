#include "core/device/kokkos.hpp"
#include "core/tracks/plain_filter.hpp"

namespace recko::tracks {
namespace {

/// A warp holds a bunch, so each row is one line of memory.
template <class Real>
struct ThreadRows {
  const Real* __restrict__ rows;
  Real* __restrict__ results;

  KOKKOS_INLINE_FUNCTION Real operator()(Index i) const { return rows[i * bunch_tracks]; }
  KOKKOS_INLINE_FUNCTION Real either(bool condition, int i, int j) const {
    return (*this)(condition ? i : j);
  }
  KOKKOS_INLINE_FUNCTION void store(Field field, Real value) const {
    results[static_cast<Index>(field) * bunch_tracks] = value;
  }
};

template <class Real, bool OwnErrors>
struct FitKernel {
  PackedTracks<Real> tracks;
  FitOptions<Real> options;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const Index g = i / bunch_tracks, lane = i % bunch_tracks;
    const Bunch bunch = tracks.bunches[g];
    fit_track<Real, Real, OwnErrors>(
        options, bunch.hits,
        ThreadRows<Real>{tracks.rows + Index{bunch.first_row} * bunch_tracks + lane,
                         tracks.results + g * result_rows(OwnErrors) * bunch_tracks + lane});
  }
};

}  // namespace

template <class Real>
void fit_on_device(const PackedTracks<Real>& tracks, const FitOptions<Real>& options) {
  const Range<DeviceSpace> range(0, tracks.count * bunch_tracks);
  if (tracks.own_errors)
    return Kokkos::parallel_for("tracks::kalman::fit", range,
                                FitKernel<Real, true>{tracks, options});
  Kokkos::parallel_for("tracks::kalman::fit", range, FitKernel<Real, false>{tracks, options});
}

template void fit_on_device(const PackedTracks<float>&, const FitOptions<float>&);
template void fit_on_device(const PackedTracks<double>&, const FitOptions<double>&);

void fit_plainly_in(Place place, const PlainHit<float>* hits, std::span<PlainTrack<float>> tracks) {
  const auto all = view(tracks);
  parallel_for(
      place, "tracks::kalman::plain", std::ssize(tracks),
      KOKKOS_LAMBDA(Index i) { fit_plainly(hits, false, all(i)); });
}

}  // namespace recko::tracks
