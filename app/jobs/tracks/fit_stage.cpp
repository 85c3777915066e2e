// Straight tracks: the Kalman filter on each particle's hits.

#include <cmath>

#include "app/jobs/tracks/stage.hpp"
#include "core/tracks/fitter.hpp"

namespace recko::tracks {
namespace {

constexpr std::array<std::pair<const char*, Field>, 12> fitted_columns{{{"chi2", Field::chi2},
                                                                        {"x", Field::x},
                                                                        {"y", Field::y},
                                                                        {"z", Field::z},
                                                                        {"tx", Field::tx},
                                                                        {"ty", Field::ty},
                                                                        {"cov_x_x", Field::ax},
                                                                        {"cov_x_tx", Field::bx},
                                                                        {"cov_tx_tx", Field::cx},
                                                                        {"cov_y_y", Field::ay},
                                                                        {"cov_y_ty", Field::by},
                                                                        {"cov_ty_ty", Field::cy}}};

struct LinePull {
  const char* name;
  Field value, variance;
  double Line::* position;  ///< Null for a slope.
  double Line::* slope;
};

constexpr std::array<LinePull, 4> line_pulls{
    {{"pull_x", Field::x, Field::ax, &Line::x, &Line::tx},
     {"pull_y", Field::y, Field::ay, &Line::y, &Line::ty},
     {"pull_tx", Field::tx, Field::cx, nullptr, &Line::tx},
     {"pull_ty", Field::ty, Field::cy, nullptr, &Line::ty}}};

class FitStage final : public Stage {
 public:
  FitStage(const Settings& settings, PhaseTimes& times)
      : settings_(settings),
        contents_(settings.source->contents()),
        times_(times),
        fitter_(place_, settings.precision, settings.file_weights || contents_.given) {}

  Index process(std::span<Event> events, Index first, io::RowBlock& block) override {
    Stopwatch watch;
    pack(events);
    times_[Phase::copy] += watch.lap();
    for (const FitOptions<double>& fit : settings_.fits) {
      fitter_.fit(fit);
      fence(place_);
      times_[Phase::fit] += watch.lap();
      fitter_.download();
      times_[Phase::copy] += watch.lap();
      const bool is_first = &fit == settings_.fits.data();
      if (is_first) add_identities(events, first, block);
      const std::string prefix = is_first ? "/tracks/" : "/tracks/downstream_";
      for (const auto& column : fitted_columns)
        add_reals(block, prefix + column.first,
                  [&](Index i) { return fitter_.value(i, column.second); });
      add_pulls(fit, prefix, block);
      times_[Phase::analyse] += watch.lap();
    }
    return std::ssize(particles_);
  }

  std::vector<io::Chart> show(Event& event, const std::string& name,
                              io::Hdf5File& /*file*/) override {
    pack(std::span(&event, 1));
    fitter_.fit({.variance = settings_.fits[0].variance});
    fitter_.download();
    std::vector<io::Chart> charts{view(event, name + " from above", &Hit::z, &Hit::x),
                                  view(event, name + " from the side", &Hit::z, &Hit::y),
                                  view(event, name + " along the beam", &Hit::x, &Hit::y)};
    charts.back().to_scale = true;
    return charts;
  }

 private:
  void pack(std::span<Event> events) {
    std::vector<const Event*> pointers;
    for (Event& event : events) {
      if (!settings_.file_weights) event.weights.clear();
      pointers.push_back(&event);
    }
    fitter_.pack(pointers, settings_.fits[0].variance);
    fitter_.upload();
    particles_.clear();
    for (Index e = 0; e < std::ssize(events); ++e) {
      const Fitter::Tally& tally = fitter_.tallies()[e];
      for (const auto& track : std::span(fitter_.tracks()).subspan(tally.first_track, tally.tracks))
        particles_.push_back(&events[e].particles[track.particle]);
    }
    fence(place_);
  }

  bool is_backward(Index track) const { return std::signbit(fitter_.value(track, Field::q)); }

