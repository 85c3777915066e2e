// CASToR 3's scanners and PET data, from a build with single-precision data.

#include <map>

#include "core/base/error.hpp"
#include "io/event_formats.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"

namespace recko::io {
namespace {

using DataKind = pet::Events::Kind;

KeyedHeader open_header(const Path& path) { return {path, KeyedHeader::Syntax::castor}; }

/// A file beside `path` with this stem and ending, in any letter case.
std::optional<Path> beside(const Path& path, const std::string& name) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           std::filesystem::absolute(path).parent_path(), ignored)) {
    if (lower_case(entry.path().filename().string()) == lower_case(name)) return entry.path();
  }
  return std::nullopt;
}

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
  Index positions = 0;
  Index lines;

  explicit RecordLayout(const KeyedHeader& header)
      : attenuation(flag(header, "Attenuation correction")),
        normalisation(flag(header, "Normalization correction")),
        scatter(flag(header, "Scatter correction")),
        randoms(flag(header, "Random correction")),
        event_kind(flag(header, "Coincidence kind")),
        tof(flag(header, "TOF information")),
        lines(header.integer("Maximum number of lines per event", 1)) {
    const std::string mode = header.word("Data mode");
    if (mode.starts_with("histo")) kind = DataKind::histogram;
    if (mode.starts_with("norm")) kind = DataKind::normalisation;
    if (kind == DataKind::list && !mode.starts_with("list"))
      header.refuse("Data mode", "must be list-mode, histogram or normalization");
    if (header.has("Data type") && header.word("Data type") != "pet")
      header.refuse("Data type", "must be PET");
    if (flag(header, "Per event TOF resolution"))
      header.refuse("Per event TOF resolution flag", "must be 0");
    if (lines < 1 || lines > 65535)
      header.refuse("Maximum number of lines per event", "must be from 1 to 65535");
    if (kind == DataKind::normalisation) scatter = randoms = tof = false;
    if (kind == DataKind::histogram && tof) tof_bins = header.integer("Histo TOF number of bins");
    if (tof_bins < 1 || tof_bins > 65535)
      header.refuse("Histo TOF number of bins", "must be from 1 to 65535");
    if (!flag(header, "POI correction")) return;
    positions = header.has("POI resolution")
                    ? 2 * std::ranges::count_if(header.reals("POI resolution"),
                                                [](double mm) { return mm >= 0; })
                    : 6;
  }

  static bool flag(const KeyedHeader& header, const std::string& name) {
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
  RecordReader(const RecordLayout& fields, const InputFile& file, pet::Events& events)
      : fields_(fields), file_(file), events_(events) {}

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
    if (listed) at += 4 * fields_.positions;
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
          groups_.try_emplace(side, pet::Events::first_group + events_.groups.size());
      if (is_new) events_.groups.push_back(side);
      return found->second;
    };
    return {number(sides_[0]), number(sides_[1])};
  }

  const RecordLayout& fields_;
  const InputFile& file_;
  pet::Events& events_;
  Index record_ = 0;
  std::array<std::vector<std::uint32_t>, 2> sides_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> groups_;
};

}  // namespace

pet::Events read_castor_events(const Path& path) {
  const KeyedHeader header = open_header(path);
  const RecordLayout fields(header);
  const auto amount = [&](const char* key) { return std::max(0.0, header.real(key, 0.0)); };
  pet::Events events;
  events.kind = fields.kind;
  events.start_s = header.real("Start time (s)", 0.0);
  events.duration_s = amount("Duration (s)");
  events.max_axial_mm = amount("Maximum axial difference mm");
  events.has_efficiency = fields.normalisation;
  events.has_attenuation = fields.attenuation;
  if (fields.tof) {
    const bool listed = fields.kind == DataKind::list;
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
  require_memory(60 * count * static_cast<double>(fields.tof_bins), file.name());
  RecordReader reader(fields, file, events);
  for_each_record(file, 0, fields.bytes(), [&](const std::byte* at) { reader.read(at); });
  return events;
}

std::optional<Path> castor_scanner_of(const Path& path) {
  return beside(path, open_header(path).word("Scanner name") + ".hscan");
}

pet::CrystalTable read_castor_scanner(const Path& path) {
  const KeyedHeader header = open_header(path);
  const Index count = header.integer("number of elements");
  if (count < 2 || count > pet::max_crystals)
    header.refuse("number of elements", fmt::format("must be from 2 to {}", pet::max_crystals));
  const auto lut = beside(path, path.stem().string() + ".lut");
  if (!lut)
    fail(Status::data, "{}: there is no {}.lut beside it", header.name(), path.stem().string());
  const InputFile file(*lut);
  file.require_size(24 * static_cast<double>(count), header.name(), true);
  const std::string layers_key = "number of crystals in layer";
  const std::vector<Index> layers =
      header.has(layers_key) ? header.integers(layers_key) : std::vector{count};
  if (layers.size() > 256) header.refuse(layers_key, "may list at most 256 layers");
  double total = 0;
  for (const Index size : layers) total += std::abs(static_cast<double>(size));
  if (total != static_cast<double>(count) || std::ranges::min(layers) < 0)
    header.refuse(layers_key, fmt::format("must add up to the {} elements", count));
  // A value for each layer, or one for all; -1 if there is none.
  const auto of_layer = [&](std::initializer_list<const char*> keys, std::size_t layer) {
    for (const char* key : keys) {
      if (!header.has(key)) continue;
      const auto values = header.reals(key);
      if (values.size() != 1 && values.size() != layers.size())
        header.refuse(key,
                      fmt::format("has {} values for {} layers", values.size(), layers.size()));
      return values[layer % values.size()];
    }
    return -1.0;
  };
  pet::CrystalTable table;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    pet::Crystal crystal;
    crystal.layer = static_cast<std::int32_t>(layer);
    crystal.width_mm =
        std::max(0.0, of_layer({"crystals size transaxial", "crystals size trans"}, layer));
    crystal.height_mm = std::max(0.0, of_layer({"crystals size axial"}, layer));
    crystal.depth_mm = std::max(0.0, of_layer({"crystals size depth"}, layer));
    const double interaction = of_layer({"mean depth of interaction"}, layer);
    if (interaction >= 0) crystal.shift_mm = interaction - crystal.depth_mm / 2;
    table.crystals.insert(table.crystals.end(), layers[layer], crystal);
  }
  Index next = 0;
  for_each_record(file, 0, 24, [&](const std::byte* at) {
    pet::Crystal& crystal = table.crystals[next++];
    for (double& mm : crystal.centre) mm = take<float>(at);
    for (double& part : crystal.axis) part = take<float>(at);
    if (!crystal.valid())
      fail(Status::data, "{}: crystal {} has an impossible place or size", file.name(), next - 1);
  });
  table.min_angle_deg = header.real("min angle difference", 0.0);
  if (!table.valid()) header.refuse("min angle difference", "must be from 0 to 180");
  return table;
}

}  // namespace recko::io
