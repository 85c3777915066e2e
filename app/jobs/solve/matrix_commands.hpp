#pragma once

#include "app/commands.hpp"

namespace recko::solve {

/// `recko info` and `recko convert` for real and complex matrices in double precision.
bool describe_matrix(const std::string& file);
bool convert_matrix(const ConvertArguments& arguments);

}  // namespace recko::solve
