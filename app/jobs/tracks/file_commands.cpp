#include "app/jobs/tracks/jobs.hpp"
#include "app/run/exports.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/tracks/event_files.hpp"

namespace recko::tracks {

FileClaim claim_hits(const FileRequest& request) {
  if (!io::is_event_file(request.from)) return {};
  const io::HitFormat format = io::hit_format_of(request.from);
  using enum FileClaim::Ground;
  return {format == io::HitFormat::table ? likeness : own_content,
          io::hit_format_names[static_cast<int>(format)]};
}

void describe_hits(const std::string& file) {
  io::EventFiles files(file, {});
  Index hits = 0, particles = 0, malformed = 0;
  std::array<double, 3> sums{};
  std::string first_fault;
  for (Index e = 0; e < files.events(); ++e) {
    const Event event = io::finish_event(files.at(e));
    hits += std::ssize(event.hits);
    particles += std::ssize(event.particles);
    for (const Hit& hit : event.hits) sums[0] += hit.x, sums[1] += hit.y, sums[2] += hit.z;
    if (!event.fault.empty() && malformed++ == 0) first_fault = event.fault;
  }
  if (malformed == files.events()) throw Error(Status::data, first_fault);
  const auto count = static_cast<double>(std::max<Index>(hits, 1));
  fmt::print("events: {}\nhits: {}, centred at ({:.8g}, {:.8g}, {:.8g}) mm\n",
             format_count(files.events()), format_count(hits), sums[0] / count, sums[1] / count,
             sums[2] / count);
  if (files.contents().lists) fmt::print("particles: {}\n", format_count(particles));
  if (malformed > 0)
    fmt::print("malformed events: {}; the first: {}\n", format_count(malformed), first_fault);
}

void convert_hits(const FileRequest& arguments, io::Outputs& outputs) {
  require_whole_hdf5(arguments, "hits");
  io::EventFiles files(arguments.from, {});
  io::write_hit_hdf5(outputs, arguments.to, files);
}

io::Draft draft_hits(const std::vector<std::string>& files) {
  if (files.size() > 1)
    throw Error(Status::usage,
                "name one file of hits; data.file then also takes a folder or wildcards");
  io::Draft draft("tracks");
  draft.set_file("data.file", files[0],
                 fmt::format("This may be a folder, or have wildcards. Events: {}.",
                             io::EventFiles(files[0], {}).events()));
  draft.set("output.export", std::vector<std::string>{"tracks.png", "tracks.csv"}, "");
  return draft;
}

}  // namespace recko::tracks
