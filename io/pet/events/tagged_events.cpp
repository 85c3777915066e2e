// SAFIR's and Siemens' list modes: streams of words, which are either events or time tags.

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/pet/events/event_formats.hpp"

namespace recko::io {
namespace {

using Name = std::array<Index, 3>;  // Ring, number and layer.

/// With no `finder`, every crystal is 0.
class Stream {
 public:
  Stream(const InputFile& file, Index offset, Index word_bytes, const pet::CrystalFinder* finder,
         EventChunks& chunks)
      : file_(file), finder_(finder), chunks_(chunks) {
    if (file.size() < offset || (file.size() - offset) % word_bytes != 0) {
      fail(Status::data,
           "{}: the file is cut off: {} bytes are not {}a whole number of {}-byte words",
           file.name(), file.size(), offset > 0 ? fmt::format("a header of {} and ", offset) : "",
           word_bytes);
    }
    if (finder != nullptr && finder->empty())
      fail(Status::data,
           "{}: its events name a ring and a crystal, but the scanner's table has no such columns",
           file.name());
    if (finder != nullptr && finder->twins()[0] >= 0) {
      fail(Status::data,
           "{}: crystals {} and {} of the scanner have the same ring, crystal and layer",
           file.name(), finder->twins()[0], finder->twins()[1]);
    }
    const Index words = chunks.held((file.size() - offset) / word_bytes);
    require_memory(17 * static_cast<double>(words), file.name());
    events_.first.reserve(words);
    events_.second.reserve(words);
    events_.time_s.reserve(words);
    events_.delayed.reserve(words);
  }

  /// Events before the first tag take its time.
  void add_tag(std::uint64_t ms) {
    now_ = static_cast<double>(ms) / 1000;
    if (events_.time_tags++ == 0) std::ranges::fill(events_.time_s, events_.start_s = now_);
    events_.start_s = std::min(events_.start_s, now_);
    end_ = std::max(end_, static_cast<double>(ms + 1) / 1000);
  }

  void add_event(const Name& first, const Name& second, bool delayed) {
    if (events_.time_tags > 0) chunks_.make_room(events_);
    const std::array crystals{find(first), find(second)};
    events_.first.push_back(crystals[0]);
    events_.second.push_back(crystals[1]);
    events_.time_s.push_back(now_);
    events_.delayed.push_back(delayed ? 1 : 0);
  }

  /// The scanner asks all its buckets in turn, every few seconds.
  void add_singles(Index bucket, double per_s) {
    constexpr Index buckets = pet::SinglesLog::buckets;
    if (bucket >= buckets || per_s == 0) return;
    if (singles_.time_s.empty() || now_ - singles_.time_s.back() > 0.5) {
      singles_.time_s.push_back(now_);
      singles_.per_s.resize(singles_.per_s.size() + buckets);
    }
    singles_.per_s.end()[bucket - buckets] = static_cast<float>(per_s);
  }

  /// A tag of Siemens' for the patient's monitors. The first format has a bit for the heart. The
  /// second has that, a kind, and a value of 10 bits.
  void add_monitor(Index format, Index low_bits) {
    const Index kind = low_bits / 4096 % 8;
    const Index value = low_bits % 1024;
    if (events_.time_tags == 0 || format > 1) return;
    if (format == 0 ? low_bits / 128 % 2 == 1 : low_bits >= 32768 || (kind == 2 && value == 0))
      pet::Physiology::add_trigger(physiology_.heart_s, now_);
    if (format == 1 && kind == 1 && value == 0)
      pet::Physiology::add_trigger(physiology_.breath_s, now_);
    if (format == 1 && kind == 5) physiology_.breathing.add(now_, static_cast<double>(value));
  }

  Index count() const { return chunks_.first_event + events_.size(); }

  pet::Events finish() {
    events_.duration_s = end_ - events_.start_s;
    if (events_.time_tags == 0) events_.time_s = {};
    events_.singles = std::move(singles_);
    events_.physiology = std::move(physiology_);
    return std::move(events_);
  }

