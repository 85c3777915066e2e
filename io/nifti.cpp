// nifti_clib interprets the headers. The data pass through zlib directly, because the library's
// own reader fills a short file with zeros, and replaces NaN without a word.

#include "io/nifti.hpp"

#include <nifti2_io.h>
#include <zlib.h>

#include <cstring>

#include "core/base/error.hpp"
#include "io/memory.hpp"
#include "io/numbers.hpp"
#include "io/outputs.hpp"
#include "io/recko_file.hpp"
#include "io/text.hpp"

namespace recko::io {
namespace {

using Header = std::unique_ptr<nifti_image, decltype(&nifti_image_free)>;

/// Reads a file, and unpacks it if it is compressed.
class Unpacker {
 public:
  explicit Unpacker(const Path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {}

  bool compressed() const { return file_ && gzdirect(file_.get()) == 0; }

  /// Returns how many bytes there were.
  Index read(void* to, Index bytes) {
    return file_ ? static_cast<Index>(gzfread(to, 1, bytes, file_.get())) : 0;
  }

  bool skip_to(Index offset) { return gzseek(file_.get(), offset, SEEK_SET) == offset; }

  /// The checksum is at the end.
  bool ends_well() {
    std::array<char, 4096> rest{};
    while (compressed() && read(rest.data(), rest.size()) > 0) {
    }
    int error = 0;
    gzerror(file_.get(), &error);
    return error == Z_OK;
  }

 private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

/// The start of a file, and the version of its header: 1, 2, or 0 if it is not NIfTI.
struct Start {
  std::array<char, sizeof(nifti_2_header)> bytes{};
  int version = 0;

  explicit Start(Unpacker& file) {
    const Index size = file.read(bytes.data(), bytes.size());
    if (size >= Index{sizeof(nifti_1_header)} &&
        std::string_view(&bytes[344], 4) == std::string_view("n+1\0", 4))
      version = 1;
    if (size == std::ssize(bytes) && std::string_view(&bytes[4], 4) == std::string_view("n+2\0", 4))
      version = 2;
  }

  template <class Raw>
  Raw as(const std::string& name) const {
    Raw raw;
    std::memcpy(&raw, bytes.data(), sizeof(raw));
    Raw native = raw;
    if (native.sizeof_hdr != sizeof(Raw)) swap_nifti_header(&native, version);
    bool sound = native.sizeof_hdr == sizeof(Raw) && native.dim[0] >= 1 && native.dim[0] <= 7 &&
                 native.vox_offset >= 0 && native.vox_offset < 1 << 30;
    double values = 1;
    for (int axis = 1; sound && axis <= native.dim[0]; ++axis) {
      sound = native.dim[axis] >= 1;
      values *= static_cast<double>(native.dim[axis]);
    }
    if (!sound || values > 0x1p50)
      fail(Status::data, "{}: its NIfTI header has impossible sizes", name);
    return raw;
  }
};

NumberType number_type(const nifti_image& header, const std::string& name) {
  using Kind = NumberType::Kind;
  const auto is_any = [&](std::initializer_list<int> types) {
    return std::ranges::count(types, header.datatype) > 0;
  };
  const bool big = header.byteorder != nifti_short_order();
  if (is_any({DT_FLOAT32, DT_FLOAT64})) return {Kind::real, header.nbyper, big};
  if (is_any({DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    return {Kind::signed_integer, header.nbyper, big};
  if (is_any({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    return {Kind::unsigned_integer, header.nbyper, big};
  fail(Status::data, "{}: its values are {}, not real numbers", name,
       nifti_datatype_string(header.datatype));
}

/// The grid, and where each of the file's voxels goes in it.
struct Placing {
  Grid grid;
  Shape strides{};
  Index first = 0;

  Placing(const nifti_image& header, const std::string& name) {
    const nifti_dmat44& affine = header.sform_code > 0 ? header.sto_xyz : header.qto_xyz;
    const double mm = header.xyz_units == NIFTI_UNITS_METER    ? 1e3
                      : header.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                               : 1;
    const Shape sizes{header.nx, std::max<Index>(1, header.ny), std::max<Index>(1, header.nz)};
    std::array<int, 3> becomes{};
    for (int i = 0; i < 3; ++i) {
      const Point step{affine.m[0][i] * mm, affine.m[1][i] * mm, affine.m[2][i] * mm};
      const int axis = becomes[i] = static_cast<int>(
          std::ranges::max_element(step, {}, [](double part) { return std::abs(part); }) -
          step.begin());
      const double astray = std::abs(step[(axis + 1) % 3]) + std::abs(step[(axis + 2) % 3]);
      if (astray * static_cast<double>(sizes[i]) > 0.1 * std::abs(step[axis]) ||
          std::count(becomes.begin(), becomes.begin() + i, axis) > 0) {
        fail(Status::data, "{}: its affine is oblique; resample the image along the scanner's axes",
             name);
      }
      grid.shape[axis] = sizes[i];
      grid.voxel_mm[axis] = as_written(std::abs(step[axis]));
      grid.origin_mm[axis] =
          as_written(affine.m[axis][3] * mm) -
          (step[axis] < 0 ? static_cast<double>(sizes[i] - 1) * grid.voxel_mm[axis] : 0);
      strides[i] = step[axis] < 0 ? -1 : 1;
    }
    if (!grid.valid())
      fail(Status::data, "{}: its affine or its shape is impossible, or it has more than {} voxels",
           name, max_voxels);
    // With no affine the image is centred. One that is centred but for rounding is made exactly so.
    const Grid centred = Grid::centred(grid.shape, grid.voxel_mm);
    for (int axis = 0; axis < 3; ++axis) {
      if (header.sform_code + header.qform_code <= 0 ||
          std::abs(grid.middle(axis)) < 1e-6 * grid.extent(axis))
        grid.origin_mm[axis] = centred.origin_mm[axis];
    }
    const Shape steps{1, grid.shape[0], grid.shape[0] * grid.shape[1]};
    for (int i = 0; i < 3; ++i) {
      strides[i] *= steps[becomes[i]];
      if (strides[i] < 0) first -= strides[i] * (sizes[i] - 1);
    }
  }

  /// The shortest decimal that gives this float: 2.6, and not 2.5999999.
  static double as_written(double value) {
    return parse_real(fmt::format("{}", static_cast<float>(value))).value_or(value);
  }
};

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

bool is_nifti(const Path& path) {
  Unpacker file(path);
  return Start(file).version > 0;
}

Image read_nifti(const Path& path) {
  const std::string name = path.string();
  Unpacker file(path);
  const Start start(file);
  nifti_set_debug_level(0);
  const Header header(start.version == 1
                          ? nifti_convert_n1hdr2nim(start.as<nifti_1_header>(name), nullptr)
                          : nifti_convert_n2hdr2nim(start.as<nifti_2_header>(name), nullptr),
                      nifti_image_free);
  if (!header) fail(Status::data, "{}: its NIfTI header is damaged", name);
  const NumberType type = number_type(*header, name);
  const Placing placing(*header, name);
  const Index offset = std::max<Index>(header->iname_offset, start.version == 1 ? 352 : 544);
  const double bytes = static_cast<double>(offset) + static_cast<double>(header->nvox) * type.bytes;
  // Deflate packs at most 1032 bytes into one.
  InputFile(path).require_size(file.compressed() ? std::floor(bytes / 1032) : bytes, "its header",
                               false);
  require_memory(4 * static_cast<double>(header->nvox), name);

  Image image{placing.grid, std::vector<float>(header->nvox), header->nvox > placing.grid.voxels()};
  const bool scaled = header->scl_slope != 0 && (header->scl_slope != 1 || header->scl_inter != 0);
  std::vector<std::byte> stored(header->nx * type.bytes);
  std::vector<float> line(header->nx);
  const Index down = std::max<Index>(1, header->ny);
  const Index lines = placing.grid.voxels() / header->nx;
  bool whole = file.skip_to(offset);
  for (Index i = 0; whole && i < header->nvox / header->nx; ++i) {
    whole = file.read(stored.data(), std::ssize(stored)) == std::ssize(stored);
    convert_numbers(stored, type, line);
    Index at = i / lines * placing.grid.voxels() + placing.first + i % down * placing.strides[1] +
               i % lines / down * placing.strides[2];
    for (const float value : line) {
      image.values[at] =
          scaled ? static_cast<float>(header->scl_slope * value + header->scl_inter) : value;
      at += placing.strides[0];
    }
  }
  if (!whole || !file.ends_well()) fail(Status::data, "{}: the file is cut off or damaged", name);
  return image;
}

void write_nifti(const Path& path, const Image& image, bool compressed) {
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
