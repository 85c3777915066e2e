#include "io/hdf5/hdf5_output.hpp"

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::io {
namespace {

/// A group is replaced only if it is one matrix or one list of events.
void refuse_mixed_group(const Hdf5File& file, const std::string& object) {
  if (!file.is_group(object)) return;
  if (object == "/" || (!file.has(object + "/indptr") && !file.has(object + "/crystal1"))) {
    fail(Status::usage, "{}: {} is a group of other data; name something within it", file.name(),
         object);
  }
}

}  // namespace

void require_addable(const Location& location) {
  if (location.object.empty()) return;
  const std::string ending = lower_case(location.path.extension().string());
  if (ending != ".h5" && ending != ".hdf5")
    fail(Status::usage, "{}: only an HDF5 file is written in named parts", location.text());
  if (!is_present(location.path)) return;
  const bool was_input = InputLedger::find(location.path).has_value();
  refuse_mixed_group({location.path, Hdf5File::Mode::read}, location.object);
  if (!was_input) InputLedger::release(location.path);
}

void write_hdf5_output(Outputs& outputs, const Location& location, const std::string& content,
                       const std::function<void(Hdf5File&)>& write) {
  require_addable(location);
  const bool adds = !location.object.empty() && is_present(location.path);
  Hdf5File file(adds ? outputs.add_copy(location.path) : outputs.add(location.path),
                adds ? Hdf5File::Mode::update : Hdf5File::Mode::create);
  if (adds) {
    if (file.has(location.object)) {
      outputs.require_replaceable(location.text());
      file.remove(location.object);
    }
  } else {
    stamp(file, content);
  }
  write(file);
  file.close();
}

}  // namespace recko::io
