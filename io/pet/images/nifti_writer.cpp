#include <nifti2_io.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/images/nifti.hpp"
#include "io/pet/images/sidecar.hpp"

namespace recko::io {
namespace {

nifti_1_header header_for(const Path& path, const Image& image) {
  const Grid& grid = image.grid;
  if (std::max(std::ranges::max(grid.shape), image.frames()) > 32767) {
    fail(Status::data, "{}: NIfTI holds at most 32,767 voxels along an axis, and as many frames",
         Outputs::final_name(path));
  }
  const std::array<std::int64_t, 8> sizes{
      image.framed ? 4 : 3, grid.shape[0], grid.shape[1], grid.shape[2], image.frames(), 1, 1, 1};
  const std::unique_ptr<nifti_1_header, decltype(&std::free)> made(
      nifti_make_new_n1_header(sizes.data(), DT_FLOAT32), std::free);
  if (!made) throw std::bad_alloc();
  nifti_1_header header = *made;
  const std::array rows{&header.srow_x[0], &header.srow_y[0], &header.srow_z[0]};
  const std::array offsets{&header.qoffset_x, &header.qoffset_y, &header.qoffset_z};
  for (int axis = 0; axis < 3; ++axis) {
    rows[axis][axis] = header.pixdim[axis + 1] = static_cast<float>(grid.voxel_mm[axis]);
    rows[axis][3] = *offsets[axis] = static_cast<float>(grid.origin_mm[axis]);
  }
  for (int axis = header.dim[0] + 1; axis < 8; ++axis) header.dim[axis] = 1;
  header.pixdim[0] = header.scl_slope = 1;
  header.pixdim[4] = image.frame_s > 0 ? static_cast<float>(image.frame_s) : 1;
  header.xyzt_units = static_cast<char>(NIFTI_UNITS_MM | (image.frame_s > 0 ? NIFTI_UNITS_SEC : 0));
  header.qform_code = header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.vox_offset = sizeof(header) + 4;
  fmt::format_to_n(&header.descrip[0], sizeof(header.descrip) - 1, "{}{}{}{}", written_by(),
                   image.patient_axes ? ", RAS" : "", image.units.empty() ? "" : "; ", image.units);
  return header;
}

}  // namespace

void write_nifti(Outputs& outputs, const Location& to, const Image& image) {
  const bool compressed = lower_case(to.text()).ends_with(".gz");
  const Path path = outputs.add(to.path);
  const nifti_1_header header = header_for(path, image);
  const nifti1_extender no_extensions{};
  gzFile file = gzopen(path.c_str(), compressed ? "wb1" : "wbT");
  const auto write = [&](const void* from, std::size_t bytes) {
    return gzfwrite(from, 1, bytes, file) == bytes;
  };
  const bool whole = write(&header, sizeof(header)) &&
                     write(&no_extensions, sizeof(no_extensions)) &&
                     write(image.values.data(), sizeof(float) * image.values.size());
  if (gzclose(file) != Z_OK || !whole) fail_on(Outputs::final_name(path), "write", errno);
  write_sidecar(outputs, to.path, image);
}

}  // namespace recko::io
