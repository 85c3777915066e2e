#include "core/tracks/fitter.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"

namespace recko::tracks {
namespace {

/// Two hits that single precision could not tell apart count as at one z.
bool has_same_z(const Event& event, const Particle& particle) {
  SortedHits sorted;
  sort_by_z(event, particle, sorted);
  for (int k = 1; k < particle.hits; ++k) {
    const double z = event.hits[sorted[k]].z;
    if (z - event.hits[sorted[k - 1]].z <= 1e-6 * std::max(1.0, std::abs(z))) return true;
  }
  return false;
}

template <class Real>
void fill_lane(const Event& event, const Particle& particle, bool own_errors, double variance,
               Real* lane) {
  const auto put = [&](double value) {
    *lane = static_cast<Real>(value);
    lane += bunch_tracks;
  };
  if (own_errors) {
    for (const double given : {particle.scattering, particle.backward})
      put(std::isnan(given) ? -1 : given);
  }
  SortedHits sorted;
  sort_by_z(event, particle, sorted);
  for (const int i : std::span(sorted).first(particle.hits)) {
    put(event.hits[i].x), put(event.hits[i].y), put(event.hits[i].z);
    for (int axis = 0; own_errors && axis < 2; ++axis)
      put(event.weights.empty() ? variance : 1 / event.weights[i][axis]);
  }
}

}  // namespace

void sort_by_z(const Event& event, const Particle& particle, SortedHits& sorted) {
  // Lists are short, and mostly in order already.
  int n = 0;
  for (const int hit : event.hits_of(particle)) {
    int k = n++;
    for (; k > 0 && event.hits[sorted[k - 1]].z > event.hits[hit].z; --k) sorted[k] = sorted[k - 1];
    sorted[k] = hit;
  }
}

Fitter::Fitter(Place place, Precision precision, bool own_errors)
    : place_(place),
      single_(precision == Precision::binary32),
      own_errors_(own_errors),
      bunches_(place, "tracks::fitter::bunches"),
      rows_(place, "tracks::fitter::hits"),
      results_(place, "tracks::fitter::results") {}

void Fitter::pack(std::span<const Event* const> events, double variance) {
  std::vector<Index> first_particle{0};
  for (const Event* event : events)
    first_particle.push_back(first_particle.back() + std::ssize(event->particles));
  std::vector<int> lengths(first_particle.back());  // 0 for a particle that is left out.
  tallies_.assign(events.size(), {});
  for_each_range("tracks::fitter::select", std::ssize(events), [&](Index begin, Index end) {
    for (Index e = begin; e < end; ++e) {
      Tally& tally = tallies_[e];
      Index at = first_particle[e];
      for (const Particle& particle : events[e]->particles) {
        int& count = particle.hits < 3                  ? tally.too_few_hits
                     : has_same_z(*events[e], particle) ? tally.same_z
                                                        : tally.tracks;
        ++count;
        lengths[at++] = &count == &tally.tracks ? particle.hits : 0;
      }
    }
  });
  make_bunches(events, lengths);
  single_ ? fill<float>(events, variance) : fill<double>(events, variance);
}

/// A track joins the open bunch of its length. Bunches thus follow the order of the events, which
/// keeps packing and unpacking within the cache, and gives all threads a like mix of lengths.
void Fitter::make_bunches(std::span<const Event* const> events, std::span<const int> lengths) {
  std::vector<Bunch> bunches;
  std::vector<int> open(most_hits_in_track + 1, -1);
  Index rows = 0;
  tracks_.clear();
  tracks_.reserve(lengths.size());
  used_lanes_.clear();
  const int* length = lengths.data();
  for (Index e = 0; e < std::ssize(events); ++e) {
    tallies_[e].first_track = std::ssize(tracks_);
    for (int particle = 0; particle < std::ssize(events[e]->particles); ++particle, ++length) {
      if (*length == 0) continue;
      int& bunch = open[*length];
      if (bunch < 0 || used_lanes_[bunch] == bunch_tracks) {
        bunch = narrow<int>((std::ssize(bunches) + 1) * bunch_tracks, "a batch") / bunch_tracks - 1;
        bunches.push_back({narrow<int>(rows, "a batch"), *length});
        used_lanes_.push_back(0);
        rows += rows_of_bunch(*length, own_errors_);
      }
      tracks_.push_back({particle, bunch * bunch_tracks + used_lanes_[bunch]++});
    }
  }
  const Index row_bytes = Index{single_ ? 4 : 8} * bunch_tracks;
  bunches_.resize(std::ssize(bunches));
  std::ranges::copy(bunches, bunches_.host());
  rows_.resize(rows * row_bytes);
  results_.resize(std::ssize(bunches) * result_rows(own_errors_) * row_bytes);
}

template <class Real>
void Fitter::fill(std::span<const Event* const> events, double variance) {
  const auto rows_of = [&](Index bunch) {
    return reinterpret_cast<Real*>(rows_.host()) +
           Index{bunches_.host()[bunch].first_row} * bunch_tracks;
  };
  for_each_range("tracks::fitter::pack", std::ssize(events), [&](Index begin, Index end) {
    for (Index e = begin; e < end; ++e) {
      for (const Track& track :
           std::span(tracks_).subspan(tallies_[e].first_track, tallies_[e].tracks)) {
        fill_lane(*events[e], events[e]->particles[track.particle], own_errors_, variance,
                  rows_of(track.slot / bunch_tracks) + track.slot % bunch_tracks);
      }
    }
  });
  // Spare lanes repeat the first, so that they compute with ordinary numbers.
  for (Index bunch = 0; bunch < bunches_.size(); ++bunch) {
    if (used_lanes_[bunch] == bunch_tracks) continue;
    Real* row = rows_of(bunch);
    for (int i = rows_of_bunch(bunches_.host()[bunch].hits, own_errors_); i > 0; --i) {
      std::fill(row + used_lanes_[bunch], row + bunch_tracks, row[0]);
      row += bunch_tracks;
    }
  }
}

void Fitter::upload() const {
  bunches_.upload();
  rows_.upload();
}

void Fitter::download() const {
  results_.download();
  fence(place_);
}

template <class Real>
void Fitter::fit_as(const FitOptions<double>& options, bool one_thread) const {
  const auto from = [&](const auto& mirror) {
    return one_thread ? mirror.host() : mirror.for_kernels();
  };
  const PackedTracks<Real> packed{from(bunches_), bunches_.size(), own_errors_,
                                  reinterpret_cast<const Real*>(from(rows_)),
                                  reinterpret_cast<Real*>(from(results_))};
  if (one_thread) return fit_on_thread(packed, options.as<Real>(), 0, packed.count);
  if (place_ == Place::device) return fit_on_device(packed, options.as<Real>());
  for_each_range("tracks::kalman::fit", packed.count, [&](Index begin, Index end) {
    fit_on_thread(packed, options.as<Real>(), begin, end);
  });
}

void Fitter::fit(const FitOptions<double>& options) const {
  single_ ? fit_as<float>(options, false) : fit_as<double>(options, false);
}

void Fitter::fit_on_one_thread(const FitOptions<double>& options) const {
  single_ ? fit_as<float>(options, true) : fit_as<double>(options, true);
}

}  // namespace recko::tracks
