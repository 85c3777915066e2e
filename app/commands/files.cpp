#include <fmt/ranges.h>

#include "app/commands/commands.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko {
namespace {

/// Who wrote it, and its datasets.
void print_hdf5_objects(const io::Path& path) {
  const io::Hdf5File file(path, io::Hdf5File::Mode::read);
  const auto content = file.text("/", "content");
  if (file.text("/", "program") == "recko") {
    fmt::print("written by: recko {}, format version {}\ncontent: {}\n",
               file.text("/", "program_version").value_or("?"),
               io::read_integers(file, "/", "format_version", 1)[0], content.value_or("?"));
  }
  if (const auto backend = file.text("/", "backend")) {
    fmt::print("backend: {}\nranks: {}\n", *backend, io::read_integers(file, "/", "ranks", 1)[0]);
  }
  const std::string warnings = file.text("/", "warnings").value_or("");
  for (const std::string_view line : io::split(warnings, '\n')) {
    if (!line.empty()) fmt::print("warning: {}\n", io::printable(line, 1000));
  }
  for (const std::string& dataset : file.datasets())
    fmt::print("dataset: {} [{}]\n", dataset, fmt::join(file.dimensions(dataset), "]["));
  if (content == "checkpoint")
    fmt::print("steps done: {}\nchecksum: good\n", io::read_state(path).steps);
}

/// The job with the strongest claim. If none has any, the first, which says what it expected.
std::pair<const JobKind*, FileClaim> job_for(const FileRequest& request) {
  std::pair<const JobKind*, FileClaim> best{nullptr, {}};
  for (const JobKind& kind : job_kinds()) {
    if (kind.claim == nullptr) continue;
    // Only the first job reads folders.
    if (io::is_folder(request.from)) return {&kind, kind.claim(request)};
    const FileClaim claim = kind.claim(request);
    if (best.first == nullptr || claim.ground > best.second.ground) best = {&kind, claim};
  }
  return best;
}

}  // namespace

void info_command(const std::string& file) {
  const auto [kind, claim] = job_for({file});
  if (claim.format != nullptr) fmt::print("format: {}\n", claim.format);
  if (const io::Path path = io::Location(file).path; io::is_hdf5(path)) print_hdf5_objects(path);
  kind->describe(file);
}

void convert_command(const FileRequest& request) {
  using enum io::Outputs::Existing;
  io::Outputs outputs(request.force ? replace : refuse);
  const io::Location target(request.to);
  note_as_input(request.from);
  if (!request.like.empty()) note_as_input(request.like);
  io::require_writable(target.path);
  io::require_addable(target);
  const io::Claim claim(target.path);
  if (target.object.empty() && io::is_present(target.path) && !io::is_folder(target.path))
    outputs.require_replaceable(request.to);
  job_for(request).first->convert(request, outputs);
  outputs.commit();
  if (!outputs.retirement().empty()) Console(true).warn("{}", outputs.retirement());
  fmt::print("wrote {}\n", request.to);
}

void init_command(const std::vector<std::string>& files) {
  // PET's job comes first, and its tables and matrices are like those of others.
  const JobKind* kind = &job_kinds().back();
  for (const std::string& file : files) kind = std::min(kind, job_for({file}).first);
  const io::Draft draft = kind->draft(files);
  fmt::print("{}", draft.text());
  if (draft.questions() > 0)
    Console(true).warn(
        "the files leave {} open; answer what the deck marks with ASK",
        draft.questions() == 1 ? "a question" : fmt::format("{} questions", draft.questions()));
}

}  // namespace recko
