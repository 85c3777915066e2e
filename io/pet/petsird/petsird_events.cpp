// The time blocks of a PETSIRD file.

#include <numeric>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/numbers.hpp"
#include "io/pet/petsird/petsird.hpp"

namespace recko::io {
namespace {

/// Adds all floats that a value holds to `values`.
void gather(const Json& value, std::vector<float>& values) {
  if (value.is_binary())
    return void(std::ranges::copy(floats_in(value), std::back_inserter(values)));
  for (const Json& part : value) gather(part, values);
}

double mean_of(std::span<const float> values) {
  return values.empty() ? 1
                        : std::accumulate(values.begin(), values.end(), 0.0) / std::ssize(values);
}

class BlockReader {
 public:
  BlockReader(const Path& path, EventChunks& chunks)
      : file_(path), header_(file_), chunks_(chunks) {
    static_cast<pet::EventHeader&>(events_) = header_.events;
    // An event takes at least 3 bytes, and usually 6.
    require_memory(21 * static_cast<double>(chunks.held(file_.left() / 6)), file_.name());
  }

  pet::Events read() {
    for (Index blocks = file_.length(); blocks > 0; blocks = file_.length()) {
      for (; blocks > 0; --blocks) read_block();
    }
    if (file_.left() > 0) file_.refuse("the time blocks end before the file does");
    if (events_.time_tags > 0) {
      events_.start_s = static_cast<double>(first_ms_) / 1000;
      events_.duration_s = static_cast<double>(last_ms_ - first_ms_) / 1000;
    }
    const double mean = mean_of(live_.crystals);
    for (float& value : live_.crystals) value = static_cast<float>(value / mean);
    events_.live = std::move(live_);
    events_.physiology = std::move(physiology_);
    return std::move(events_);
  }

 private:
  void read_block() {
    switch (file_.byte()) {
      case 0:
        return read_events();
      case 1:
        return add_signal(file_.value("PETSIRD.ExternalSignalTimeBlock"));
      case 2:
        return place_bed(file_.value("PETSIRD.BedMovementTimeBlock")["transform"]);
      case 3:
        if (!std::ranges::all_of(file_.value("PETSIRD.GantryMovementTimeBlock")["transforms"],
                                 is_at_rest))
          file_.refuse("the gantry moves, which recko cannot follow");
        return;
      case 4:
        return add_live_time(file_.value("PETSIRD.DeadTimeTimeBlock"));
      case 5:
        return void(file_.value("PETSIRD.SinglesHistogramTimeBlock"));
      default:
        file_.refuse("a time block is of no known kind");
    }
  }

  /// A trigger is at the start of its block, and a trace's samples are spread evenly over it.
  void add_signal(const Json& block) {
    enum : Index { heart_trigger = 1, breathing_trace = 2, breath_trigger = 3 };
    const Index type = header_.signal_types[block["signalID"].get<Index>()];
    const double start = block["timeInterval"]["start"].get<double>() / 1000;
    const double seconds = block["timeInterval"]["stop"].get<double>() / 1000 - start;
    if (type == heart_trigger) pet::Physiology::add_trigger(physiology_.heart_s, start);
    if (type == breath_trigger) pet::Physiology::add_trigger(physiology_.breath_s, start);
    if (type != breathing_trace) return;
    const std::vector<float> values = floats_in(block["signalValues"]);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double part = static_cast<double>(i) / static_cast<double>(values.size());
      if (std::abs(values[i]) < 1e29F) physiology_.breathing.add(start + part * seconds, values[i]);
    }
  }

  void place_bed(const Json& transform) {
    const bool is_same = bed_.is_null() ? is_at_rest(transform) : bed_ == transform;
    if (!is_same && count() > 0) has_moved_ = true;
    bed_ = transform;
  }

  void read_events() {
    const std::uint64_t start = file_.number();
    const std::uint64_t stop = file_.number();
    if (stop < start || stop >> 32U != 0) file_.refuse("a time block has impossible times");
    first_ms_ = std::min(first_ms_, start);
    last_ms_ = std::max(last_ms_, stop);
    ++events_.time_tags;
    const Index before = count();
    skip(2, 2);
    for (const bool delayed : {false, true}) read_lists(static_cast<double>(start) / 1000, delayed);
    skip(4, 5);
    skip(5, 5);
    if (count() == before) return;
    if (has_moved_) file_.refuse("the bed has moved, which recko cannot follow");
    events_.time_step_s = std::max(events_.time_step_s, static_cast<double>(stop - start) / 1000);
  }

  /// Lists within lists, of records of so many numbers.
  void skip(int depth, int numbers) {
    for (Index i = depth == 0 ? numbers : file_.length(); i > 0; --i)
      depth == 0 ? void(file_.number()) : skip(depth - 1, numbers);
  }

