// The mMR's sinograms, in Siemens' dialect of Interfile.

#include "core/base/error.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko::io {
namespace {

bool is_siemens_sinogram(const InterfileHeader& header) {
  return header.word("matrix axis label [1]") == "bin" || header.word("data format") == "sinogram";
}

pet::Sinogram siemens_geometry(const InterfileHeader& header) {
  if (!header.is_from_mmr())
    header.refuse("originating system",
                  "must be 2008: of Siemens' sinograms recko reads the mMR's");
  if (header.integer("%number of TOF time bins", 1) != 1)
    header.refuse("%number of TOF time bins", "must be 1");
  int axis = 0;
  for (const auto& [label, other] : {std::pair{"bin", "sinogram projections"},
                                     {"projection", "sinogram views"},
                                     {"plane", "number of sinograms"}}) {
    const std::string key = indexed("matrix axis label", ++axis);
    if (header.word(key) != label && header.word(key) != other)
      header.refuse(key, fmt::format("must be {}", label));
  }
  if (header.word("applied corrections").find("arc") != std::string::npos)
    header.refuse("applied corrections", "must not have an arc correction");
  const Index span = header.integer("%axial compression");
  const Index difference = header.integer("%maximum ring difference");
  if (span < 1 || span > 127 || span % 2 == 0)
    header.refuse("%axial compression", "must be odd, and from 1 to 127");
  if (difference < span / 2 || difference > 63)
    header.refuse("%maximum ring difference", "must be from half the span to 63");
  pet::Sinogram g = pet::mmr_sinogram(span, difference);
  g.tangential_positions = header.integer("matrix size [1]");
  g.views = header.integer("matrix size [2]");
  if (!g.valid() || g.tangential_positions > 344 || 252 % g.views != 0)
    header.refuse("matrix size [1]", "and [2] are not those of an mMR");
  std::vector<Index> planes(g.segments.size());
  std::ranges::transform(g.segments, planes.begin(), &pet::Sinogram::Segment::axial_positions);
  if (header.has("%segment table") && header.integers("%segment table") != planes)
    header.refuse("%segment table",
                  "does not follow from the axial compression and the ring difference");
  if (header.integer("matrix size [3]") * g.views * g.tangential_positions != g.rows())
    header.refuse("matrix size [3]", fmt::format("must be the {} planes of its segments",
                                                 g.rows() / g.views / g.tangential_positions));
  return g;
}

/// The place among the file's sinograms, or -1.
Index place_of(const InterfileHeader& header, const char* kind) {
  for (Index i = 0; i < std::min<Index>(8, header.integer("number of scan data types", 1)); ++i) {
    if (header.word(indexed("scan data type description", i + 1)) == kind) return i;
  }
  return -1;
}

Bins read_siemens_sinogram(const InterfileHeader& header, const std::string& wanted) {
  const pet::Sinogram g = siemens_geometry(header);
  const Index count = header.integer("number of scan data types", 1);
  const Index place =
      count == 1 ? 0 : place_of(header, wanted == "/randoms" ? "randoms" : "prompts");
  if (place < 0)
    header.refuse("scan data type description [1]", "and [2] must be prompts and randoms");
  header.require_one("number of time frames");
  return {header.read_set(place, count, g.rows(), g.rows()), 1, false, g};
}

ScanNotes siemens_notes(const InterfileHeader& header) {
  ScanNotes notes = header.notes();
  notes.has_delayed = place_of(header, "prompts") >= 0 && place_of(header, "randoms") >= 0;
  if (!header.has("%bucket singles rate [2]")) return notes;
  notes.singles.time_s = {notes.frames[0].start_s};
  for (Index bucket = 1; bucket <= pet::SinglesLog::buckets; ++bucket) {
    const std::string key = indexed("%bucket singles rate", bucket);
    if (header.real(key) < 0 || header.real(key) > 1e9) header.refuse(key, "is no possible rate");
    notes.singles.per_s.push_back(static_cast<float>(header.real(key)));
  }
  return notes;
}

}  // namespace

extern const Format siemens_sinogram_format{
    .name = "Siemens sinogram",
    .content = Content::bins,
    .recognises =
        [](auto& start) { return start.interfile && is_siemens_sinogram(*start.interfile); },
    .read_bins =
        [](auto& in, auto& wanted) {
          return read_siemens_sinogram(InterfileHeader(in.path), wanted);
        },
    .read_geometry =
        [](auto& path) { return pet::Geometry(siemens_geometry(InterfileHeader(path))); },
    .read_notes = [](auto& in) { return siemens_notes(InterfileHeader(in.path)); },
    .data_file = [](auto& path) { return InterfileHeader(path).data_path(); },
    .is_from_mmr = [](auto&) { return true; }};

}  // namespace recko::io
