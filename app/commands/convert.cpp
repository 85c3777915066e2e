#include <fmt/core.h>

#include "app/commands/commands.hpp"
#include "io/hdf5/hdf5_output.hpp"

namespace recko {

void convert_command(const FileRequest& arguments) {
  using enum io::Outputs::Existing;
  io::Outputs outputs(arguments.force ? replace : refuse);
  const io::Location target(arguments.to);
  note_as_input(arguments.from);
  if (!arguments.like.empty()) note_as_input(arguments.like);
  io::require_writable(target.path);
  io::require_addable(target);
  const io::Claim claim(target.path);
  if (target.object.empty() && io::is_present(target.path))
    outputs.require_replaceable(arguments.to);
  job_for(arguments).first->convert(arguments, outputs);
  outputs.commit();
  if (!outputs.retirement().empty()) Console(true).warn("{}", outputs.retirement());
  fmt::print("wrote {}\n", arguments.to);
}

}  // namespace recko
