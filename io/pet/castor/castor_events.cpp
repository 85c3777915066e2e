// CASToR 3's PET data, from a build with single-precision data.

#include <map>
#include <numeric>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/pet/castor/castor_header.hpp"
#include "io/pet/events/event_formats.hpp"

namespace recko::io {
namespace {

using DataKind = pet::Events::Kind;

/// Which fields the records have.
struct RecordLayout {
  DataKind kind = DataKind::list;
  bool attenuation;
  bool normalisation;
  bool scatter;
  bool randoms;
  bool event_kind;
  bool tof;
  Index tof_bins = 1;
  std::array<bool, 3> places{};  ///< Which coordinates within the crystals they have.
  Index positions = 0;
  Index lines;

  explicit RecordLayout(const CastorHeader& header)
      : attenuation(flag(header, "Attenuation correction")),
        normalisation(flag(header, "Normalization correction")),
        scatter(flag(header, "Scatter correction")),
        randoms(flag(header, "Random correction")),
        event_kind(flag(header, "Coincidence kind")),
        tof(flag(header, "TOF information")),
        lines(header.integer("Maximum number of lines per event", 1)) {
    const std::string mode = header.word("Data mode");
    if (mode.starts_with("histo") || mode == "1") kind = DataKind::histogram;
    if (mode.starts_with("norm") || mode == "2") kind = DataKind::normalisation;
    if (kind == DataKind::list && !mode.starts_with("list") && mode != "0")
      header.refuse("Data mode", "must be list-mode, histogram or normalization");
    if (const std::string type = header.word("Data type");
        !type.empty() && type != "pet" && type != "0")
      header.refuse("Data type", "must be PET");
    if (flag(header, "Per event TOF resolution"))
      header.refuse("Per event TOF resolution flag", "must be 0");
    if (lines < 1 || lines > 65535)
      header.refuse("Maximum number of lines per event", "must be from 1 to 65535");
    if (kind == DataKind::normalisation) scatter = randoms = tof = false;
    if (kind == DataKind::histogram && tof) tof_bins = header.integer("Histo TOF number of bins");
    if (tof_bins < 1 || tof_bins > 65535)
      header.refuse("Histo TOF number of bins", "must be from 1 to 65535");
    // CASToR 3.1 wants this flag three times.
    if (kind != DataKind::list || !header.has("POI correction flag") ||
        header.integers("POI correction flag")[0] == 0)
      return;
    const char* key = header.has("POI resolution") ? "POI resolution" : "POI capability";
    if (!header.has(key)) return;
    const auto resolutions = header.reals(key);
    if (resolutions.size() != 3) header.refuse(key, "must have three values");
    std::ranges::transform(resolutions, places.begin(), [](double mm) { return mm >= 0; });
    positions = 2 * std::ranges::count(places, true);
  }

  static bool flag(const CastorHeader& header, const std::string& name) {
    const Index value = header.integer(name + " flag", 0);
    if (value != 0 && value != 1) header.refuse(name + " flag", "must be 0 or 1");
    return value == 1;
  }

  Index bytes() const {
    const auto count = [](std::initializer_list<bool> flags) {
      return std::ranges::count(flags, true);
    };
    Index size = 4 * count({attenuation, normalisation, randoms, kind != DataKind::normalisation}) +
                 8 * lines + (lines > 1 ? 2 : 0);
    if (kind == DataKind::list)
      size += 4 * (count({scatter, tof}) + positions) + count({event_kind});
    if (kind == DataKind::histogram) size += 4 * tof_bins * count({true, scatter});
    return size;
  }
};

class RecordReader {
 public:
  RecordReader(const RecordLayout& fields, const InputFile& file, pet::Events& events,
               bool is_whole)
      : fields_(fields), file_(file), events_(events), is_whole_(is_whole) {}

