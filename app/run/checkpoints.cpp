#include "app/run/checkpoints.hpp"

#include "app/run/on_root.hpp"
#include "core/base/error.hpp"

namespace recko {
namespace {

template <class Map>
void broadcast_map(const Communicator& world, Map& map) {
  std::string names;
  for (const auto& [name, value] : map) names += name + '\n';
  world.broadcast(names);
  for (std::size_t at = 0, end = 0; (end = names.find('\n', at)) != std::string::npos;
       at = end + 1) {
    world.broadcast(map[names.substr(at, end - at)]);
  }
}

}  // namespace

Checkpoints::Checkpoints(const Context& context, Job& job)
    : context_(context),
      job_(job),
      files_(checkpoint_path(context.deck), context.console, !job.works_in_background()),
      every_steps_(context.deck.get<Index>("checkpoint.every_iterations")),
      every_seconds_(context.deck.get<double>("checkpoint.every_seconds")) {}

const std::map<std::string, std::string>& Checkpoints::identity() {
  if (identity_.empty()) identity_ = job_.identity();
  identity_["job"] = context_.deck.job();
  return identity_;
}

void Checkpoints::check_identity(const io::State& state) {
  const auto& own = identity();
  const auto refuse_unless_same = [&](const std::string& name) {
    const auto stored = state.identity.find(name);
    if (stored == state.identity.end() || stored->second != own.at(name)) {
      fail(Status::data,
           "{}: this checkpoint is of another run: it differs in its {}; remove it or leave out "
           "--restart",
           state.source.string(), name);
    }
  };
  refuse_unless_same("job");
  for (const auto& [name, value] : own) refuse_unless_same(name);
  if (state.steps > job_.steps()) {
    fail(Status::usage, "{}: this checkpoint is at {} {}, but the deck asks for only {}",
         state.source.string(), job_.step_name(), state.steps, job_.steps());
  }
}

void Checkpoints::restore(const std::string& restart) {
  const Communicator& world = context_.world;
  io::State state;
  state.steps = -1;
  on_root(world, [&] {
    if (auto found = files_.read(restart)) {
      check_identity(*found);
      state = std::move(*found);
    }
  });
  std::vector<Index> steps{state.steps};
  world.broadcast(steps);
  if (steps[0] < 0)
    return context_.console.say("there is no checkpoint {}, so the run starts afresh",
                                files_.path().string());
  state.steps = steps[0];
  if (!job_.works_in_background()) {
    broadcast_map(world, state.floats);
    broadcast_map(world, state.doubles);
  }
  context_.console.say("resuming from {}, after {} {}", state.source.string(), job_.step_name(),
                       state.steps);
  context_.console.inherit(state.warnings);
  job_.restore(std::move(state));
}

bool Checkpoints::due(Index before) const {
  if (every_steps_ > 0 && job_.steps_done() / every_steps_ > before / every_steps_) return true;
  return every_seconds_ > 0 &&
         context_.world.max(since_last_.seconds() >= every_seconds_ ? 1 : 0) == 1;
}

io::State Checkpoints::present_state() {
  io::State state = job_.save();
  state.identity = identity();
  state.steps = job_.steps_done();
  state.warnings = context_.console.warnings();
  return state;
}

void Checkpoints::store(const io::State& state, const Provenance& provenance) {
  if (state.steps == stored_step_) return;
  files_.write(state, provenance, [&] { job_.secure_saved(); });
  stored_step_ = state.steps;
}

void Checkpoints::write() {
  if (std::exchange(saved_step_, job_.steps_done()) == job_.steps_done()) return;
  const Stopwatch watch;
  standby_.withdraw();
  if (context_.world.is_root()) store(present_state(), Provenance(context_));
  context_.world.max(0);  // No rank leaves before the file is safe.
  context_.times[Phase::write] += watch.seconds();
  since_last_.lap();
}

bool Checkpoints::write_alone() {
  standby_.withdraw();
  const io::State state = present_state();
  if (state.floats.empty() && state.doubles.empty()) return false;
  store(state, Provenance(context_));
  return true;
}

void Checkpoints::stand_by(double step_seconds) {
  constexpr double ends_in_time = 0.25;  // A shorter step leaves most of mpirun's second.
  constexpr double share_of_time = 0.02;
  if (!context_.world.is_root() || step_seconds < ends_in_time ||
      saved_step_ == job_.steps_done() || copy_seconds_ > share_of_time * since_copy_.seconds())
    return;
  standby_.withdraw();
  identity();  // It is worked out only once, so its time does not count.
  since_copy_.lap();
  standby_.offer([this, state = present_state(), provenance = Provenance(context_)] {
    try {
      store(state, provenance);
    } catch (const std::exception& error) {
      context_.console.say("{}; the checkpoint is tried again after this step", error.what());
    }
  });
  copy_seconds_ = since_copy_.lap();
}

}  // namespace recko
