#include "app/run/checkpoints.hpp"

#include "app/run/on_root.hpp"
#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"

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

/// result.checkpoint.h5 and "previous" give result.checkpoint.previous.h5.
io::Path variant_of(io::Path path, const std::string& word) {
  return path.replace_extension(fmt::format(".{}{}", word, path.extension().string()));
}

/// For a look ahead. Checkpoints::restore says what is wrong with one that cannot be read.
std::optional<io::State> earlier_state(const io::Deck& deck, const std::string& restart) {
  std::vector<io::Path> paths;
  if (!restart.empty()) paths = {restart};
  if (restart == "auto")
    paths = {checkpoint_path(deck), variant_of(checkpoint_path(deck), "previous")};
  std::optional<io::State> state;
  for (const io::Path& path : paths) {
    try {
      if (!state) state = io::read_state(path);
    } catch (const Error&) {
      state.reset();
    }
    io::InputLedger::release(path);
  }
  return state;
}

}  // namespace

std::vector<double> numbers_of_earlier_run(const Context& context, const std::string& name) {
  std::vector<double> numbers;
  on_root(context.world, [&] {
    if (auto state = earlier_state(context.deck, context.restart))
      numbers = io::take_from(state->doubles, name);
  });
  context.world.broadcast(numbers);
  return numbers;
}

io::Path checkpoint_path(const io::Deck& deck) {
  std::string name = deck.get<std::string>("output.file");
  if (name.ends_with(".h5")) name.resize(name.size() - 3);
  return deck.find<std::string>("checkpoint.file").value_or(name + ".checkpoint.h5");
}

io::Deck with_kept_settings(const Communicator& world, const io::Deck& deck,
                            const std::string& restart, Console& console) {
  const auto kept_settings = kind_of(deck).kept_settings;
  if (kept_settings == nullptr) return deck;
  std::map<std::string, std::string> kept;
  on_root(world, [&] {
    const std::optional<io::State> state = earlier_state(deck, restart);
    kept = kept_settings(deck, state ? &*state : nullptr);
  });
  std::erase_if(kept, [&](const auto& entry) { return deck.given(entry.first); });
  broadcast_map(world, kept);
  for (const auto& [name, value] : kept) console.say("as in the earlier run: {} = {}", name, value);
  return deck.completed(kept, "the earlier run");
}

Provenance take_provenance(const Context& context) {
  return [deck = context.resolved.text(), phases = kind_of(context.deck).phases,
          times = context.times, ranks = Index{context.world.size()},
          threads = Index{host_threads()}](io::Hdf5File& file) mutable {
    file.set("/", "deck", deck);
    file.set("/", "backend", backend_name());
    file.set("/", "ranks", ranks);
    file.set("/", "threads", threads);
    for (const Phase phase : phases) file.set("/seconds", name_of(phase), times[phase]);
  };
}

Checkpoints::Checkpoints(const Context& context, Job& job)
    : context_(context),
      job_(job),
      path_(checkpoint_path(context.deck)),
      previous_(variant_of(path_, "previous")),
      every_steps_(context.deck.get<Index>("checkpoint.every_iterations")),
      every_seconds_(context.deck.get<double>("checkpoint.every_seconds")) {}

const std::map<std::string, std::string>& Checkpoints::identity() {
  if (identity_.empty()) identity_ = job_.identity();
  identity_["job"] = context_.deck.job();
  return identity_;
}

std::optional<io::State> Checkpoints::read_newest() {
  std::string trouble = path_.string() + " is missing";
  try {
    if (io::is_present(path_)) return io::read_state(path_);
  } catch (const Error& error) {
    if (!io::is_present(previous_))
      fail(Status::data, "{}; there is no checkpoint before it, so delete it to start afresh",
           error.what());
    trouble = error.what();
  }
  if (!io::is_present(previous_)) return std::nullopt;
  context_.console.warn("{}; falling back to {}", trouble, previous_.string());
  return io::read_state(previous_);
}