  void read(const std::byte* at) {
    const auto real = [&](bool present, float otherwise) {
      return present ? take<float>(at) : otherwise;
    };
    const double time =
        fields_.kind != DataKind::normalisation ? take<std::uint32_t>(at) / 1000.0 : 0;
    const float attenuation = real(fields_.attenuation, 1);
    const bool listed = fields_.kind == DataKind::list;
    if (listed && fields_.event_kind) ++at;
    if (listed && fields_.scatter) events_.scatter_per_s.push_back(take<float>(at));
    const float randoms = real(fields_.randoms, 0);
    // The file has factors to divide by. One of 0 marks a pair that is not used.
    const float divisor = attenuation * real(fields_.normalisation, 1);
    if (listed && fields_.tof) events_.tof_ps.push_back(take<float>(at));
    for (int k = 0; k < 6 && fields_.positions > 0; ++k) {
      const float mm = real(fields_.places[k % 3], k % 3 == 2 ? -1 : 0);
      if (is_whole_) events_.positions_mm.push_back(mm);
    }
    for (Index bin = 0; fields_.kind == DataKind::histogram && bin < fields_.tof_bins; ++bin) {
      events_.counts.push_back(take<float>(at));
      if (fields_.scatter) events_.scatter_per_s.push_back(take<float>(at));
      if (fields_.tof)
        events_.tof_ps.push_back(static_cast<float>(
            static_cast<double>(2 * bin + 1 - fields_.tof_bins) / 2 * events_.tof_bin_ps));
    }
    const auto crystals = take_crystals(at);
    for (Index bin = 0; bin < fields_.tof_bins; ++bin) {
      events_.first.push_back(crystals[0]);
      events_.second.push_back(crystals[1]);
      events_.time_s.push_back(time);
      if (fields_.randoms) events_.randoms_per_s.push_back(randoms);
      if (fields_.attenuation || fields_.normalisation)
        events_.factors.push_back(divisor == 0 ? 0 : 1 / divisor);
    }
    ++record_;
  }

 private:
  std::array<std::uint32_t, 2> take_crystals(const std::byte* at) {
    const Index count = fields_.lines > 1 ? take<std::uint16_t>(at) : 1;
    if (count < 1 || count > fields_.lines)
      fail(Status::data, "{}: event {} has {} lines, not from 1 to {}", file_.name(), record_,
           count, fields_.lines);
    for (auto& side : sides_) side.clear();
    for (Index i = 0; i < 2 * count; ++i) {
      sides_[i % 2].push_back(take<std::uint32_t>(at));
      if (sides_[i % 2].back() >= pet::max_crystals)
        fail(Status::data,
             "{}: event {} has the impossible crystal {}; are the header's flags right?",
             file_.name(), record_, sides_[i % 2].back());
    }
    if (count == 1) return {sides_[0][0], sides_[1][0]};
    const auto number = [&](const std::vector<std::uint32_t>& side) {
      const auto [found, is_new] =
          clusters_.try_emplace(side, pet::Events::first_cluster + events_.clusters.size());
      if (is_new) events_.clusters.push_back(side);
      return found->second;
    };
    return {number(sides_[0]), number(sides_[1])};
  }

