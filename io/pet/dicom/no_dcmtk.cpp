#include "core/base/error.hpp"
#include "io/pet/dicom/dicom.hpp"

namespace recko::io {

void require_dicom(const Path& path) {
  fail(Status::data, "{}: DICOM needs a recko that was built with -DRECKO_DICOM=ON", path.string());
}

Image read_dicom(const Path& path) { return require_dicom(path), Image(); }
ScanNotes read_dicom_notes(const Path& path) { return require_dicom(path), ScanNotes(); }

void write_dicom(Outputs& /*outputs*/, const Location& to, const Image& /*image*/) {
  require_dicom(to.path);
}

}  // namespace recko::io
