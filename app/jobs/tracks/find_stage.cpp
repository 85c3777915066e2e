// Helices or circles: the finder on all of an event's hits.

#include <algorithm>

#include "app/jobs/tracks/stage.hpp"
#include "core/tracks/doubts.hpp"
#include "core/tracks/matching.hpp"

namespace recko::tracks {
namespace {

double phi_of(const Circle& circle) { return radians_per_unit * circle.phi; }

class FindStage final : public Stage {
 public:
  FindStage(const Settings& settings, PhaseTimes& times)
      : options_(settings.finder),
        contents_(settings.source->contents()),
        times_(times),
        finder_(place_, options_) {}

  std::string doubt(const Event& event) override { return doubt_about(event, place_, options_); }

  Index process(std::span<Event> events, Index first, io::RowBlock& block) override {
    Stopwatch watch;
    finder_.pack(events);
    finder_.upload();
    fence(place_);
    times_[Phase::copy] += watch.lap();
    finder_.find();
    fence(place_);
    times_[Phase::find] += watch.lap();
    finder_.download();
    times_[Phase::copy] += watch.lap();

    const auto found = finder_.tracks();
    rows_.clear();
    for (Index e = 0; e < std::ssize(events); ++e) {
      for (const FoundTrack& track : found[e]) rows_.push_back({&track, &events[e], nullptr});
    }
    add_column<int>(block, "/per_event/tracks", std::ssize(events),
                    [&](Index e) { return found[e].size(); });
    add_column<Index>(block, "/tracks/event", std::ssize(rows_),
                      [&](Index i) { return first + (rows_[i].event - events.data()); });
    add_circles(block);
    if (options_.uses_z) add_climbs(block);
    if (contents_.lists) add_matches(events, found, block);
    if (contents_.momenta) add_pulls(block);
    times_[Phase::analyse] += watch.lap();
    return std::ssize(rows_);
  }

  std::vector<io::Chart> show(Event& event, const std::string& name, io::Hdf5File& file) override {
    finder_.pack(std::span(&event, 1));
    finder_.upload();
    finder_.find();
    finder_.download();
    const auto found = finder_.tracks()[0];
    const auto votes = finder_.accumulator(0);
    const HoughGrid& grid = options_.grid;
    file.write<std::uint32_t>("/accumulator", votes, {grid.rows, grid.columns});
    file.set("/accumulator", "max_curvature_per_mm", grid.max_curvature);

    const io::Interval curvatures{-1e3 * grid.max_curvature, 1e3 * grid.max_curvature};
    io::Chart whole{"Its votes", "phi0 (rad)", "curvature (1/m)"};
    whole.map = {grid.columns, {votes.begin(), votes.end()}, {0, two_pi}, curvatures, "votes"};
    io::Chart part = whole;
    part.title = "A part, with the tracks found";
    const double middle = found.empty() ? 1 : phi_of(found[found.size() / 2].circle);
    const double start = std::clamp(middle - 0.25, 0.0, two_pi - 0.5);
    part.x = {start, start + 0.5};
    io::Series peaks{"", {}, {}, io::Series::Style::points};
    for (const FoundTrack& track : found) {
      if (std::abs(phi_of(track.circle) - start - 0.25) < 0.25)
        add_point(peaks, phi_of(track.circle), 1e3 * track.circle.curvature);
    }
    part.series = {peaks};
    return {view(event, name, found), whole, part};
  }

 private:
  struct Row {
    const FoundTrack* track;
    const Event* event;
    const Particle* particle;
  };

  void add_circles(io::RowBlock& block) const {
    const Index rows = std::ssize(rows_);
    const auto circle = [&](Index i) -> const Circle& { return rows_[i].track->circle; };
    const double at_1_gev = options_.barrel.curvature(1, 1);
    add_column<int>(block, "/tracks/charge", rows,
                    [&](Index i) { return circle(i).curvature / at_1_gev < 0 ? -1 : 1; });
    add_column<float>(block, "/tracks/pt", rows,
                      [&](Index i) { return std::abs(at_1_gev / circle(i).curvature); });
    add_column<double>(block, "/tracks/phi", rows, [&](Index i) { return phi_of(circle(i)); });
    for (const auto& column : {std::pair("/tracks/curvature", &Circle::curvature),
                               {"/tracks/cov_phi_phi", &Circle::phi_variance},
                               {"/tracks/cov_phi_curvature", &Circle::covariance},
                               {"/tracks/cov_curvature_curvature", &Circle::curvature_variance},
                               {"/tracks/chi2", &Circle::chi2}}) {
      add_column<float>(block, column.first, rows,
                        [&](Index i) { return circle(i).*column.second; });
    }
    add_column<int>(block, "/tracks/ndof", rows,
                    [&](Index i) { return degrees_of_freedom(circle(i), options_.uses_z); });
    add_column<int>(block, "/tracks/hits", rows, [&](Index i) { return circle(i).hits; });
    for (std::size_t layer = 0; layer < options_.barrel.radii.size(); ++layer) {
      add_column<Index>(block, fmt::format("/tracks/hit_{}", layer), rows, [&](Index i) -> Index {
        const int hit = rows_[i].track->layers[layer];
        return hit < 0 || rows_[i].event->hit_ids.empty() ? hit : rows_[i].event->hit_ids[hit];
      });
    }
  }

