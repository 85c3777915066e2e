#include <nifti2_io.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/images/nifti.hpp"

namespace recko::io {
namespace {

std::vector<std::byte> gzipped(std::span<const std::byte> bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::vector<std::byte> packed(deflateBound(&stream, bytes.size()));
  stream.next_in = const_cast<Bytef*>(reinterpret_cast<const Bytef*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const int status = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) fail(Status::internal, "zlib failed with status {}", status);
  return packed;
}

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
  fmt::format_to_n(&header.descrip[0], sizeof(header.descrip) - 1,
                   "recko {}, format version {}{}{}", program_version(), format_version,
                   image.units.empty() ? "" : "; ", image.units);
  return header;
}

}  // namespace

void write_nifti(Outputs& outputs, const Location& to, const Image& image) {
  const bool compressed = lower_case(to.text()).ends_with(".gz");
  const Path path = outputs.add(to.path);
  OutputFile file(path);
  // Members of a gzip file follow one another, which keeps each one small.
  const auto write = [&](std::span<const std::byte> bytes) {
    compressed ? file.write(gzipped(bytes)) : file.write(bytes);
  };
  const nifti_1_header header = header_for(path, image);
  const auto values = std::as_bytes(std::span(image.values));
  constexpr std::size_t most = std::size_t{1} << 28U;
  std::vector<std::byte> first(sizeof(header) + 4);
  std::memcpy(first.data(), &header, sizeof(header));
  first.insert(first.end(), values.begin(),
               values.begin() + static_cast<Index>(std::min(most, values.size())));
  write(first);
  for (std::size_t at = most; at < values.size(); at += most)
    write(values.subspan(at, std::min(most, values.size() - at)));
}

}  // namespace recko::io
