// Hits in HDF5. Every dataset is a vector, and counts say how many of its elements each event or
// particle has.

#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/tracks/event_file.hpp"
#include "io/tracks/particle_columns.hpp"

namespace recko::io {
namespace {

/// A dataset that is read forwards through a buffer, because each call of HDF5 is costly.
template <class T>
class Stream {
 public:
  Stream(const Hdf5File& file, std::string name) : file_(&file), name_(std::move(name)) {
    if (!file.has(name_)) return;
    double elements = 1;
    size_ = 1;
    for (const Index extent : file.dimensions(name_)) {
      elements *= static_cast<double>(extent);
      size_ = extent == 1 ? size_ : extent;
    }
    if (elements != static_cast<double>(size_))
      fail(Status::data, "{}: {} must be a vector", file.name(), name_);
  }

  bool exists() const { return size_ >= 0; }
  Index size() const { return size_; }

  /// Fails if it exists and has another size, or does not and is `needed`.
  void require_size(Index size, const char* source, bool needed = false) const {
    if (!exists() && needed) fail(Status::data, "{}: there is no dataset {}", file_->name(), name_);
    if (!exists() || size_ == size) return;
    fail(Status::data, "{}: {} has {} values, but {} calls for {}", file_->name(), name_, size_,
         source, size);
  }

  T operator[](Index i) {
    if (i < first_ || i >= first_ + std::ssize(buffer_)) {
      first_ = i;
      buffer_.resize(std::min(Index{1} << 17, size_ - i));
      file_->read_part(name_, size_ == 1 ? -1 : i, std::span(buffer_));
    }
    return buffer_[i - first_];
  }

  Index count(Index i, Index most) {
    const double value = (*this)[i];
    if (!(value >= 0 && value <= static_cast<double>(most)) || value != std::floor(value)) {
      fail(Status::data, "{}: {}[{}] must be a whole number from 0 to {}, not {}", file_->name(),
           name_, i, most, value);
    }
    return static_cast<Index>(value);
  }

  Index total(Index most) {
    Index sum = 0;
    for (Index i = 0; i < size_; ++i) sum += count(i, most);
    return sum;
  }

 private:
  const Hdf5File* file_;
  std::string name_;
  Index size_ = -1;
  Index first_ = 0;
  std::vector<T> buffer_;
};

class HitHdf5 final : public EventFile {
 public:
  explicit HitHdf5(const Path& path) : file_(path, Hdf5File::Mode::read) {
    for (const ParticleColumn& column : particle_columns)
      truth_.emplace_back(file_, std::string("/particles/") + column.name);
    check_hits();
    check_particles();
  }

  std::optional<Index> hits() const override { return x_.size(); }

  tracks::Contents contents() const override {
    tracks::Contents found{.lists = makers_.exists() || lengths_.exists(),
                           .weights = weight_x_.exists()};
    for (std::size_t i = 0; i < truth_.size(); ++i)
      found.*particle_columns[i].part |= truth_[i].exists();
    const std::string detector =
        lower_case(file_.text("/", "detector").value_or(found.lists ? "velo" : "barrel"));
    if (detector != "velo" && detector != "barrel") {
      fail(Status::data, "{}: the attribute detector must be velo or barrel, not {}", file_.name(),
           excerpt(detector));
    }
    found.curved = detector == "barrel";
    return found;
  }

  bool skip() override {
    if (at_.event == events_) return false;
    at_.hit += hits_here();
    for (Index left = particles_here(); left > 0; --left) at_.entry += length(at_.particle++);
    ++at_.event;
    return true;
  }

  PendingEvent next() override {
    if (at_.event == events_) return {};
    const std::string place = fmt::format("{}: event {}", file_.name(), at_.event);
    auto event = std::make_shared<tracks::Event>();
    if (event_ids_.exists()) event->id = event_ids_[at_.event];
    std::vector<std::pair<Index, int>> makers;
    for (int i = 0, count = static_cast<int>(hits_here()); i < count; ++i) {
      const Index at = at_.hit + i;
      event->hits.push_back({x_[at], y_[at], z_[at]});
      if (hit_ids_.exists()) event->hit_ids.push_back(hit_ids_[at]);
      if (weight_x_.exists()) event->weights.push_back({weight_x_[at], weight_y_[at]});
      if (makers_.exists()) makers.emplace_back(makers_[at], i);
    }
    const bool fits = read_particles(*event);
    skip();
    if (!fits) return malformed_event(place + ": its particles list too many hits");
    return [event, place, own = std::move(makers)] {
      group_hits(own, place, *event);
      check_event(*event, place);
      return std::move(*event);
    };
  }