  void add_climbs(io::RowBlock& block) const {
    for (const auto& column : {std::pair("/tracks/z0", &Climb::z0),
                               {"/tracks/tan_dip", &Climb::tan_dip},
                               {"/tracks/cov_z0_z0", &Climb::z0_variance},
                               {"/tracks/cov_z0_tan_dip", &Climb::covariance},
                               {"/tracks/cov_tan_dip_tan_dip", &Climb::dip_variance}}) {
      add_column<float>(block, column.first, std::ssize(rows_),
                        [&](Index i) { return rows_[i].track->circle.climb.*column.second; });
    }
  }

  void add_matches(std::span<const Event> events, const std::vector<std::vector<FoundTrack>>& found,
                   io::RowBlock& block) {
    std::vector<Matching> matchings(events.size());
    for_each_range("tracks::results::match", std::ssize(events), [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e)
        matchings[e] = match_tracks(events[e], found[e], options_);
    });
    for (const auto& column : {std::pair("/per_event/findable", &Matching::findable),
                               {"/per_event/found", &Matching::found},
                               {"/per_event/fakes", &Matching::fakes},
                               {"/per_event/clones", &Matching::clones}}) {
      add_column<int>(block, column.first, std::ssize(events),
                      [&](Index e) { return matchings[e].*column.second; });
    }
    auto row = rows_.begin();
    for (const Matching& matching : matchings) {
      for (const int particle : matching.particle) {
        if (particle >= 0) row->particle = &row->event->particles[particle];
        ++row;
      }
    }
    add_column<Index>(block, "/tracks/particle", std::ssize(rows_), [&](Index i) {
      return rows_[i].particle != nullptr ? rows_[i].particle->id : -1;
    });
  }

  void add_pulls(io::RowBlock& block) const {
    const auto add = [&](const char* name, const auto& pull) {
      add_column<float>(block, name, std::ssize(rows_), [&](Index i) {
        const Row& row = rows_[i];
        return row.particle != nullptr ? pull(row.track->circle, *row.particle) : unknown;
      });
    };
    add("/tracks/pull_phi", [](const Circle& fit, const Particle& truth) {
      return std::remainder(phi_of(fit) - truth.phi, two_pi) / std::sqrt(fit.phi_variance);
    });
    add("/tracks/pull_curvature", [&](const Circle& fit, const Particle& truth) {
      return (fit.curvature - options_.barrel.curvature(truth.charge, truth.pt)) /
             std::sqrt(fit.curvature_variance);
    });
    if (!options_.uses_z) return;
    add("/tracks/pull_z0", [](const Circle& fit, const Particle& truth) {
      return (fit.climb.z0 - truth.vertex_z) / std::sqrt(fit.climb.z0_variance);
    });
    add("/tracks/pull_tan_dip", [](const Circle& fit, const Particle& truth) {
      return (fit.climb.tan_dip - truth.tan_dip) / std::sqrt(fit.climb.dip_variance);
    });
  }

  io::Chart view(const Event& event, const std::string& name,
                 const std::vector<FoundTrack>& found) const {
    using Style = io::Series::Style;
    io::Series arcs{"tracks", {}, {}}, used{"their hits", {}, {}, Style::points},
        others{"other hits", {}, {}, Style::points};
    std::vector<bool> is_used(event.hits.size());
    for (const FoundTrack& track : found) {
      double reach = 0;
      for (const int hit : std::span(track.layers, options_.barrel.radii.size())) {
        if (hit < 0) continue;
        is_used[hit] = true;
        reach = std::hypot(event.hits[hit].x, event.hits[hit].y);
      }
      for (int k = 0; k <= 24; ++k) {
        const double r = reach * k / 24;
        const double phi = phi_of(track.circle) + std::asin(track.circle.curvature * r / 2);
        add_point(arcs, r * std::cos(phi), r * std::sin(phi));
      }
      add_point(arcs, unknown, unknown);
    }
    for (std::size_t i = 0; i < event.hits.size(); ++i)
      add_point(is_used[i] ? used : others, event.hits[i].x, event.hits[i].y);
    const double edge = 1.2 * options_.barrel.radii.back();
    return {.title = fmt::format("{}: {} tracks", name, found.size()),
            .x_label = "x (mm)",
            .y_label = "y (mm)",
            .series = {arcs, used, others},
            .x = io::Interval{-edge, edge},
            .y = io::Interval{-edge / 1.12, edge * 1.12},
            .to_scale = true};
  }

  const FinderOptions& options_;
  Contents contents_;
  Place place_ = best_place();
  PhaseTimes& times_;
  Finder finder_;
  std::vector<Row> rows_;
};

}  // namespace

std::unique_ptr<Stage> make_find_stage(const Settings& settings, PhaseTimes& times) {
  return std::make_unique<FindStage>(settings, times);
}

}  // namespace recko::tracks
