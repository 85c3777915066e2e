#include "app/checkpoints.hpp"

#include "app/on_root.hpp"
#include "app/stopping.hpp"
#include "core/base/error.hpp"
#include "io/recko_file.hpp"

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

bool exists(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::exists(name, ignored);
}

}  // namespace

void write_provenance(io::Hdf5File& file, const Context& context) {
  file.set("/", "deck", context.deck.resolved());
  file.set("/", "backend", backend_name());
  file.set("/", "ranks", Index{context.world.size()});
  file.set("/", "threads", Index{host_threads()});
  for (const Phase phase : kind_of(context.deck).phases)
    file.set("/seconds", name_of(phase), context.times[phase]);
}

Checkpoints::Checkpoints(const Context& context, Job& job)
    : context_(context),
      job_(job),
      path_(context.deck.find<std::string>("checkpoint.file")
                .value_or(io::Path(context.deck.get<std::string>("output.file"))
                              .replace_extension(".checkpoint.h5"))),
      previous_(io::Path(path_).replace_extension(".previous" + path_.extension().string())),
      every_steps_(context.deck.get<Index>("checkpoint.every_iterations")),
      every_seconds_(context.deck.get<double>("checkpoint.every_seconds")) {}

std::optional<io::State> Checkpoints::read_newest() {
  std::string trouble = path_.string() + " is missing";
  try {
    source_ = path_;
    if (exists(source_)) return io::read_state(source_);
  } catch (const Error& error) {
    if (!exists(previous_.string()))
      fail(Status::data, "{}; there is no checkpoint before it, so delete it to start afresh",
           error.what());
    trouble = error.what();
    newest_is_damaged_ = true;
  }
  source_ = previous_;
  if (!exists(source_)) return std::nullopt;
  context_.console.warn("{}; falling back to {}", trouble, source_);
  return io::read_state(source_);
}

void Checkpoints::check_identity(const io::State& state) const {
  const auto refuse_unless_same = [&](const std::string& name) {
    const auto stored = state.identity.find(name);
    if (stored == state.identity.end() || stored->second != identity_.at(name)) {
      fail(Status::data,
           "{}: this checkpoint is of another run: it differs in its {}; remove it or leave out "
           "--restart",
           source_, name);
    }
  };
  refuse_unless_same("job");
  for (const auto& [name, value] : identity_) refuse_unless_same(name);
  if (state.steps > job_.steps()) {
    fail(Status::usage, "{}: this checkpoint is at {} {}, but the deck asks for only {}", source_,
         job_.step_name(), state.steps, job_.steps());
  }
}

void Checkpoints::restore(const std::string& restart) {
  const Communicator& world = context_.world;
  io::State state;
  state.steps = -1;
  on_root(world, [&] {
    source_ = restart;
    if (auto found = restart == "auto" ? read_newest() : io::read_state(restart)) {
      identity_ = job_.identity();
      identity_["job"] = context_.deck.job();
      check_identity(*found);
      state = std::move(*found);
    }
  });
  std::vector<Index> steps{state.steps};
  world.broadcast(steps);
  if (steps[0] < 0)
    return context_.console.say("there is no checkpoint {}, so the run starts afresh",
                                path_.string());
  state.steps = steps[0];
  if (dynamic_cast<BackgroundWork*>(&job_) == nullptr) {
    broadcast_map(world, state.floats);
    broadcast_map(world, state.doubles);
  }
  context_.console.say("resuming from {}, after {} {}", source_, job_.step_name(), state.steps);
  job_.restore(std::move(state));
}

bool Checkpoints::due(Index before) const {
  if (every_steps_ > 0 && job_.steps_done() / every_steps_ > before / every_steps_) return true;
  return every_seconds_ > 0 &&
         context_.world.max(since_last_.seconds() >= every_seconds_ ? 1 : 0) == 1;
}

void Checkpoints::write() {
  if (std::exchange(saved_step_, job_.steps_done()) == job_.steps_done()) return;
  const Stopwatch watch;
  if (context_.world.is_root()) {
    if (identity_.empty()) identity_ = job_.identity();
    identity_["job"] = context_.deck.job();
    io::State state = job_.save();
    state.identity = identity_;
    state.steps = job_.steps_done();
    io::Outputs outputs;
    io::Hdf5File file(outputs.add(path_), io::Hdf5File::Mode::create);
    io::stamp(file, "checkpoint");
    write_provenance(file, context_);
    io::write_state(file, state);
    file.close();
    // A damaged file must not push out the good one before it.
    outputs.commit(std::exchange(newest_is_damaged_, false) ? io::Path() : previous_);
  }
  context_.world.max(0);  // No rank leaves before the file is safe.
  context_.times[Phase::write] += watch.seconds();
  since_last_.lap();
}

}  // namespace recko
