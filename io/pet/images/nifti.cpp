// nifti_clib interprets the headers. The data pass through zlib directly, because the library's
// own reader fills a short file with zeros, and replaces NaN without a word.

#include "io/pet/images/nifti.hpp"

#include <nifti2_io.h>
#include <zlib.h>

#include <cstring>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/numbers.hpp"
#include "io/files/text.hpp"
#include "io/pet/images/placing.hpp"

namespace recko::io {
namespace {

using Header = std::unique_ptr<nifti_image, decltype(&nifti_image_free)>;

/// Reads a file, and unpacks it if it is compressed.
class NiftiFile {
 public:
  int version = 0;  ///< Of its header: 1, 2, or 0 if it is not NIfTI.

  explicit NiftiFile(const Path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    const Index size = read(start_.data(), start_.size());
    const auto has_magic = [&](int at, const char* magic, Index header_bytes) {
      return size >= header_bytes && std::memcmp(&start_[at], magic, 4) == 0;
    };
    if (has_magic(344, "n+1", sizeof(nifti_1_header))) version = 1;
    if (has_magic(4, "n+2", sizeof(nifti_2_header))) version = 2;
  }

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

  Header header(const std::string& name) const {
    nifti_set_debug_level(0);
    Header made(version == 1 ? nifti_convert_n1hdr2nim(checked<nifti_1_header>(name), nullptr)
                             : nifti_convert_n2hdr2nim(checked<nifti_2_header>(name), nullptr),
                nifti_image_free);
    if (!made) fail(Status::data, "{}: its NIfTI header is damaged", name);
    return made;
  }

  /// A pixdim, or 0 if it is no spacing. The library would make that 1.
  double spacing(int axis) const {
    const double value = version == 1 ? in_native_order<nifti_1_header>().pixdim[axis]
                                      : in_native_order<nifti_2_header>().pixdim[axis];
    return std::isfinite(value) && value > 0 ? value : 0;
  }

 private:
  template <class Raw>
  Raw as_stored() const {
    Raw raw;
    std::memcpy(&raw, start_.data(), sizeof(raw));
    return raw;
  }

  template <class Raw>
  Raw in_native_order() const {
    Raw raw = as_stored<Raw>();
    if (raw.sizeof_hdr != sizeof(Raw)) swap_nifti_header(&raw, version);
    return raw;
  }

