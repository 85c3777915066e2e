#pragma once

#include "app/run/job.hpp"

namespace recko {

/// Refuses a name in output.export that has none of these endings, such as ".png".
void allow_exports(const io::Deck& deck, const std::vector<std::string>& endings);

/// Refuses any other conversion than a plain one to a whole HDF5 file.
void require_whole_hdf5(const FileRequest& request, const char* content);

/// In either case.
bool has_ending(const std::string& name, const std::string& ending);

}  // namespace recko