 private:
  Index hits_here() {
    return event_hits_.exists() ? event_hits_.count(at_.event, tracks::most_hits_in_event)
                                : x_.size();
  }
  Index particles_here() {
    return event_particles_.exists()
               ? event_particles_.count(at_.event, tracks::most_particles_in_event)
               : std::max<Index>(lengths_.size(), 0);
  }
  Index length(Index particle) { return lengths_.count(particle, tracks::most_hits_in_event); }

  void check_hits() {
    const bool several = event_hits_.exists();
    events_ = several ? event_hits_.size() : 1;
    const Index hits = several ? event_hits_.total(tracks::most_hits_in_event) : x_.size();
    const char* source = several ? "/per_event/hits" : "/hits/x";
    for (const auto* stream : {&x_, &y_, &z_}) stream->require_size(hits, source, true);
    if (!several && hits > tracks::most_hits_in_event) {
      fail(Status::data, "{}: an event may have {} hits at most; /per_event/hits divides them",
           file_.name(), tracks::most_hits_in_event);
    }
    weight_x_.require_size(hits, source, weight_y_.exists());
    weight_y_.require_size(hits, source, weight_x_.exists());
    for (const auto* stream : {&hit_ids_, &makers_}) stream->require_size(hits, source);
    event_ids_.require_size(events_, source);
  }

  void check_particles() {
    if (!file_.has("/particles") && !entries_.exists() && !event_particles_.exists()) return;
    if (makers_.exists())
      fail(Status::data, "{}: it has both /hits/particle and /particles; keep one", file_.name());
    event_particles_.require_size(
        events_, "/per_event/hits",
        events_ != 1 || lengths_.size() > tracks::most_particles_in_event);
    const bool counted = event_particles_.exists();
    const Index particles =
        counted ? event_particles_.total(tracks::most_particles_in_event) : lengths_.size();
    const char* source = counted ? "/per_event/particles" : "/particles/hits";
    lengths_.require_size(particles, source, true);
    particle_ids_.require_size(particles, source);
    for (const auto& stream : truth_) stream.require_size(particles, source);
    entries_.require_size(lengths_.total(tracks::most_hits_in_event), "/particles/hits", true);
  }

  bool read_particles(tracks::Event& event) {
    Index entry = at_.entry;
    for (Index i = 0, count = particles_here(); i < count; ++i) {
      const Index at = at_.particle + i;
      tracks::Particle& particle =
          event.add_particle(particle_ids_.exists() ? particle_ids_[at] : i);
      for (std::size_t k = 0; k < truth_.size(); ++k) {
        if (truth_[k].exists()) particle_columns[k].of(particle) = truth_[k][at];
      }
      const Index end = entry + length(at);
      if (end - at_.entry > 4 * tracks::most_hits_in_event) return false;
      for (; entry < end; ++entry) {
        const double hit = entries_[entry];
        event.add_to_list(std::abs(hit) < 2e9 && hit == std::floor(hit) ? static_cast<int>(hit)
                                                                        : -1);
      }
    }
    return true;
  }

  Hdf5File file_;
  Stream<double> x_{file_, "/hits/x"}, y_{file_, "/hits/y"}, z_{file_, "/hits/z"};
  Stream<double> weight_x_{file_, "/hits/weight_x"}, weight_y_{file_, "/hits/weight_y"};
  Stream<Index> hit_ids_{file_, "/hits/id"}, makers_{file_, "/hits/particle"};
  Stream<Index> event_ids_{file_, "/per_event/id"}, particle_ids_{file_, "/particles/id"};
  Stream<double> event_hits_{file_, "/per_event/hits"};
  Stream<double> event_particles_{file_, "/per_event/particles"};
  Stream<double> lengths_{file_, "/particles/hits"}, entries_{file_, "/lists/hit"};
  std::vector<Stream<double>> truth_;  // As particle_columns.
  Index events_ = 0;
  struct {
    Index event = 0, hit = 0, particle = 0, entry = 0;
  } at_;
};

}  // namespace

std::unique_ptr<EventFile> open_hit_hdf5(const Path& path) {
  return std::make_unique<HitHdf5>(path);
}

}  // namespace recko::io