  template <class Raw>
  Raw checked(const std::string& name) const {
    const Raw native = in_native_order<Raw>();
    bool sound = native.sizeof_hdr == sizeof(Raw) && native.dim[0] >= 1 && native.dim[0] <= 7 &&
                 native.vox_offset >= 0 && native.vox_offset < 1 << 30;
    double values = 1;
    for (int axis = 1; sound && axis <= native.dim[0]; ++axis) {
      sound = native.dim[axis] >= 1;
      values *= static_cast<double>(native.dim[axis]);
    }
    if (!sound || values > 0x1p50)
      fail(Status::data, "{}: its NIfTI header has impossible sizes", name);
    return as_stored<Raw>();
  }

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::array<char, sizeof(nifti_2_header)> start_{};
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

/// How far a code's space is from the scanner's: the same, aligned to another image, a standard
/// one such as MNI's, or none at all.
int remoteness(int code) { return code <= 0 ? 4 : std::min(code, NIFTI_XFORM_TALAIRACH); }

/// Of the two, the one that is nearer to the scanner's space, or else the sform.
const nifti_dmat44& affine_of(const NiftiFile& file, const nifti_image& header,
                              const std::string& name) {
  if (header.xyz_units > NIFTI_UNITS_MICRON)
    fail(Status::data, "{}: its xyzt_units name no unit of length", name);
  if (header.sform_code > 0 && remoteness(header.sform_code) <= remoteness(header.qform_code))
    return header.sto_xyz;
  for (int axis = 1; axis <= std::min<Index>(3, header.dim[0]); ++axis) {
    if (header.dim[axis] > 1 && file.spacing(axis) == 0)
      fail(Status::data, "{}: its pixdim[{}], a voxel's size, must be positive", name, axis);
  }
  return header.qto_xyz;
}

Placing placing_of(const nifti_image& header, const nifti_dmat44& affine, const std::string& name) {
  const double mm = header.xyz_units == NIFTI_UNITS_METER    ? 1e3
                    : header.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                             : 1;
  Affine own{{affine.m[0][3] * mm, affine.m[1][3] * mm, affine.m[2][3] * mm}, {}};
  for (int i = 0; i < 3; ++i)
    own.steps[i] = {affine.m[0][i] * mm, affine.m[1][i] * mm, affine.m[2][i] * mm};
  return {{header.nx, std::max<Index>(1, header.ny), std::max<Index>(1, header.nz)},
          own,
          header.sform_code + header.qform_code <= 0,
          name};
}

/// Refuses values that are not one number for each voxel and time.
void check_meaning(const nifti_image& header, const std::string& name) {
  for (int axis = 5; axis <= header.dim[0]; ++axis) {
    if (header.dim[axis] > 1)
      fail(Status::data, "{}: its dim[{}] is {}, but an image has only x, y, z and time", name,
           axis, header.dim[axis]);
  }
  if (header.intent_code >= NIFTI_INTENT_GENMATRIX && header.intent_code != NIFTI_INTENT_DIMLESS &&
      header.intent_code != NIFTI_INTENT_TIME_SERIES) {
    fail(Status::data, "{}: its intent_code, {}, says that its values are not an image's", name,
         header.intent_code);
  }
}

/// Whether it has a vector for each voxel. Fails if those are not known to be displacements.
bool holds_displacements(const nifti_image& header, const std::string& name) {
  if (header.dim[0] != 5 || header.nt != 1 || header.nu != 3) return false;
  if (header.intent_code == NIFTI_INTENT_DISPVECT) return true;
  if (header.intent_code == NIFTI_INTENT_VECTOR && header.intent_name[0] == '\0') return true;
  fail(Status::data,
       "{}: its intent does not say how its vectors are meant; save displacements along its own "
       "axes with the intent_code {}",
       name, NIFTI_INTENT_DISPVECT);
}

/// In seconds, or 0 if the header does not say.
double frame_time(const NiftiFile& file, const nifti_image& header, const std::string& name) {
  if (header.dim[0] < 4) return 0;
  if (header.nt > 1 && header.time_units > NIFTI_UNITS_USEC) {
    fail(Status::data, "{}: its xyzt_units say that the fourth axis is not time", name);
  }
  const double in_second = header.time_units == NIFTI_UNITS_SEC    ? 1
                           : header.time_units == NIFTI_UNITS_MSEC ? 1e3
                           : header.time_units == NIFTI_UNITS_USEC ? 1e6
                                                                   : 0;
  if (in_second == 0) return 0;
  if (header.nt > 1 && header.toffset != 0) {
    fail(Status::data, "{}: its toffset is {:g}, but an image's frames start at time 0", name,
         header.toffset);
  }
  return as_written(file.spacing(4)) / in_second;
}

/// Those that recko wrote into the description.
std::string units_in(const nifti_image& header) {
  const std::string_view text = &header.descrip[0];
  const std::size_t at = text.find("; ");
  return text.starts_with("recko ") && at != std::string::npos ? printable(text.substr(at + 2))
                                                               : "";
}

/// Whether it is placed only in a space such as MNI's, and not in a scanner's.
bool is_in_standard_space(const Path& path) {
  const Header header = NiftiFile(path).header(path.string());
  return std::min(remoteness(header->sform_code), remoteness(header->qform_code)) ==
         NIFTI_XFORM_TALAIRACH;
}

/// NIfTI-1 or 2. The axes may be in any order and direction, and oblique ones are resampled.
Image read_nifti(const Path& path, bool is_field = false) {
  const std::string name = path.string();
  NiftiFile file(path);
  const Header header = file.header(name);
  const bool has_vectors = is_field && holds_displacements(*header, name);
  if (!has_vectors) check_meaning(*header, name);
  const NumberType type = number_type(*header, name);
  const Placing placing = placing_of(*header, affine_of(file, *header, name), name);
  const Index offset = std::max<Index>(header->iname_offset, file.version == 1 ? 352 : 544);
  const double bytes = static_cast<double>(offset) + static_cast<double>(header->nvox) * type.bytes;
  // Deflate packs at most 1032 bytes into one.
  InputFile(path).require_size(file.compressed() ? std::floor(bytes / 1032) : bytes, "its header",
                               false);
  require_memory(4 * static_cast<double>(header->nvox), name);

  Image image{placing.grid, std::vector<float>(header->nvox), header->nvox > placing.grid.voxels()};
  image.units = units_in(*header);
  const std::string_view description = &header->descrip[0];
  image.patient_axes =
      !description.starts_with("recko ") || description.find(", RAS") != std::string::npos;
  image.frame_s = frame_time(file, *header, name);
  const bool scaled = header->scl_slope != 0 && (header->scl_slope != 1 || header->scl_inter != 0);
  std::vector<std::byte> stored(header->nx * type.bytes);
  std::vector<float> line(header->nx);
  bool whole = file.skip_to(offset);
  for (Index i = 0; whole && i < header->nvox / header->nx; ++i) {
    whole = file.read(stored.data(), std::ssize(stored)) == std::ssize(stored);
    convert_numbers(stored, type, line);
    for (float& value : line)
      value = scaled ? static_cast<float>(header->scl_slope * value + header->scl_inter) : value;
    placing.put(i, line, image.values);
  }
  if (!whole || !file.ends_well()) fail(Status::data, "{}: the file is cut off or damaged", name);
  // ITK leaves its own x and y, which point left and back, in a file of plain vectors.
  if (has_vectors && header->intent_code == NIFTI_INTENT_VECTOR) {
    for (float& mm : std::span(image.values).first(image.values.size() / 3 * 2)) mm = -mm;
  }
  if (placing.oblique) straighten(*placing.oblique, name, image);
  return image;
}

}  // namespace

extern const Format nifti_format{
    .name = "NIfTI",
    .content = Content::image,
    .endings = ".nii .nii.gz",
    .recognises = [](auto& start) { return NiftiFile(start.path).version > 0; },
    .read_image = [](auto& in, auto&) { return read_nifti(in.path); },
    .read_field = [](auto& path) { return read_nifti(path, true); },
    .write_image = write_nifti,
    .is_in_standard_space = is_in_standard_space,
    .has_affine = true};

}  // namespace recko::io