  /// Lists beyond the lower triangle are not part of the format, and repeat those within it.
  void read_lists(double time_s, bool delayed) {
    for (Index a = 0, rows = file_.length(); a < rows; ++a) {
      for (Index b = 0, columns = file_.length(); b < columns; ++b) {
        if (a >= std::ssize(header_.types) || b > a) {
          skip(1, 3);
          continue;
        }
        const std::vector<float>& middles = header_.tof_ps[a][b];
        for (Index i = file_.length(3); i > 0; --i) {
          chunks_.make_room(events_);
          events_.first.push_back(crystal(header_.types[a]));
          events_.second.push_back(crystal(header_.types[b]));
          const std::uint64_t bin = file_.number();
          if (bin >= middles.size())
            refuse_event("bin of time of flight", bin, std::ssize(middles));
          if (header_.has_tof) events_.tof_ps.push_back(middles[bin]);
          events_.time_s.push_back(time_s);
          events_.delayed.push_back(delayed ? 1 : 0);
        }
      }
    }
  }

  std::uint32_t crystal(const ModuleType& type) {
    const std::uint64_t bin = file_.number();
    if (std::cmp_greater_equal(bin, type.bins())) refuse_event("detection bin", bin, type.bins());
    return static_cast<std::uint32_t>(type.first_crystal +
                                      (type.energies == 1 ? bin : bin / type.energies));
  }

  Index count() const { return chunks_.first_event + std::ssize(events_.time_s); }

  [[noreturn]] void refuse_event(const char* what, std::uint64_t bin, Index bins) const {
    file_.refuse(fmt::format("event {} has the {} {}, but there are {}", count(), what, bin, bins));
  }

  void add_live_time(const Json& block) {
    const Json& singles = block["aliveTimeFractions"]["singlesAliveTimeFractions"];
    std::vector<float> crystals;
    for (std::size_t t = 0; t < header_.types.size(); ++t) {
      const ModuleType& type = header_.types[t];
      auto bins = t < singles.size() ? floats_in(singles[t]) : std::vector<float>();
      if (bins.empty()) bins.assign(type.bins(), 1);
      if (std::ssize(bins) != type.bins()) file_.refuse("the alive times do not fit the scanner");
      for (Index i = 0; i < type.crystals(); ++i)
        crystals.push_back(
            static_cast<float>(mean_of(std::span(bins).subspan(i * type.energies, type.energies))));
    }
    std::vector<float> pairs;
    gather(block["aliveTimeFractions"]["modulePairAliveTimeFractions"], pairs);
    const double start = block["timeInterval"]["start"];
    const double seconds = (block["timeInterval"]["stop"].get<double>() - start) / 1000;
    const auto is_fraction = [](float value) { return value >= 0 && value <= 1.001F; };
    if (seconds < 0 || !std::ranges::all_of(crystals, is_fraction) ||
        !std::ranges::all_of(pairs, is_fraction))
      file_.refuse("the alive times are not fractions of a stretch of time");
    std::erase(pairs, 0.0F);  // Modules that are not in coincidence.
    const double mean = mean_of(crystals);
    live_.start_s.push_back(start / 1000);
    live_.duration_s.push_back(seconds);
    live_.of_pairs.push_back(mean * mean * mean_of(pairs));
    if (mean * seconds == 0) return;
    live_.crystals.resize(crystals.size());
    for (std::size_t i = 0; i < crystals.size(); ++i)
      live_.crystals[i] += static_cast<float>(seconds * crystals[i] / mean);
  }

  YardlReader file_;
  PetsirdHeader header_;
  EventChunks& chunks_;
  pet::Events events_;
  pet::LiveLog live_;
  pet::Physiology physiology_;
  std::uint64_t first_ms_ = ~std::uint64_t{0};
  std::uint64_t last_ms_ = 0;
  Json bed_;
  bool has_moved_ = false;
};

PetsirdHeader petsird_header_of(const Path& path) {
  YardlReader file(path);
  return PetsirdHeader(file);
}

}  // namespace

extern const Format petsird_format{
    .name = "PETSIRD",
    .content = Content::events,
    .endings = ".petsird",
    .recognises = [](auto& start) { return start.bytes.starts_with(yardl_magic); },
    .read_events = [](auto& in, auto*,
                      auto& chunks) { return BlockReader(in.path, chunks).read(); },
    .read_geometry = [](auto& path) { return pet::Geometry(petsird_header_of(path).table); },
    .read_notes = [](auto& in) { return petsird_header_of(in.path).events.notes; },
    .write_events = write_petsird,
    .has_own_crystals = true};

}  // namespace recko::io