void Checkpoints::check_identity(const io::State& state) {
  if (const auto name = state.differs_in(identity())) {
    fail(Status::data,
         "{}: this checkpoint is of another run: it differs in its {}; remove it or leave out "
         "--restart",
         state.source.string(), *name);
  }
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
    auto found = restart == "auto" ? read_newest() : io::read_state(restart);
    own_ = found && io::same_file(found->source, path_);
    io::InputLedger::release(path_);
    io::InputLedger::release(previous_);
    if (!found) return;
    check_identity(*found);
    state = std::move(*found);
  });
  std::vector<Index> steps{state.steps};
  world.broadcast(steps);
  if (steps[0] < 0)
    return context_.console.say("there is no checkpoint {}, so the run starts afresh",
                                path_.string());
  state.steps = steps[0];
  if (!job_.works_in_background()) {
    broadcast_map(world, state.floats);
    broadcast_map(world, state.doubles);
    world.broadcast(state.deck);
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

/// Returns whether the file was a valid checkpoint.
bool Checkpoints::keep_apart(const io::Path& path, const io::State& next) {
  if (!io::is_present(path)) return false;
  std::optional<io::State> found;
  try {
    found = io::read_state(path);
  } catch (const Error&) {
    found.reset();  // Whatever it is, it is somebody's.
  }
  io::InputLedger::release(path);
  // Unless tasks go on in the background, a state holds all that one with fewer steps does.
  const bool comparable = found && found->identity == next.identity && !job_.works_in_background();
  if (comparable && found->steps <= next.steps) return true;
  io::Path kept;
  for (int number = 1; kept.empty() || io::is_present(kept); ++number)
    kept = variant_of(path_, fmt::format("kept-{}", number));
  std::filesystem::rename(path, kept);
  if (io::is_present(io::rows_beside(path_)))
    std::filesystem::rename(io::rows_beside(path_), io::rows_beside(kept));
  context_.console.say("this run did not go on from {}, so that is kept as {}{}", path.string(),
                       kept.string(), comparable ? " until the run has caught up with it" : "");
  if (comparable) ahead_ = {kept, found->steps};
  return found.has_value();
}

void Checkpoints::store(const io::State& state, const Provenance& provenance) {
  if (state.steps == stored_step_) return;
  io::Outputs outputs;
  io::Hdf5File file(outputs.add(path_), io::Hdf5File::Mode::create);
  io::stamp(file, "checkpoint");
  provenance(file);
  io::write_state(file, state);
  file.close();
  if (!own_ && !keep_apart(path_, state)) keep_apart(previous_, state);
  own_ = true;
  job_.secure_saved();
  outputs.commit(previous_);
  stored_step_ = state.steps;
  if (!ahead_ || state.steps < ahead_->second) return;
  std::filesystem::remove(ahead_->first);
  std::filesystem::remove(io::rows_beside(ahead_->first));
  ahead_.reset();
}

void Checkpoints::write() {
  if (std::exchange(saved_step_, job_.steps_done()) == job_.steps_done()) return;
  const Stopwatch watch;
  standby_.withdraw();
  if (context_.world.is_root()) store(present_state(), take_provenance(context_));
  context_.world.max(0);  // No rank leaves before the file is safe.
  context_.times[Phase::write] += watch.seconds();
  since_last_.lap();
}

bool Checkpoints::write_alone() {
  standby_.withdraw();
  const io::State state = present_state();
  if (state.floats.empty() && state.doubles.empty()) return false;
  store(state, take_provenance(context_));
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
  standby_.offer([this, state = present_state(), provenance = take_provenance(context_)] {
    try {
      store(state, provenance);
    } catch (const std::exception& error) {
      context_.console.say("{}; the checkpoint is tried again after this step", error.what());
    }
  });
  copy_seconds_ = since_copy_.lap();
}

}  // namespace recko
