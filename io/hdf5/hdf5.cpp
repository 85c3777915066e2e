#include "io/hdf5/hdf5.hpp"

#include <system_error>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/hdf5_library.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::io {

namespace {

/// It also enters the file in the ledger of inputs.
void refuse_if_being_written(const Path& path) {
  if (InputFile(path).is_locked()) {
    fail(Status::data, "{}: another program has it open for writing; close it there first",
         path.string());
  }
}

/// The library's innermost complaint, or the system's if it quotes one.
std::string last_error() {
  std::string message = "unknown cause";
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &message);
  if (message.starts_with("truncated file")) return "the file is cut off";
  const std::size_t at = message.find("errno = ");
  if (at == std::string::npos) return message;
  return std::generic_category().message(
      static_cast<int>(std::strtol(&message[at + 8], nullptr, 10)));
}

using PartNames = std::pair<const char*, const char*>;
constexpr std::array<PartNames, 3> complex_parts{{{"r", "i"}, {"real", "imag"}, {"re", "im"}}};

const PartNames* complex_parts_of(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return nullptr;
  for (const PartNames& names : complex_parts) {
    if (H5Tget_member_index(type, names.first) >= 0 && H5Tget_member_index(type, names.second) >= 0)
      return &names;
  }
  return nullptr;
}

hid_t complex_type(const PartNames& names) {
  const hid_t type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double));
  H5Tinsert(type, names.first, 0, H5T_NATIVE_DOUBLE);
  H5Tinsert(type, names.second, sizeof(double), H5T_NATIVE_DOUBLE);
  return type;
}

hid_t native_type(const NumberType& type) {
  if (type.kind == NumberType::Kind::complex) {
    static const hid_t complex = complex_type(complex_parts[0]);
    return complex;
  }
  if (type.kind == NumberType::Kind::real)
    return type.bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const bool has_sign = type.kind == NumberType::Kind::signed_integer;
  if (type.bytes == 1) return has_sign ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
  if (type.bytes == 2) return has_sign ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
  if (type.bytes == 4) return has_sign ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
  return has_sign ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

/// Left alone, the library would clip or round a value that an integer type cannot hold.
H5T_conv_ret_t refuse_inexact(H5T_conv_except_t, hid_t, hid_t, void*, void*, void* inexact) {
  *static_cast<bool*>(inexact) = true;
  return H5T_CONV_ABORT;
}

/// The compression that a dataset needs and the library lacks, if any.
std::optional<std::string> missing_filter(hid_t properties) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 40> name{};
    unsigned flags = 0;
    const H5Z_filter_t filter = H5Pget_filter2(properties, i, &flags, nullptr, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) return fmt::format("{} {}", filter, excerpt(name.data()));
  }
  return std::nullopt;
}

}  // namespace

Hdf5File::Hdf5File(const Path& path, Mode mode)
    : name_(mode == Mode::read ? path.string() : Outputs::final_name(path)), mode_(mode) {
  const auto turn = hdf5_turn();
  [[maybe_unused]] static const bool once = (register_lzf_filter(), true);
  if (mode == Mode::read) refuse_if_being_written(path);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
  // The library's own locking fails on the many cluster file systems that have no locks.
  H5Pset_file_locking(access, false, true);
#endif
  H5Pset_cache(access, 0, 521, std::size_t{64} << 20U, 1);
  if (mode == Mode::create) H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  file_ =
      check(mode == Mode::create
                ? H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)
                : H5Fopen(path.c_str(), mode == Mode::read ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access),
            "it as HDF5");
  try {
    if (mode != Mode::create) check_format_version(*this);
  } catch (...) {
    H5Fclose(file_);
    throw;
  }
}

Hdf5File::~Hdf5File() {
  const auto turn = hdf5_turn();
  if (file_ >= 0) H5Fclose(file_);
}

void Hdf5File::close() {
  const auto turn = hdf5_turn();
  check(H5Fclose(std::exchange(file_, -1)), "the file");
}