 private:
  std::uint32_t find(const Name& name) const {
    const Index crystal = finder_ != nullptr ? finder_->find(name[0], name[1], name[2]) : 0;
    if (crystal < 0)
      fail(Status::data,
           "{}: event {} is in ring {}, crystal {}, layer {}, which the scanner does not have",
           file_.name(), count(), name[0], name[1], name[2]);
    return static_cast<std::uint32_t>(crystal);
  }

  const InputFile& file_;
  const pet::CrystalFinder* finder_;
  EventChunks& chunks_;
  pet::Events events_;
  pet::SinglesLog singles_;
  pet::Physiology physiology_;
  double now_ = 0;
  double end_ = 0;
};

Index bits(std::uint64_t word, unsigned first, unsigned count) {
  return static_cast<Index>((word >> first) & ((std::uint64_t{1} << count) - 1));
}

/// What a bin's address counts. The defaults are the mMR's.
struct Addresses {
  Index positions = 344;
  Index views = 252;
  Index rings = 64;
  Index max_difference = 60;

  /// The two rings of each sinogram, whose segments go 0, -1, +1 and so on.
  std::vector<std::array<Index, 2>> ring_pairs() const {
    std::vector<std::array<Index, 2>> pairs;
    for (Index segment = 0; segment <= 2 * max_difference; ++segment) {
      const Index d = (segment + 1) / 2;
      for (Index low = 0; low + d < rings; ++low)
        pairs.push_back(segment % 2 == 1 ? std::array{low + d, low} : std::array{low, low + d});
    }
    return pairs;
  }
};

Addresses addresses_in(const InterfileHeader& header) {
  for (const auto& [key, value] : {std::pair{"%LM event and tag words format (bits)", 32},
                                   {"%axial compression", 1},
                                   {"%number of TOF time bins", 1}}) {
    if (header.integer(key, value) != value) header.refuse(key, fmt::format("must be {}", value));
  }
  const auto size = [&](const char* key, Index usual, Index least) {
    const Index value =
        header.integer(key, header.is_from_mmr() ? std::optional(usual) : std::nullopt);
    if (value < least || value > 2048)
      header.refuse(key, fmt::format("must be from {} to 2048", least));
    return value;
  };
  const Addresses mmr;
  return {size("%number of projections", mmr.positions, 1), size("%number of views", mmr.views, 1),
          size("number of rings", mmr.rings, 1),
          size("%maximum ring difference", mmr.max_difference, 0)};
}

/// The greatest ring difference as a length; 0 if the scanner's own limit is no wider.
double limit_along_axis(const Addresses& sizes, const pet::CrystalFinder& finder) {
  const auto length = [&](Index rings) {
    double longest = -1;
    for (Index ring = 0; ring + rings < sizes.rings; ++ring) {
      const Index a = finder.find(ring, 1, 0);
      const Index b = finder.find(ring + rings, 1, 0);
      const auto& crystals = finder.table().crystals;
      if (a >= 0 && b >= 0)
        longest = std::max(longest, std::abs(crystals[a].centre[2] - crystals[b].centre[2]));
    }
    return longest;
  };
  const double next = length(sizes.max_difference + 1);
  if (next < 0 || next > finder.table().max_axial_mm) return 0;
  return std::max(1e-6, length(sizes.max_difference));
}

pet::Events read_safir(const Path& path, const pet::CrystalFinder* finder, EventChunks& chunks) {
  const InputFile file(path);
  Stream stream(file, 32, 8, finder, chunks);
  for_each_record(file, 32, 8, [&](const std::byte* at) {
    const auto word = take<std::uint64_t>(at);
    if (bits(word, 63, 1) == 1) return stream.add_tag(bits(word, 0, 48));
    stream.add_event({bits(word, 0, 8), bits(word, 16, 16), bits(word, 48, 4)},
                     {bits(word, 8, 8), bits(word, 32, 16), bits(word, 52, 4)},
                     bits(word, 62, 1) == 1);
  });
  return stream.finish();
}

bool is_siemens_list_mode(const InterfileHeader& header) {
  return header.word("data format") == "coincidencelist" ||
         header.has("%LM event and tag words format (bits)");
}

pet::Events read_siemens(const Path& path, bool has_header, const pet::CrystalFinder* finder,
                         EventChunks& chunks) {
  Addresses sizes;
  Path data = path;
  Index offset = 0;
  double singles_scale = 8;
  if (has_header) {
    const InterfileHeader header(path);
    sizes = addresses_in(header);
    singles_scale =
        header.is_from_mmr() ? std::clamp(header.real("%singles scale factor", 8.0), 0.0, 1e3) : 0;
    data = header.existing_path("name of data file");
    offset = header.integer("data offset in bytes [1]", 0);
    if (offset < 0) header.refuse("data offset in bytes [1]", "is negative");
  }
  const InputFile file(data);
  const auto rings = sizes.ring_pairs();
  const Index around = 2 * sizes.views;
  Stream stream(file, offset, 4, finder, chunks);
  if (finder != nullptr && finder->find(0, around, 0) >= 0)
    fail(Status::data,
         "{}: its \"%number of views\" of {} is for rings of {} crystals, but the scanner's have "
         "more",
         path.string(), sizes.views, around);
  for_each_record(file, offset, 4, [&](const std::byte* at) {
    const auto word = take<std::uint32_t>(at);
    if (bits(word, 29, 3) == 4) stream.add_tag(bits(word, 0, 29));
    if (bits(word, 29, 3) == 5)
      stream.add_singles(bits(word, 19, 10),
                         singles_scale * static_cast<double>(bits(word, 0, 19)));
    if (bits(word, 27, 5) == 28) stream.add_monitor(bits(word, 24, 3), bits(word, 0, 16));
    if (bits(word, 31, 1) == 1) return;
    const Index address = bits(word, 0, 30);
    const Index t = address % sizes.positions - sizes.positions / 2;
    const Index view = address / sizes.positions % sizes.views;
    const Index sinogram = address / (sizes.positions * sizes.views);
    if (sinogram >= std::ssize(rings))
      fail(Status::data, "{}: event {} is in sinogram {}, but there are {}", file.name(),
           stream.count(), sinogram, rings.size());
    const auto [first, second] = pet::crystals_at(view, t, around);
    stream.add_event({rings[sinogram][0], first, 0}, {rings[sinogram][1], second, 0},
                     bits(word, 30, 1) == 0);
  });
  pet::Events events = stream.finish();
  if (finder != nullptr) events.max_axial_mm = limit_along_axis(sizes, *finder);
  return events;
}

}  // namespace

extern const Format safir_format{
    .name = "SAFIR list mode",
    .content = Content::events,
    .recognises =
        [](auto& start) {
          return start.bytes.starts_with("SAFIR CListModeData") ||
                 start.bytes.starts_with("MUPET CListModeData");
        },
    .read_events = [](auto& in, auto* finder,
                      auto& chunks) { return read_safir(in.path, finder, chunks); },
    .names_by_ring = true};

extern const Format siemens_format{
    .name = "Siemens 32-bit list mode",
    .content = Content::events,
    .recognises =
        [](auto& start) { return start.interfile && is_siemens_list_mode(*start.interfile); },
    .read_events = [](auto& in, auto* finder,
                      auto& chunks) { return read_siemens(in.path, true, finder, chunks); },
    .read_notes = [](auto& in) { return InterfileHeader(in.path).notes(); },
    .data_file = [](auto& path) { return InterfileHeader(path).data_path(); },
    .is_from_mmr = [](auto& path) { return InterfileHeader(path).is_from_mmr(); },
    .names_by_ring = true};

extern const Format bare_siemens_format{
    .name = "Siemens 32-bit list mode, taken to be from an mMR",
    .content = Content::events,
    .endings = ".l .bf",
    .read_events = [](auto& in, auto* finder,
                      auto& chunks) { return read_siemens(in.path, false, finder, chunks); },
    .is_from_mmr = [](auto&) { return true; },
    .names_by_ring = true};

}  // namespace recko::io
