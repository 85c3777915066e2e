#include "app/run/run_outputs.hpp"

#include <fmt/ranges.h>

#include "app/run/on_root.hpp"
#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko {

void note_as_input(const io::Location& location) {
  io::InputLedger::note(location.path);
  for (const JobKind& kind : job_kinds()) {
    if (kind.note_parts != nullptr) kind.note_parts(location.path);
  }
}

RunOutputs::RunOutputs(const Context& context, Job& job, Checkpoints& checkpoints)
    : context_(context), job_(job), checkpoints_(checkpoints) {
  const io::Deck& deck = context.deck;
  result_ = deck.get<std::string>("output.file");
  if (!io::Location(result_).object.empty()) deck.refuse("output.file", "must name a whole file");
  std::vector<Named> names{{"output.file", result_}};
  for (const std::string& name : deck.get<std::vector<std::string>>("output.export"))
    names.push_back({"output.export", name});
  for (const io::Key& key : deck.schema()) {
    using enum io::Key::Type;
    const auto name = deck.find<std::string>(key.name);
    // A deck's input is protected even if this job does not need it.
    if (name && (key.type == input || key.type == real_or_input) && io::Path(*name).is_absolute())
      note_as_input(*name);
    if (key.type == inputs && deck.given(key.name))
      std::ranges::for_each(deck.get<std::vector<std::string>>(key.name), note_as_input);
    if (name && key.type == output && key.name.starts_with("output.") && key.name != "output.file")
      names.push_back({key.name, *name});
  }
  if (const auto other = kind_of(deck).names_other_format; other != nullptr && other(result_))
    result_.clear();
  exports_.assign(names.begin() + (result_.empty() ? 0 : 1), names.end());

  names.push_back({"checkpoint.file", checkpoints.path()});
  names.push_back({"checkpoint.file", checkpoints.previous()});
  on_root(context.world, [&] {
    check(names);
    for (const auto& [key, name] : names) {
      io::require_addable(name);
      if (!context.checking) claims_.emplace_back(io::Location(name).path);
    }
  });
}

void RunOutputs::check(const std::vector<Named>& files) const {
  std::map<io::Path, std::string> taken;
  for (const auto& [key, name] : files) {
    const io::Path path = io::Location(name).path;
    if (const auto input = io::InputLedger::find(path)) {
      context_.deck.refuse(key, fmt::format("would replace {}, which is the input {}",
                                            path.string(), input->string()));
    }
    const auto [other, is_new] = taken.try_emplace(io::real_name(path), key);
    if (!is_new) {
      context_.deck.refuse(
          key, fmt::format("would replace {}, which {} names too", path.string(), other->second));
    }
    io::require_writable(path);
  }
}

std::vector<RunOutputs::Named> RunOutputs::all_files() const {
  std::vector<Named> files{{"checkpoint.file", checkpoints_.path()},
                           {"checkpoint.file", checkpoints_.previous()}};
  if (!result_.empty()) files.push_back({"output.file", result_});
  for (const auto& [key, name] : exports_) {
    for (const io::Path& path : job_.files_of(io::Location(name).path).written)
      files.push_back({key, path});
  }
  return files;
}

void RunOutputs::check_files() const {
  on_root(context_.world, [&] {
    check(all_files());
    for (const auto& [key, name] : exports_) {
      const io::Path path = io::Location(name).path;
      io::Outputs trial;
      trial.retire(path, job_.files_of(path).outdated);
      if (!trial.retirement().empty()) context_.console.warn("{}", trial.retirement());
    }
  });
}

void RunOutputs::check_restart(const std::string& restart) const {
  on_root(context_.world, [&] {
    // A result that can be resumed from is extended, so the new one holds all of it.
    if (!result_.empty() && restart != "auto" && io::same_file(restart, result_) &&
        io::Hdf5File(result_, io::Hdf5File::Mode::read).text("/", "content") != "checkpoint")
      io::InputLedger::release(result_);
    check(all_files());
  });
}

void RunOutputs::write_result() const {
  Stopwatch watch;
  io::Outputs outputs;
  io::Hdf5File file(outputs.add(result_), io::Hdf5File::Mode::create);
  job_.write_results(file);
  context_.times[Phase::write] += watch.lap();
  io::stamp(file, kind_of(context_.deck).content);
  take_provenance(context_)(file);
  file.set("/", "warnings", context_.console.warnings());
  file.close();
  outputs.commit();
  context_.times[Phase::write] += watch.lap();
  context_.console.say("wrote {}", result_);
}

std::string RunOutputs::written_as(const std::string& name) const {
  const io::Path path = io::Location(name).path;
  const std::vector<io::Path> files = job_.files_of(path).written;
  if (files.size() == 1 || std::ranges::count(files, path) > 0) return name;
  return fmt::format("{} files, {} to {}", files.size(), files.front().string(),
                     files.back().filename().string());
}

void RunOutputs::write() const {
  if (!context_.world.is_root()) return;
  const Profiled region("write");
  try {
    if (!result_.empty()) write_result();
  } catch (...) {
    const Error error = current_error();
    std::string rescue;
    try {
      if (error.status() != Status::numerical && checkpoints_.write_alone())
        rescue = "; --restart auto goes on from " + checkpoints_.path().string();
    } catch (...) {
      rescue = fmt::format("; nor is there a new checkpoint: {}", current_error().what());
    }
    throw Error(error.status(), error.what() + rescue);
  }
  const Stopwatch watch;
  std::vector<std::string> failures;
  for (const auto& [key, name] : exports_) {
    try {
      io::Outputs outputs;
      job_.write_export(name, outputs);
      outputs.commit();
      context_.console.say("wrote {}", written_as(name));
    } catch (...) {
      failures.emplace_back(current_error().what());
    }
  }
  context_.times[Phase::write] += watch.seconds();
  if (failures.empty()) return;
  fail(Status::data, "{}{}", fmt::join(failures, "; "),
       result_.empty() ? "" : fmt::format("; the result itself is safe in {}", result_));
}

}  // namespace recko
