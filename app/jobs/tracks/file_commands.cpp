#include "app/jobs/tracks/jobs.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/files/text.hpp"
#include "io/pet/formats.hpp"
#include "io/tracks/write_events.hpp"

namespace recko::tracks {

bool describe_hits(const std::string& file) {
  if (!io::is_event_file(file)) return false;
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
  fmt::print("format: {}\nevents: {}\nhits: {}, centred at ({:.8g}, {:.8g}, {:.8g}) mm\n",
             files.format(), format_count(files.events()), format_count(hits), sums[0] / count,
             sums[1] / count, sums[2] / count);
  if (files.contents().lists) fmt::print("particles: {}\n", format_count(particles));
  if (malformed > 0)
    fmt::print("malformed events: {}; the first: {}\n", format_count(malformed), first_fault);
  return true;
}

bool convert_hits(const ConvertArguments& arguments, io::Outputs& outputs) {
  if (!io::is_event_file(arguments.from)) return false;
  const std::string name = io::lower_case(arguments.to);
  if ((!name.ends_with(".h5") && !name.ends_with(".hdf5")) ||
      !io::Location(arguments.to).object.empty())
    fail(Status::usage, "{}: hits are converted only to a whole .h5 file", arguments.to);
  if (!arguments.like.empty() || !arguments.shape.empty() || !arguments.voxel_size_mm.empty())
    fail(Status::usage, "{}: hits are converted without options", arguments.from);
  io::EventFiles files(arguments.from, {});
  io::write_hit_hdf5(outputs, arguments.to, files);
  return true;
}

}  // namespace recko::tracks
