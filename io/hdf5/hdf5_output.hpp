#pragma once

#include <functional>

#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// Calls write(file) on a new file that is stamped with `content`. If the location names an object
/// of a file that exists, it is a copy of that file without that object, so all else stays.
void write_hdf5_output(Outputs& outputs, const Location& location, const std::string& content,
                       const std::function<void(Hdf5File&)>& write);

/// Fails now if the location names an object that could not be added later.
void require_addable(const Location& location);

}  // namespace recko::io
