#include "app/run/farmed_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/run/on_root.hpp"
#include "core/base/error.hpp"
#include "io/files/file.hpp"

namespace recko {

std::map<std::string, std::string> FarmedJob::full_identity() const {
  auto all = identity();
  all["job"] = context_.deck.job();
  return all;
}

Index FarmedJob::seeds_missing() const {
  return std::ranges::count_if(seeds_, [&](Index seed) { return !harvest_.contains(seed); });
}

/// All ranks learn how far the root's harvest has come.
void FarmedJob::count_steps() {
  std::vector counts{harvest_.size(), seeds_missing()};
  context_.world.broadcast(counts);
  steps_done_ = counts[0];
  steps_ = counts[0] + counts[1];
}

Index FarmedJob::take_in(const io::State& state, const std::string& source) {
  try {
    Harvest other(state.doubles);
    for (const auto& [seed, result] : other.results()) check_result(seed, result);
    return harvest_.add(std::move(other));
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", source, error.what());
  }
}

void FarmedJob::merge_file(const std::string& path) {
  const io::State state = io::read_state(path);
  if (const auto name = state.differs_in(full_identity()))
    fail(Status::data, "{}: this run cannot be merged: it differs in its {}", path, *name);
  const Index fresh = take_in(state, path);
  context_.console.say("merged {}: {} new {}{}", path, fresh, step_name(), fresh == 1 ? "" : "s");
}

void FarmedJob::set_seeds(std::vector<Index> seeds, const std::optional<std::string>& others) {
  seeds_ = std::move(seeds);
  on_root(context_.world, [&] {
    if (!others) return;
    for (const std::string& path : io::files_named(*others)) merge_file(path);
  });
  count_steps();
}

void FarmedJob::restore(io::State state) {
  on_root(context_.world, [&] {
    take_in(state, "the checkpoint");
    if (harvest_.size() + seeds_missing() == steps_) return;
    fail(Status::data,
         "the checkpoint is of another run: it has seeds that this deck does not ask for; merge it "
         "instead, or leave out --restart");
  });
  count_steps();
}

io::State FarmedJob::save() const {
  io::State state;
  state.doubles = harvest_.arrays();
  return state;
}

void FarmedJob::write_harvest(io::Hdf5File& file) const {
  io::State state = save();
  state.identity = full_identity();
  state.steps = harvest_.size();
  io::write_state(file, state);
}

void FarmedJob::start_farm(Workers::Work work, int workers) {
  farm_.emplace(context_.world, seeds_, std::move(work), workers, harvest_);
}

std::span<const TaskFarm::Failure> FarmedJob::failures() const {
  if (!farm_) return {};
  return farm_->failures();
}

void FarmedJob::note_progress() {
  if (farm_) steps_done_ = steps_ - farm_->left();
  for (const TaskFarm::Failure& failure : failures().subspan(failures_logged_)) {
    context_.console.warn("{} failed on rank {} and is left out: {}", task_name(failure.seed),
                          failure.rank, failure.cause);
  }
  failures_logged_ = std::ssize(failures());
}

std::string FarmedJob::step() {
  if (!farm_) fail(Status::internal, "the task farm has not been started");
  const Stopwatch watch;
  // A step lasts a second, unless a checkpoint is due sooner.
  const auto every_seconds = context_.deck.get<double>("checkpoint.every_seconds");
  const auto every = context_.deck.get<Index>("checkpoint.every_iterations");
  farm_->advance(every_seconds > 0 ? std::clamp(every_seconds, 0.01, 1.0) : 1.0,
                 every > 0 ? every - steps_done_ % every : steps_);
  const auto& by_rank = farm_->finished_by_rank();
  std::string details = fmt::format("{} failed", failures().size());
  if (by_rank.size() > 1) {
    details += fmt::format("  {} to {} for each rank", std::ranges::min(by_rank),
                           std::ranges::max(by_rank));
  }
  note_progress();
  context_.times[phase_] += watch.seconds();
  return details;
}

void FarmedJob::wind_down() {
  const Stopwatch watch;
  if (farm_) farm_->wind_down();
  note_progress();
  context_.times[phase_] += watch.seconds();
}

}  // namespace recko
