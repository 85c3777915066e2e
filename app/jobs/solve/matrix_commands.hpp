#pragma once

#include "app/run/commands.hpp"
#include "io/files/outputs.hpp"

namespace recko::solve {

/// `recko info` and `recko convert` for real and complex matrices in double precision.
bool describe_matrix(const std::string& file);
bool convert_matrix(const ConvertArguments& arguments, io::Outputs& outputs);

}  // namespace recko::solve
