#pragma once

#include "io/files/file.hpp"

namespace recko::io {

/// Fails unless every variable of a level 5 MAT file has the data that its sizes call for. matio
/// believes them: it allocates first, and takes a file that ends early for a whole one.
void check_mat_sizes(const InputFile& file);

}  // namespace recko::io
