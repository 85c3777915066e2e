#include "app/jobs/pet/inputs/event_stream.hpp"

#include <atomic>
#include <numeric>

namespace recko::pet {

EventTally tally_of(const Run& run, const EventFile& file, const PairLines& lines, const Cuts& cuts,
                    bool with_fans) {
  const Index frames = cuts.frames;
  EventTally tally{{std::vector<Index>(frames)}, {}};
  if (with_fans) tally.fans = {std::vector(frames, std::vector<double>(lines.crystals()))};
  std::vector<double> prompts(file.chunks() * frames);
  const auto count = [&](const Events& chunk, Index number) {
    const FrameCutter cutter(chunk, cuts);
    std::ranges::copy(count_prompts(chunk, cutter), prompts.begin() + number * frames);
    if (tally.fans) tally.fans->add(lines, chunk, cutter);
  };
  if (file.is_whole()) {
    count(file.held(), 0);
  } else if (cuts.spans.empty() && file.delayed_count() == 0) {
    prompts = file.chunk_sizes();
  } else {
    file.for_each_own_chunk(count);
    run.world.sum(prompts);
    for (Index frame = 0; frame < frames && tally.fans; ++frame)
      run.world.sum(tally.fans->sums[frame]);
  }
  for (Index chunk = 0; chunk < file.chunks(); ++chunk) {
    std::vector<Index> next = tally.before.back();
    for (Index frame = 0; frame < frames; ++frame)
      next[frame] += static_cast<Index>(prompts[chunk * frames + frame]);
    tally.before.push_back(std::move(next));
  }
  return tally;
}

Events sample_of_frames(const EventFile& file, const Cuts& cuts, std::span<const double> prompts,
                        Index size) {
  Events sample;
  for_some_prompts(
      file, cuts, prompts, static_cast<double>(size), [&](const Events& chunk, Index i, Index) {
        [&](auto... lists) {
          ((!(chunk.*lists).empty() ? (sample.*lists).push_back((chunk.*lists)[i]) : void()), ...);
        }(&Events::first, &Events::second, &Events::time_s, &Events::tof_ps, &Events::factors,
          &Events::randoms_per_s);
      });
  if (file.held().tof_ps.empty()) sample.tof_ps = {};
  return sample;
}

EventStream::EventStream(Parts parts)
    : parts_(std::move(parts)), lines_(dynamic_cast<const PairLines&>(*parts_.scan.lines)) {
  const auto& before = parts_.before;
  const Index subsets = parts_.subsets;
  const Index groups = std::ssize(before[0]) * subsets;
  options_.has_terms =
      parts_.surroundings || parts_.scan.estimates_scatter || parts_.corrections.has_terms();
  options_.field = parts_.surroundings;
  options_.counts.resize(groups);
  totals_.subsets = parts_.subsets;
  for (Index group = 0; group < groups; ++group) {
    const auto up_to = [&](Index chunk) {
      return dealt_to(group % subsets, subsets, before[chunk][group / subsets]);
    };
    for (Index chunk = 0; chunk < parts_.file.chunks(); ++chunk)
      options_.counts[group] += parts_.file.is_own(chunk) ? up_to(chunk + 1) - up_to(chunk) : 0;
    totals_.counts.push_back(static_cast<double>(up_to(parts_.file.chunks())));
  }
  totals_.backgrounds = parts_.corrections.backgrounds();
}

Index EventStream::own_events() const {
  return std::accumulate(options_.counts.begin(), options_.counts.end(), Index{0});
}

double EventStream::bytes_to_load() const {
  if (parts_.file.is_whole()) return 0;
  double bytes = 16;
  Events::for_each_list(parts_.file.held(),
                        [&](const auto& list) { bytes += list.empty() ? 0 : 2 * sizeof(list[0]); });
  return bytes * parts_.file.chunk_sizes()[0];
}

void EventStream::load(const Run& run, std::span<const double> scales, const Room& room,
                       const Scatter& scatter) {
  const Profiled region("pet::events::load");
  totals_.scales.assign(scales.begin(), scales.end());
  totals_.scales.resize(totals_.backgrounds.size(), 1);
  totals_.logs.resize(totals_.scales.size());
  options_.place = best_place();
  options_.most_on_device = room.on_device;
  options_.most_in_memory = room.in_memory;
  options_.in_file = [this](Index bytes) {
    if (!scratch_) scratch_.emplace();
    return scratch_->map_more(bytes);
  };
  PairModel model = parts_.corrections.with(parts_.scan.pair_model());
  if (parts_.corrections.has_other_factors()) model.efficiencies = {};
  options_.attenuates = !parts_.file.held().has_attenuation;
  if (!options_.attenuates && !scatter.look_up) model.map = nullptr;
  for (std::size_t frame = 0; frame < scatter.counts.size(); ++frame)
    totals_.backgrounds[frame] += scatter.counts[frame];
  if (scatter.look_up)
    options_.scatter = [this, look_up = scatter.look_up](Index group, auto events, auto out) {
      look_up(group / parts_.subsets, events, out);
    };
  EventStore::Options options = options_;
  if (const Motion* motion = parts_.motion) {
    options.undoing = motion->undoing();
    options.groups_for_map = parts_.subsets;
    for (Index gate = 0; gate < std::ssize(motion->fields) && model.map != nullptr; ++gate)
      options.maps.push_back(motion->map_in(gate, *model.map));
  }
  store_ = std::make_unique<EventStore>(model, parts_.kernel ? &*parts_.kernel : nullptr,
                                        std::move(options));
  parts_.file.for_each_own_chunk(
      [&](const Events& chunk, Index number) { add_chunk(chunk, number); });
  store_->close();
  packed_ = {};
  terms_ = {};
  run.world.sum(totals_.logs);
}

void EventStream::add_chunk(const Events& chunk, Index number) {
  const EventCorrections& corrections = parts_.corrections;
  EventRows rows =
      deal_out_chunk(chunk, {chunk, parts_.cuts}, parts_.subsets, parts_.before[number]);
  const Index size = std::ssize(rows.events);
  if (packed_.size() < size) {
    packed_ = {Memory::pinned, "pet::events::chunk", chunk.size()};
    terms_ = {Memory::pinned, "pet::events::chunk", options_.has_terms ? chunk.size() : 0};
  }
  const bool is_corrected = corrections.has_other_factors() || corrections.has_terms();
  rows.pairs.resize(is_corrected ? size : 0);
  rows.tof_mm.resize(is_corrected && parts_.kernel ? size : 0);
  const bool has_poses = parts_.motion != nullptr && parts_.motion->moves_lines;
  for_each_range("pet::events::pack", size, [&](Index begin, Index end) {
    Index pose = 0;
    for (Index row = begin; row < end; ++row) {
      if (has_poses) pose = parts_.motion->table.at(chunk.time_s[rows.events[row]], pose);
      const std::uint32_t a = chunk.first[rows.events[row]];
      const std::uint32_t b = chunk.second[rows.events[row]];
      const auto tof_mm = static_cast<float>(
          parts_.kernel ? (a < b ? mm_per_ps : -mm_per_ps) * chunk.tof_ps[rows.events[row]] : 0);
      packed_.data()[row] = {std::min(a, b), std::max(a, b), tof_mm,
                             static_cast<std::uint32_t>(pose)};
      if (!rows.pairs.empty()) rows.pairs[row] = lines_.row(a, b);
      if (!rows.tof_mm.empty()) rows.tof_mm[row] = tof_mm;
    }
  });
  const RowValues factors =
      corrections.has_other_factors() ? corrections.factors_of(chunk, rows) : RowValues{};
  const RowValues terms = corrections.has_terms() ? corrections.terms_of(chunk, rows) : RowValues{};
  for (Index frame = 0; frame < rows.groups.frames() && (is_corrected || options_.has_terms);
       ++frame) {
    const std::array range = rows.groups.rows_of(frame);
    if (range[0] == range[1]) continue;
    // Whole numbers, so that their sum does not depend on the threads.
    std::atomic<Index> logs = 0;
    for_each_range("pet::events::divide", range[1] - range[0], [&](Index begin, Index end) {
      Index own = 0;
      for (Index row = range[0] + begin; row < range[0] + end; ++row) {
        const float factor = factors.at(0, row, 1);
        if (factor > 0 && factor != 1) own += whole_logarithm(factor);
        if (factor == 0) packed_.data()[row].second = packed_.data()[row].first;
        if (options_.has_terms)
          terms_.data()[row] = static_cast<float>(std::min(
              0x1p120, terms.at(0, row, 0) / (totals_.scales[frame] * (factor > 0 ? factor : 1))));
      }
      logs += own;
    });
    totals_.logs[frame] += logarithm_unit * static_cast<double>(logs);
  }
  for (Index group = 0; group < store_->groups(); ++group) {
    const Index first = rows.groups.starts[group];
    const Index count = rows.groups.starts[group + 1] - first;
    store_->add(group, packed_.span().subspan(first, count),
                options_.has_terms ? terms_.span().subspan(first, count) : std::span<float>());
  }
}

}  // namespace recko::pet
