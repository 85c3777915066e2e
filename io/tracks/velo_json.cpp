// The events of velopix_tracking: hits as the arrays x, y and z, and the simulated particles.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/tracks/event_file.hpp"
#include "io/tracks/json_objects.hpp"

namespace recko::io {
namespace {

using Json = nlohmann::json;

Json parse_piece(const std::string& file, const JsonObjects::Piece& piece) {
  if (piece.text.empty())
    fail(Status::data, "{}:{}: the file is cut off: its array does not end", file, piece.line);
  if (!piece.text.starts_with('{')) {
    fail(Status::data, "{}:{}:{}: an event must be an object, not {}", file, piece.line,
         piece.column, excerpt(piece.text));
  }
  try {
    return Json::parse(piece.text);
  } catch (const Json::parse_error& error) {
    if (error.byte > piece.text.size())
      fail(Status::data, "{}:{}: the event is cut off", file, piece.line);
    const auto before = std::string_view(piece.text).substr(0, error.byte - 1);
    const Index lines = std::ranges::count(before, '\n');
    const auto column = static_cast<Index>(before.size() - (before.rfind('\n') + 1));
    fail(Status::data, "{}:{}:{}: it is not valid JSON at {}", file, piece.line + lines,
         column + (lines > 0 ? 1 : piece.column), excerpt(piece.text.substr(before.size(), 20)));
  } catch (const Json::exception&) {
    fail(Status::data, "{}:{}: the event has a number that is too large", file, piece.line);
  }
}

/// Some writers give whole numbers as 3.0.
std::optional<Index> whole_number(const Json& value) {
  if (!value.is_number() || !(std::abs(value.get<double>()) < 9e18)) return std::nullopt;
  const auto whole = value.get<Index>();
  return static_cast<double>(whole) == value.get<double>() ? std::optional(whole) : std::nullopt;
}

class VeloEvent {
 public:
  VeloEvent(const std::string& file, const JsonObjects::Piece& piece)
      : place_(fmt::format("{}:{}", file, piece.line)), json_(parse_piece(file, piece)) {}

  tracks::Event read() {
    read_hits();
    if (!json_.contains("montecarlo")) refuse("it has no montecarlo, which lists the tracks' hits");
    const Json& names = array(json_["montecarlo"], "description", "montecarlo.");
    const auto column = [&](const char* name) -> std::size_t {
      return std::find(names.begin(), names.end(), name) - names.begin();
    };
    columns_ = {names.size(), column("hits"), column("key"), column("eta"), column("phi")};
    if (columns_.hits == columns_.count) refuse("montecarlo.description has no column hits");
    const Json& particles = array(json_["montecarlo"], "particles", "montecarlo.");
    if (std::ssize(particles) > tracks::most_particles_in_event)
      refuse(fmt::format("it has more than {} particles", tracks::most_particles_in_event));
    for (const Json& row : particles) read_particle(row);
    check_event(event_, place_);
    return std::move(event_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(Status::data, "{}: {}", place_, cause);
  }

  const Json& array(const Json& object, const char* key, const char* prefix = "") const {
    const auto found = object.find(key);
    if (found == object.end() || !found->is_array())
      refuse(fmt::format("the event has no array {}{}", prefix, key));
    return *found;
  }

  void read_hits() {
    const std::size_t count = array(json_, "x").size();
    event_.hits.resize(count);
    for (const auto& [name, member] :
         {std::pair("x", &tracks::Hit::x), {"y", &tracks::Hit::y}, {"z", &tracks::Hit::z}}) {
      const Json& values = array(json_, name);
      if (values.size() != count)
        refuse(fmt::format("{} has {} values, but x has {}", name, values.size(), count));
      for (std::size_t i = 0; i < count; ++i) {
        if (!values[i].is_number())
          refuse(fmt::format("{}[{}] is {}, not a number", name, i, values[i].type_name()));
        event_.hits[i].*member = values[i].get<double>();
      }
    }
  }

  void read_particle(const Json& row) {
    const Index place = std::ssize(event_.particles);
    const auto refuse_row = [&](const std::string& cause) {
      refuse(fmt::format("montecarlo.particles[{}] {}", place, cause));
    };
    if (!row.is_array() || row.size() != columns_.count)
      refuse_row(fmt::format("must be an array of {} columns", columns_.count));
    const bool has_key = columns_.key < columns_.count;
    if (has_key && !whole_number(row[columns_.key])) refuse_row("has a key that is not whole");
    tracks::Particle& particle =
        event_.add_particle(has_key ? row[columns_.key].get<Index>() : place);
    if (!row[columns_.hits].is_array()) refuse_row("has no array of hits");
    for (const Json& entry : row[columns_.hits]) {
      const Index hit = whole_number(entry).value_or(-1);
      if (hit < 0 || hit >= std::ssize(event_.hits)) {
        refuse_row(fmt::format("lists the hit {}, but the event's are 0 to {}",
                               entry.is_number() ? entry.dump() : entry.type_name(),
                               std::ssize(event_.hits) - 1));
      }
      event_.add_to_list(static_cast<int>(hit));
    }
    const auto real = [&](std::size_t i) {
      return i < row.size() && row[i].is_number() ? row[i].get<double>() : tracks::unknown;
    };
    // The direction is that at the particle's origin, so it holds on that side of its hits.
    const double eta = real(columns_.eta), phi = real(columns_.phi);
    (eta > 0 ? particle.below : particle.above) = {.tx = std::cos(phi) / std::sinh(eta),
                                                   .ty = std::sin(phi) / std::sinh(eta)};
  }

  struct Columns {
    std::size_t count, hits, key, eta, phi;
  };

  std::string place_;
  Json json_;
  Columns columns_{};
  tracks::Event event_;
};

class VeloJson final : public EventFile {
 public:
  explicit VeloJson(const Path& path) : name_(path), objects_(path) {}

  tracks::Contents contents() const override { return {.lists = true, .slopes = true}; }

  PendingEvent next() override {
    auto piece = objects_.next();
    if (!piece) return {};
    return [name = name_, own = std::move(*piece)] { return VeloEvent(name, own).read(); };
  }

 private:
  std::string name_;
  JsonObjects objects_;
};

}  // namespace

std::unique_ptr<EventFile> open_velo_json(const Path& path) {
  return std::make_unique<VeloJson>(path);
}

}  // namespace recko::io