  template <class Value>
  void add_reals(io::RowBlock& block, const std::string& name, const Value& value) const {
    settings_.precision == Precision::binary32
        ? add_column<float>(block, name, std::ssize(particles_), value)
        : add_column<double>(block, name, std::ssize(particles_), value);
  }

  void add_identities(std::span<const Event> events, Index first, io::RowBlock& block) const {
    using Tally = Fitter::Tally;
    for (const auto& column : {std::pair("/per_event/tracks", &Tally::tracks),
                               {"/per_event/too_few_hits", &Tally::too_few_hits},
                               {"/per_event/same_z", &Tally::same_z}}) {
      add_column<int>(block, column.first, std::ssize(events),
                      [&](Index e) { return fitter_.tallies()[e].*column.second; });
    }
    auto& places = block.add<Index>("/tracks/event");
    for (const Tally& tally : fitter_.tallies()) places.insert(places.end(), tally.tracks, first++);
    const Index rows = std::ssize(particles_);
    add_column<Index>(block, "/tracks/particle", rows, [&](Index i) { return particles_[i]->id; });
    add_column<int>(block, "/tracks/hits", rows, [&](Index i) { return particles_[i]->hits; });
    add_column<int>(block, "/tracks/backward", rows, [&](Index i) { return is_backward(i); });
    add_reals(block, "/tracks/q", [&](Index i) { return std::abs(fitter_.value(i, Field::q)); });
    add_column<int>(block, "/tracks/ndof", rows,
                    [&](Index i) { return 2 * particles_[i]->hits - 4; });
  }

  void add_pulls(const FitOptions<double>& fit, const std::string& prefix,
                 io::RowBlock& block) const {
    // Slopes alone are those at the vertex, which say nothing of a track's far end.
    if (fit.downstream && !contents_.positions) return;
    for (const LinePull& pull : line_pulls) {
      if (!(pull.position != nullptr ? contents_.positions : contents_.slopes)) continue;
      add_column<float>(block, prefix + pull.name, std::ssize(particles_), [&](Index i) {
        // The state describes the track beyond the hit at which the fit ended.
        const Line& line =
            is_backward(i) == fit.downstream ? particles_[i]->below : particles_[i]->above;
        const double truth =
            pull.position == nullptr
                ? line.*pull.slope
                : line.*pull.position + line.*pull.slope * fitter_.value(i, Field::z);
        return (fitter_.value(i, pull.value) - truth) / std::sqrt(fitter_.value(i, pull.variance));
      });
    }
  }

  io::Chart view(const Event& event, const std::string& title, double Hit::* across,
                 double Hit::* up) const {
    io::Series lines{"fitted tracks", {}, {}}, hits{"hits", {}, {}, io::Series::Style::points};
    for (Index i = 0; i < std::ssize(particles_); ++i) {
      const auto value = [&](Field field) { return fitter_.value(i, field); };
      SortedHits sorted;
      sort_by_z(event, *particles_[i], sorted);
      for (const int end : {sorted[0], sorted[particles_[i]->hits - 1]}) {
        const double z = event.hits[end].z, d = z - value(Field::z);
        const Hit at{value(Field::x) + d * value(Field::tx), value(Field::y) + d * value(Field::ty),
                     z};
        add_point(lines, at.*across, at.*up);
      }
      add_point(lines, unknown, unknown);
    }
    for (const Hit& hit : event.hits) add_point(hits, hit.*across, hit.*up);
    return {title,
            across == &Hit::z ? "z (mm)" : "x (mm)",
            up == &Hit::x ? "x (mm)" : "y (mm)",
            {lines, hits}};
  }

  const Settings& settings_;
  Contents contents_;
  Place place_ = best_place();
  PhaseTimes& times_;
  Fitter fitter_;
  std::vector<const Particle*> particles_;  // Of each track.
};

}  // namespace

std::unique_ptr<Stage> make_fit_stage(const Settings& settings, PhaseTimes& times) {
  return std::make_unique<FitStage>(settings, times);
}

}  // namespace recko::tracks
