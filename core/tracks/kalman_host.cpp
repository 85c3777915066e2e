#include <array>

#include "core/device/lanes.hpp"
#include "core/tracks/kalman.hpp"

namespace recko::tracks {
namespace {

template <class Real>
struct LaneRows {
  using V = typename Register<Real>::Type;

  const Real* rows;
  Real* results;

  V operator()(Index i) const { return Register<Real>::load(rows + i * bunch_tracks); }

  template <class Mask>
  V either(Mask condition, int i, int j) const {
    const V yes = (*this)(i), no = (*this)(j);
    return condition ? yes : no;
  }

  void store(Field field, V value) const {
    Register<Real>::store(results + static_cast<Index>(field) * bunch_tracks, value);
  }
};

template <class Real, bool OwnErrors>
[[gnu::flatten]] void fit_bunches(const PackedTracks<Real>& tracks, const FitOptions<Real> options,
                                  Index begin, Index end) {
  constexpr int lanes = Register<Real>::lanes;
  constexpr Index numbers = Index{result_rows(OwnErrors)} * bunch_tracks;
  constexpr Index line = 64 / sizeof(Real);
  alignas(64) std::array<Real, numbers> results;
  for (Index g = begin; g < end; ++g) {
    const auto [first_row, hits] = tracks.bunches[g];
    const Real* rows = tracks.rows + Index{first_row} * bunch_tracks;
    // The rows are read out of order, which the processor's own prefetching does not follow.
    const Real* ahead =
        tracks.rows + Index{tracks.bunches[std::min(g + 2, end - 1)].first_row} * bunch_tracks;
    const Index share = Index{rows_of_bunch(hits, OwnErrors)} * lanes;
    for (int lane = 0; lane < bunch_tracks; lane += lanes, ahead += share) {
      for (Index i = 0; i < share; i += line) __builtin_prefetch(ahead + i);
      fit_track<Real, typename Register<Real>::Type, OwnErrors>(
          options, hits, LaneRows<Real>{rows + lane, results.data() + lane});
    }
    stream_lines(tracks.results + g * numbers, results.data(), sizeof(results));
  }
  finish_streaming();
}

}  // namespace

template <class Real>
void fit_on_thread(const PackedTracks<Real>& tracks, const FitOptions<Real>& options, Index begin,
                   Index end) {
  tracks.own_errors ? fit_bunches<Real, true>(tracks, options, begin, end)
                    : fit_bunches<Real, false>(tracks, options, begin, end);
}

template void fit_on_thread(const PackedTracks<float>&, const FitOptions<float>&, Index, Index);
template void fit_on_thread(const PackedTracks<double>&, const FitOptions<double>&, Index, Index);

}  // namespace recko::tracks
