#include "app/run/checkpoint_files.hpp"

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko {
namespace {

/// result.checkpoint.h5 and "previous" give result.checkpoint.previous.h5.
io::Path variant_of(io::Path path, const std::string& word) {
  return path.replace_extension(fmt::format(".{}{}", word, path.extension().string()));
}

}  // namespace

io::Path checkpoint_path(const io::Deck& deck) {
  std::string name = deck.get<std::string>("output.file");
  if (name.ends_with(".h5")) name.resize(name.size() - 3);
  return deck.find<std::string>("checkpoint.file").value_or(name + ".checkpoint.h5");
}

CheckpointFiles::CheckpointFiles(io::Path path, Console& console, bool counts_show_progress)
    : path_(std::move(path)),
      previous_(variant_of(path_, "previous")),
      console_(console),
      counts_show_progress_(counts_show_progress) {}

std::optional<io::State> CheckpointFiles::read_newest() {
  std::string trouble = path_.string() + " is missing";
  try {
    if (io::is_present(path_)) return io::read_state(path_);
  } catch (const Error& error) {
    if (!io::is_present(previous_))
      fail(Status::data, "{}; there is no checkpoint before it, so delete it to start afresh",
           error.what());
    trouble = error.what();
    newest_is_damaged_ = true;
  }
  if (!io::is_present(previous_)) return std::nullopt;
  console_.warn("{}; falling back to {}", trouble, previous_.string());
  return io::read_state(previous_);
}

std::optional<io::State> CheckpointFiles::read(const std::string& restart) {
  auto state = restart == "auto" ? read_newest() : io::read_state(restart);
  own_ = restart == "auto" || io::same_file(restart, path_);
  io::InputLedger::release(path_);
  io::InputLedger::release(previous_);
  return state;
}

/// Returns whether the file was a valid checkpoint.
bool CheckpointFiles::keep_apart(const io::Path& path, const io::State& next) {
  if (!io::is_present(path)) return false;
  std::optional<io::State> found;
  try {
    found = io::read_state(path);
  } catch (const Error&) {
    found.reset();  // Whatever it is, it is somebody's.
  }
  io::InputLedger::release(path);
  const bool comparable = found && found->identity == next.identity && counts_show_progress_;
  if (comparable && found->steps <= next.steps) return true;
  io::Path kept;
  for (int number = 1; kept.empty() || io::is_present(kept); ++number)
    kept = variant_of(path_, fmt::format("kept-{}", number));
  std::filesystem::rename(path, kept);
  if (io::is_present(io::rows_beside(path_)))
    std::filesystem::rename(io::rows_beside(path_), io::rows_beside(kept));
  console_.say("this run did not go on from {}, so that is kept as {}{}", path.string(),
               kept.string(), comparable ? " until the run has caught up with it" : "");
  if (comparable) ahead_ = {kept, found->steps};
  return found.has_value();
}

void CheckpointFiles::write(const io::State& state, const Provenance& provenance,
                            const std::function<void()>& secure) {
  io::Outputs outputs;
  io::Hdf5File file(outputs.add(path_), io::Hdf5File::Mode::create);
  io::stamp(file, "checkpoint");
  provenance.write(file);
  io::write_state(file, state);
  file.close();
  if (!own_ && !keep_apart(path_, state)) keep_apart(previous_, state);
  own_ = true;
  secure();
  // A damaged file must not push out the good one before it.
  outputs.commit(std::exchange(newest_is_damaged_, false) ? io::Path() : previous_);
  if (!ahead_ || state.steps < ahead_->steps) return;
  std::filesystem::remove(ahead_->path);
  std::filesystem::remove(io::rows_beside(ahead_->path));
  ahead_.reset();
}

}  // namespace recko