  const RecordLayout& fields_;
  const InputFile& file_;
  pet::Events& events_;
  bool is_whole_;
  Index record_ = 0;
  std::array<std::vector<std::uint32_t>, 2> sides_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> clusters_;
};

struct Isotope {
  std::string_view name;  ///< In lower case, without its hyphen.
  double half_life_s;
  double branching_ratio;
};

/// The names and values that CASToR 3.1 knows. A 0 stands for no correction.
constexpr std::array<Isotope, 21> isotopes{{{"", 0, 0},
                                            {"unknown", 0, 0},
                                            {"inf", 0, 0},
                                            {"c11", 1223, 1},
                                            {"n13", 597.9, 1},
                                            {"o14", 70.606, 1},
                                            {"o15", 122.24, 1},
                                            {"f18", 6586.2, 0.967},
                                            {"gate_f18", 6586.2, 1},
                                            {"na22", 8.211e7, 0.9},
                                            {"k38", 458.2, 0.995},
                                            {"mn52", 483062, 0.296},
                                            {"cu62", 584.4, 0.98},
                                            {"cu64", 45720, 0.179},
                                            {"ga68", 4057.7, 0.89},
                                            {"ge68", 2.3399e7, 0.891},
                                            {"br75", 5802, 0.725},
                                            {"br76", 58320, 0.57},
                                            {"rb82", 76.38, 0.955},
                                            {"zr89", 282276, 0.227},
                                            {"y90", 230590.8, 3.186e-5}}};

void read_calibration(const CastorHeader& header, pet::Events& events) {
  const double factor = header.real("Calibration factor", 1.0);
  if (factor <= 0) header.refuse("Calibration factor", "must be positive");
  // CASToR writes 1 for data that are not calibrated.
  events.calibration_factor = factor == 1 ? 0 : factor;
  std::string name = header.word("Isotope");
  std::erase(name, '-');
  const auto* isotope = std::ranges::find(isotopes, name, &Isotope::name);
  if (isotope == isotopes.end())
    header.refuse("Isotope",
                  "is none of CASToR's, such as F-18; write unknown there, and give "
                  "calibration.half_life_s in the deck");
  events.half_life_s = isotope->half_life_s;
  events.branching_ratio = isotope->branching_ratio;
}

/// Gates are not told apart, which is right only for events whose gates fill the scan.
void check_gates(const CastorHeader& header, const pet::Events& events) {
  const std::string key = "Gate duration (s)";
  if (!header.has(key)) return;
  const auto gates = header.reals(key);
  if (gates.size() > 1 && events.kind == DataKind::histogram)
    header.refuse(key, "lists several gates; give each gate's histogram as a file of its own");
  const double sum = std::accumulate(gates.begin(), gates.end(), 0.0);
  if (std::abs(sum - events.duration_s) > 1e-3 * events.duration_s)
    header.refuse(key, fmt::format("adds up to {:g} s, but the scan has {:g} s; gates are only "
                                   "reconstructed together, over the whole scan",
                                   sum, events.duration_s));
}

double axial_limit(const CastorHeader& header, DataKind kind) {
  const std::string key = "Maximum axial difference mm";
  if (kind == DataKind::list && !header.has(key) && header.real("Maximum ring difference", -1) >= 0)
    header.refuse("Maximum ring difference",
                  fmt::format("cannot be applied to a scanner without rings; add \"{}\"", key));
  // Here 0 keeps only pairs within a ring, and a negative value keeps all.
  const double mm = header.real(key, -1);
  return mm < 0 ? 0 : std::max(mm, 1e-6);
}

pet::Events read_castor_events(const Path& path, EventChunks& chunks) {
  const CastorHeader header(path);
  const RecordLayout fields(header);
  const auto amount = [&](const char* key) { return std::max(0.0, header.real(key, 0.0)); };
  pet::Events events;
  events.kind = fields.kind;
  events.start_s = header.real("Start time (s)", 0.0);
  events.duration_s = amount("Duration (s)");
  events.max_axial_mm = axial_limit(header, fields.kind);
  if (fields.kind != DataKind::normalisation) {
    read_calibration(header, events);
    check_gates(header, events);
  }
  events.has_positions = fields.positions > 0;
  events.has_efficiency = fields.normalisation;
  events.has_attenuation = fields.attenuation;
  if (fields.tof) {
    const bool listed = fields.kind == DataKind::list;
    events.scatter_is_per_mm = listed && fields.scatter;
    events.tof_fwhm_ps = amount("TOF resolution (ps)");
    events.tof_bin_ps = listed ? amount("List TOF quantization bin size (ps)")
                               : header.real("Histo TOF bin size (ps)");
    if (!listed && events.tof_bin_ps <= 0)
      header.refuse("Histo TOF bin size (ps)", "must be positive");
    events.tof_window_ps = listed ? amount("List TOF measurement range (ps)")
                                  : static_cast<double>(fields.tof_bins) * events.tof_bin_ps;
  }
  const InputFile file(header.existing_path("Data filename"));
  const auto count = static_cast<double>(header.integer("Number of events"));
  file.require_size(count * static_cast<double>(fields.bytes()), header.name(), true);
  require_memory(
      60 * std::min(count * static_cast<double>(fields.tof_bins), static_cast<double>(chunks.size)),
      file.name());
  RecordReader reader(fields, file, events, count <= static_cast<double>(chunks.size));
  for_each_record(file, 0, fields.bytes(), [&](const std::byte* at) {
    chunks.make_room(events);
    reader.read(at);
  });
  return events;
}

}  // namespace

extern const Format castor_events_format{
    .name = "CASToR data",
    .content = Content::events,
    .recognises = [](auto& start) { return has_key(start, {"data filename", "data mode"}); },
    .read_events = [](auto& in, auto*,
                      auto& chunks) { return read_castor_events(in.path, chunks); },
    .read_geometry = read_scanner_of_castor_events,
    .note_parts = [](auto& path) { note_castor_files(path, true); }};

}  // namespace recko::io
