#include "core/base/status.hpp"
#include "io/tracks/event_file.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

/// Goes on past malformed events, as a run can, and then refuses with the first.
void read_all_events(const io::Path& path) {
  io::is_event_file(path);
  const auto file = io::open_event_file(path, {});
  const Index most = io::InputFile(path).size() + 1;
  std::string fault;
  Index count = 0;
  while (const io::PendingEvent pending = file->next()) {
    require(++count <= most, "the events come to an end");
    const tracks::Event event = io::finish_event(pending);
    if (fault.empty()) fault = event.fault;
    require(event.weights.empty() || event.weights.size() == event.hits.size(), "weights fit hits");
    require(event.hit_ids.empty() || event.hit_ids.size() == event.hits.size(), "ids fit hits");
    for (const tracks::Particle& particle : event.particles) {
      require(particle.first + particle.hits <= std::ssize(event.lists), "lists fit particles");
      for (const int hit : event.hits_of(particle))
        require(hit >= 0 && hit < std::ssize(event.hits), "a particle's hits exist");
    }
  }
  if (!fault.empty()) throw Error(Status::data, fault);
}

void try_hits(const std::string& bytes) { read_all_events(save("events", bytes)); }

std::vector<std::string> json_samples() {
  const std::string event =
      R"({"x": [1, 2.5, -3e0], "y": [0, 1, 2], "z": [10, 20, 30], "note": "a \"}\" \u00e9",)"
      R"( "montecarlo": {"description": ["key", "eta", "phi", "hits"],)"
      R"( "particles": [[7, 2.5, 0.1, [0, 1, 2.0]]]}})";
  return {event, "// two\r\n[" + event + ",\r\n" + event + "]", event + "\n" + event + " # end\n"};
}

std::vector<std::string> track_text_samples() {
  return {
      "title\nEvent: 0, Tracks: 1\nTrack: 4, Sum2: 1e-9, Backward: 0, Hits: 2\n"
      "1 2 3 0 0 63 63 0 0\n2,5 3 4 0 0 63 63 0 0 # remark\nEvent: 1, Tracks: 0\n"};
}

std::vector<std::string> hit_table_samples() {
  return {"event_id,x,y,z,particle_id\n1,1.5,2,3,9007199254740993\n1,4,5,6,0\n2,7,8,9,5\n",
          "hit_id;X (mm);y;z\n1;1,5;2;3\n2;4;5;6\n@@\nhit_id,particle_id\n2,5\n1,5\n@@\n"
          "particle_id,px,py,q,vx,vy\n5,1,2,-1,0,0\n"};
}

/// The hits, and after them perhaps the truth and the particles.
void try_hit_tables(const std::string& bytes) {
  const auto [hits, rest] = split_files(bytes);
  const auto [truth, particles] = split_files(rest);
  for (const auto& [name, text] :
       {std::pair{"1-truth.csv", truth}, {"1-particles.csv", particles}}) {
    const io::Path path = save(name, text);
    if (text.empty()) std::filesystem::remove(path);
  }
  read_all_events(save("1-hits.csv", hits));
}

}  // namespace

std::vector<Target> tracks_targets() {
  return {{"velo_json", json_samples, try_hits},
          {"track_text", track_text_samples, try_hits},
          {"hit_tables", hit_table_samples, try_hit_tables}};
}

}  // namespace recko::fuzz