std::int64_t Hdf5File::check(std::int64_t result, const std::string& object) const {
  if (result < 0) {
    fail(Status::data, "{}: cannot {} {}: {}", name_, mode_ == Mode::read ? "read" : "write",
         object, last_error());
  }
  return result;
}

bool Hdf5File::has(const std::string& object) const {
  const auto turn = hdf5_turn();
  const Handle found(H5Oopen(file_, object.c_str(), H5P_DEFAULT));
  if (found < 0 && H5Lexists(file_, object.c_str(), H5P_DEFAULT) > 0) {
    fail(Status::data,
         "{}: {} is damaged, or is a link to a file that is missing or open for writing", name_,
         object);
  }
  if (found < 0 || Handle(H5Iget_file_id(found)) == file_) return found >= 0;
  if (mode_ != Mode::read)
    fail(Status::data, "{}: {} is a link into another file; write to that one", name_, object);
  refuse_if_being_written(file_of(found));
  return true;
}

std::string Hdf5File::file_of(const Handle& object) {
  return hdf5_name([&](char* to, std::size_t size) { return H5Fget_name(object, to, size); });
}

void Hdf5File::remove(const std::string& object) {
  const auto turn = hdf5_turn();
  check(H5Ldelete(file_, object.c_str(), H5P_DEFAULT), object);
}

bool Hdf5File::is_group(const std::string& object) const {
  const auto turn = hdf5_turn();
  return H5Iget_type(Handle(H5Oopen(file_, object.c_str(), H5P_DEFAULT))) == H5I_GROUP;
}

std::vector<std::string> Hdf5File::datasets() const {
  const auto turn = hdf5_turn();
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* out) -> herr_t {
    static_cast<std::vector<std::string>*>(out)->push_back(fmt::format("/{}", name));
    return 0;
  };
  check(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, add, &names), "its contents");
  std::erase_if(names, [&](const std::string& name) {
    return Handle(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)) < 0;
  });
  return names;
}

Hdf5File::Handle Hdf5File::open_dataset(const std::string& dataset) const {
  if (!has(dataset) || is_group(dataset)) {
    std::string others;
    for (const std::string& name : datasets()) {
      if (others.size() < 200) others.append(" ").append(name);
    }
    fail(Status::data, "{}: there is no dataset {}; it has{}", name_, dataset,
         others.empty() ? " none" : others);
  }
  return Handle(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), dataset));
}

