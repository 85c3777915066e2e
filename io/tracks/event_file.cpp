#include "io/tracks/event_file.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

using tracks::Event;

std::string fault_of_particle(const Event& event, const tracks::Particle& particle) {
  if (particle.hits > tracks::most_hits_in_track) {
    return fmt::format("has {} hits, and the limit is {}", particle.hits,
                       tracks::most_hits_in_track);
  }
  for (const int hit : event.hits_of(particle)) {
    if (hit < 0 || hit >= std::ssize(event.hits))
      return fmt::format("lists hit {}, but there are {} hits", hit, event.hits.size());
  }
  if (particle.scattering < 0 || particle.scattering > 1)
    return fmt::format("has a scattering variance of {}, not from 0 to 1", particle.scattering);
  if (!std::isnan(particle.backward) && particle.backward != 0 && particle.backward != 1)
    return fmt::format("has {} for backward, not 0 or 1", particle.backward);
  return "";
}

}  // namespace

HitFormat hit_format_of(const Path& path) {
  if (is_hdf5(path)) return HitFormat::hdf5;
  const std::string text = start_as_text(InputFile(path));
  bool first = true;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
    if (std::exchange(first, false) && (line.starts_with('{') || line.starts_with('[')) &&
        text.find('{') != std::string::npos) {
      return HitFormat::json;
    }
    if (line.starts_with("event") && trimmed(line.substr(5)).starts_with(':') &&
        line.find("tracks") != std::string::npos) {
      return HitFormat::track_text;
    }
  }
  return HitFormat::table;
}

std::unique_ptr<EventFile> open_event_file(const Path& path, const Volumes& volumes) {
  const HitFormat format = hit_format_of(path);
  if (format == HitFormat::table) return open_hit_table(path, volumes);
  if (!volumes.empty())
    fail(Status::data, "{}: its format has no volume_id to choose hits by", path.string());
  if (format == HitFormat::hdf5) return open_hit_hdf5(path);
  return format == HitFormat::json ? open_velo_json(path) : open_track_text(path);
}

bool is_event_file(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const HitFormat format = hit_format_of(path);
  if (format == HitFormat::hdf5) return Hdf5File(path, Hdf5File::Mode::read).has("/hits/x");
  std::string text = start_as_text(InputFile(path));
  const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
  if (format == HitFormat::json)
    return has("\"montecarlo\"") || has("\"module_prefix_sum\"") || has("\"x\"");
  if (format == HitFormat::track_text) return true;
  // A table with x, y and z alone could as well be one of crystals.
  std::erase_if(text, [](char c) { return c == '_' || c == ' ' || c == '-'; });
  return has("hitid") || has("eventid") || has("particleid");
}

tracks::Event finish_event(const PendingEvent& pending) {
  try {
    return pending();
  } catch (const Error& error) {
    return {.fault = error.what()};
  }
}

PendingEvent malformed_event(const std::string& fault) {
  return [fault]() -> Event { throw Error(Status::data, fault); };
}

void check_event(const tracks::Event& event, const std::string& place) {
  for (std::size_t i = 0; i < event.hits.size(); ++i) {
    const auto [x, y, z] = event.hits[i];
    if (!(std::abs(x) <= 1e6 && std::abs(y) <= 1e6 && std::abs(z) <= 1e6)) {
      fail(Status::data, "{}: hit {} is at ({}, {}, {}), which is not within 1e6 mm", place,
           event.hit_ids.empty() ? static_cast<Index>(i) : event.hit_ids[i], x, y, z);
    }
  }
  for (std::size_t i = 0; i < event.weights.size(); ++i) {
    for (const double weight : event.weights[i]) {
      if (weight >= 1e-6 && weight <= 1e12) continue;
      fail(Status::data, "{}: hit {} has a weight of {}, not from 1e-6 to 1e12", place, i, weight);
    }
  }
  for (const tracks::Particle& particle : event.particles) {
    if (const std::string fault = fault_of_particle(event, particle); !fault.empty())
      fail(Status::data, "{}: particle {} {}", place, particle.id, fault);
  }
}

void group_hits(std::vector<std::pair<Index, int>> makers, const std::string& place,
                tracks::Event& event) {
  std::ranges::sort(makers);
  for (const auto& [id, hit] : makers) {
    if (id <= 0) continue;
    if (event.particles.empty() || event.particles.back().id != id) {
      if (std::ssize(event.particles) == tracks::most_particles_in_event) {
        fail(Status::data, "{}: an event may have {} particles at most", place,
             tracks::most_particles_in_event);
      }
      event.add_particle(id);
    }
    event.add_to_list(hit);
  }
}

Index number_in_name(const Path& path) {
  constexpr const char* digits = "0123456789";
  std::string name = path.stem();
  name.resize(name.find_last_of(digits) + 1);
  return parse_integer(name.substr(name.find_last_not_of(digits) + 1)).value_or(-1);
}

}  // namespace recko::io
