#include "app/jobs/pet/scan/event_file.hpp"

#include "core/base/progress.hpp"
#include "core/pet/data/event_sample.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {
namespace {

constexpr Index chunk_size = 1 << 20;

}  // namespace

EventFile::EventFile(const Run& run, CrystalTable table)
    : world_(run.world),
      name_(*run.settings.data.events),
      table_(std::move(table)),
      kinds_(run.settings.data.kinds()) {
  EventSample sample(table_.size());
  bool are_all_single = true;
  const auto survey = [&](const Events& chunk, Index number, Index first_event) {
    are_all_single = are_all_single && chunk.are_single();
    if (are_all_single) sample.add(chunk, first_event);
    chunk_sizes_.resize(number + 1);
    chunk_sizes_[number] = static_cast<double>(chunk.size());
  };
  io::EventChunks chunks{chunk_size, [&](Index number) { return is_own(number); }, survey, kinds_};
  if (run.settings.data.stream.is(false)) chunks = {.kinds = kinds_};
  held_ = io::read_events(name_, &table_, chunks);
  chunks_ = chunks.number + 1;
  if (is_whole()) return;
  size_ = chunks.first_event + held_.size();
  if (is_own(chunks.number)) survey(held_, chunks.number, chunks.first_event);
  if (world_.max(are_all_single ? 0 : 1) == 1) {
    read_whole();
    return;
  }
  chunk_sizes_.resize(chunks_);
  world_.sum(chunk_sizes_);
  sample.finish(world_, size_, held_);
  delayed_ = sample.delayed();
  content_ = sample.content();
  lit_ = sample.lit();
}

void EventFile::read_whole() {
  if (is_whole()) return;
  held_ = {};
  io::EventChunks whole{.kinds = kinds_};
  held_ = io::read_events(name_, &table_, whole);
  chunks_ = 1;
}

Hash EventFile::content() const {
  if (!is_whole()) return Hash().add(content_);
  EventSample sample(table_.size());
  sample.add(held_, 0);
  return Hash().add(sample.content());
}

bool EventFile::may_have_unlit(std::span<const float> efficiencies) const {
  for (std::size_t i = 0; i < lit_.size(); ++i) {
    if (lit_[i] == 0 && (efficiencies.empty() || efficiencies[i] > 0)) return true;
  }
  return is_whole();
}

EventLoop EventFile::loop() const {
  return
      [this](const auto& visit) { read(false, [&](const Events& chunk, Index) { visit(chunk); }); };
}

void EventFile::read(bool only_own, const Visit& visit) const {
  const auto wants = [&](Index number) { return !only_own || is_own(number); };
  if (is_whole()) {
    if (wants(0)) visit(held_, 0);
    return;
  }
  const auto take = [&](const Events& chunk, Index number, Index first_event) {
    if (number >= chunks_ || static_cast<double>(chunk.size()) != chunk_sizes_[number])
      fail(Status::data, "{}: it has changed while it was read", name_);
    visit(chunk, number);
    Progress::note("reading the events", first_event + chunk.size(), size_);
  };
  io::EventChunks chunks{chunk_size, wants, take, kinds_};
  const Events last = io::read_events(name_, &table_, chunks);
  if (wants(chunks.number)) take(last, chunks.number, chunks.first_event);
}

void for_each_prompt(const EventFile& file, const Cuts& cuts,
                     const std::function<void(const Events&, Index, Index)>& visit) {
  file.loop()([&](const Events& chunk) {
    const FrameCutter cutter(chunk, cuts);
    for (Index i = 0; i < chunk.size(); ++i) {
      if (const Index frame = cutter.frame_of_prompt(i); frame >= 0) visit(chunk, i, frame);
    }
  });
}

void for_some_prompts(const EventFile& file, const Cuts& cuts, std::span<const double> prompts,
                      double size, const std::function<void(const Events&, Index, Index)>& visit) {
  std::vector<double> due(prompts.size());
  for_each_prompt(file, cuts, [&](const Events& chunk, Index i, Index frame) {
    due[frame] += size / prompts[frame];
    if (due[frame] < 1) return;
    due[frame] -= 1;
    visit(chunk, i, frame);
  });
}

}  // namespace recko::pet