Dimensions Hdf5File::dimensions(const std::string& dataset) const {
  const auto turn = hdf5_turn();
  const Handle handle = open_dataset(dataset);
  const Handle space(check(H5Dget_space(handle), dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> sizes(check(H5Sget_simple_extent_ndims(space), dataset));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  Dimensions result(sizes.size());
  double elements = 1;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    result[i] = narrow<Index>(sizes[i], "a dataset's size");
    elements *= static_cast<double>(sizes[i]);
  }
  if (mode_ == Mode::read) require_stored(handle, dataset, elements);
  return result;
}

Index Hdf5File::checked_size(const std::string& dataset, Index element_bytes) const {
  double size = 1;
  for (const Index extent : dimensions(dataset)) size *= static_cast<double>(extent);
  require_memory(size * static_cast<double>(element_bytes), fmt::format("{}: {}", name_, dataset));
  return static_cast<Index>(size);
}

std::optional<NumberType> Hdf5File::number_type(const std::string& dataset) const {
  const auto turn = hdf5_turn();
  const Handle stored(check(H5Dget_type(open_dataset(dataset)), dataset));
  if (!is_number(stored) || H5Tget_class(stored) == H5T_ENUM) return std::nullopt;
  using Kind = NumberType::Kind;
  const Kind integer =
      H5Tget_sign(stored) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer;
  const NumberType type{H5Tget_class(stored) == H5T_FLOAT ? Kind::real : integer,
                        static_cast<int>(H5Tget_size(stored)),
                        H5Tget_order(stored) == H5T_ORDER_BE};
  const bool full = H5Tget_precision(stored) == 8 * H5Tget_size(stored);
  return type.supported() && full ? std::optional(type) : std::nullopt;
}

bool Hdf5File::is_complex(const std::string& dataset) const {
  const auto turn = hdf5_turn();
  return complex_parts_of(Handle(check(H5Dget_type(open_dataset(dataset)), dataset))) != nullptr;
}

std::optional<Index> Hdf5File::contiguous_offset(const std::string& dataset) const {
  const auto turn = hdf5_turn();
  const Handle handle = open_dataset(dataset);
  require_written(handle, dataset);
  const Handle owner(H5Iget_file_id(handle));  // A link can lead into another file.
  const haddr_t offset = H5Dget_offset(handle);
  if (offset == HADDR_UNDEF || owner != file_ || H5Dget_storage_size(handle) == 0)
    return std::nullopt;
  return static_cast<Index>(offset);
}

void Hdf5File::transfer(const std::string& dataset, Index first, const NumberType& type,
                        std::size_t count, void* to, const void* from) const {
  const auto turn = hdf5_turn();
  const Handle handle = open_dataset(dataset);
  const Handle stored_type(H5Dget_type(handle));
  const bool complex = type.kind == NumberType::Kind::complex;
  const PartNames* parts = complex ? complex_parts_of(stored_type) : nullptr;
  if (complex ? parts == nullptr : !is_number(stored_type)) {
    fail(Status::data, "{}: {} does not hold {} numbers", name_, dataset,
         complex ? "complex" : "real");
  }
  const Handle own_type(parts != nullptr ? complex_type(*parts) : H5Tcopy(native_type(type)));
  if (count == 0) return;
  require_written(handle, dataset);
  const hsize_t size = count;
  const Handle memory(H5Screate_simple(1, &size, nullptr));
  const Handle stored(H5Dget_space(handle));
  if (first >= 0) {
    // Vectors may have further axes of length 1, as MATLAB gives them.
    const Dimensions extents = dimensions(dataset);
    const auto axis = std::ranges::max_element(extents) - extents.begin();
    std::vector<hsize_t> starts(extents.size() + 1, 0);
    std::vector<hsize_t> counts(extents.size() + 1, 1);
    starts[axis] = first;
    counts[axis] = count;
    check(
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, starts.data(), nullptr, counts.data(), nullptr),
        dataset);
  }
  if (to == nullptr) {
    check(H5Dwrite(handle, own_type, memory, stored, H5P_DEFAULT, from), dataset);
    check(H5Dflush(handle), dataset);
    return;
  }
  const Handle options(H5Pcreate(H5P_DATASET_XFER));
  bool inexact = false;
  if (H5Tget_class(own_type) == H5T_INTEGER) H5Pset_type_conv_cb(options, refuse_inexact, &inexact);
  if (H5Dread(handle, own_type, memory, stored, options, to) >= 0) return;
  const std::string cause = last_error();
  if (inexact) {
    fail(Status::data, "{}: {} must hold whole numbers{} that fit {} bits", name_, dataset,
         type.kind == NumberType::Kind::unsigned_integer ? ", not negative," : "", 8 * type.bytes);
  }
  if (const auto filter = missing_filter(Handle(H5Dget_create_plist(handle)))) {
    fail(Status::data,
         "{}: {} is compressed with the filter {}; name its plugin's folder in HDF5_PLUGIN_PATH, "
         "or save it with gzip",
         name_, dataset, *filter);
  }
  fail(Status::data, "{}: cannot read {}: {}", name_, dataset, cause);
}

void Hdf5File::create(const std::string& dataset, const NumberType& type,
                      const Dimensions& dimensions) {
  const auto turn = hdf5_turn();
  create_group(Path(dataset).parent_path());
  const std::vector<hsize_t> sizes(dimensions.begin(), dimensions.end());
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  const Handle created(check(H5Dcreate2(file_, dataset.c_str(), native_type(type), space,
                                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                             dataset));
}

void Hdf5File::create_group(const std::string& group) {
  const auto turn = hdf5_turn();
  if (group.empty() || has(group)) return;
  create_group(Path(group).parent_path());
  const Handle created(
      check(H5Gcreate2(file_, group.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), group));
}

std::string hdf5_version() {
  return fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

}  // namespace recko::io
