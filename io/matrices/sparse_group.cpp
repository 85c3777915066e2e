// Each may be an attribute, or a dataset as in SciPy's .npz files and MATLAB's structures.

#include "io/matrices/sparse_group.hpp"

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::io {

std::string sparse_label(const Hdf5File& file, const std::string& group) {
  std::string label;
  for (const char* name : {"format", "h5sparse_format", "encoding-type", "sparse_format"}) {
    for (const auto& found : {file.text(group, name), file.text_in(group + "/" + name)}) {
      const std::string other = lower_case(trimmed(found.value_or("")));
      if (!label.empty() && !other.empty() && label.substr(0, 3) != other.substr(0, 3)) {
        fail(Status::data, "{}: {} is labelled both {} and {}", file.name(), group, excerpt(label),
             excerpt(other));
      }
      if (label.empty()) label = other;
    }
  }
  return label;
}

Dimensions sparse_shape(const Hdf5File& file, const std::string& group) {
  for (const char* name : {"shape", "h5sparse_shape"}) {
    if (file.numbers(group, name)) return read_integers(file, group, name, 2);
  }
  Dimensions shape = file.has(group + "/shape") ? file.read<Index>(group + "/shape") : Dimensions();
  if (shape.size() != 2)
    fail(Status::data, "{}: {} has no attribute shape of two numbers", file.name(), group);
  return shape;
}

}  // namespace recko::io
