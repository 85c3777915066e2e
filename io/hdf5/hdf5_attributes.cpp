#include "io/files/text.hpp"
#include "io/hdf5/hdf5_library.hpp"

namespace recko::io {
namespace {

/// One string of any length, padding and character set. read(to) gets it from the file.
template <class Read>
std::optional<std::string> read_string(hid_t type, hid_t space, const Read& read) {
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1)
    return std::nullopt;
  if (H5Tis_variable_str(type) > 0) {
    char* stored = nullptr;
    read(static_cast<void*>(&stored));
    std::string value = stored != nullptr ? stored : "";
    H5free_memory(stored);
    return value;
  }
  if (H5Tget_size(type) > longest_line) return std::nullopt;
  std::string value(H5Tget_size(type), '\0');
  read(value.data());
  value.erase(std::min(value.find('\0'), value.size()));
  if (H5Tget_strpad(type) == H5T_STR_SPACEPAD) value.erase(value.find_last_not_of(' ') + 1);
  return value;
}

}  // namespace

std::vector<std::string> Hdf5File::attributes(const std::string& object) const {
  const auto turn = hdf5_turn();
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* out) -> herr_t {
    static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate_by_name(file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names,
                           H5P_DEFAULT),
        "the attributes of " + object);
  return names;
}

std::optional<std::vector<double>> Hdf5File::numbers(const std::string& object,
                                                     const std::string& name) const {
  const auto turn = hdf5_turn();
  const Handle attribute(
      H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (attribute < 0 || !is_number(Handle(H5Aget_type(attribute)))) return std::nullopt;
  std::vector<double> values(
      check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))), name));
  if (!values.empty()) check(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), name);
  return values;
}

std::optional<std::string> Hdf5File::text(const std::string& object,
                                          const std::string& name) const {
  const auto turn = hdf5_turn();
  const Handle attribute(
      H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (attribute < 0) return std::nullopt;
  const Handle type(H5Aget_type(attribute));
  return read_string(type, Handle(H5Aget_space(attribute)),
                     [&](void* to) { check(H5Aread(attribute, type, to), name); });
}

std::optional<std::string> Hdf5File::text_in(const std::string& dataset) const {
  const auto turn = hdf5_turn();
  if (!has(dataset) || is_group(dataset)) return std::nullopt;
  if (text(dataset, "MATLAB_class") == "char") {
    const auto codes = read<std::uint16_t>(dataset);
    return from_utf16({reinterpret_cast<const char*>(codes.data()), 2 * codes.size()}, name());
  }
  const Handle handle = open_dataset(dataset);
  const Handle type(H5Dget_type(handle));
  return read_string(type, Handle(H5Dget_space(handle)), [&](void* to) {
    check(H5Dread(handle, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to), dataset);
  });
}

void Hdf5File::set(const std::string& object, const std::string& name, const Attribute& value) {
  const auto turn = hdf5_turn();
  create_group(object);
  // Without a `count` it is a scalar.
  const auto store = [&](hid_t type, const void* values, std::optional<hsize_t> count = {}) {
    const Handle space(count ? H5Screate_simple(1, &*count, nullptr) : H5Screate(H5S_SCALAR));
    const Handle attribute(check(H5Acreate_by_name(file_, object.c_str(), name.c_str(), type, space,
                                                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                                 name));
    if (count != 0U) check(H5Awrite(attribute, type, values), name);
  };
  if (const auto* whole = std::get_if<Index>(&value)) return store(H5T_NATIVE_INT64, whole);
  if (const auto* real = std::get_if<double>(&value)) return store(H5T_NATIVE_DOUBLE, real);
  if (const auto* list = std::get_if<std::span<const Index>>(&value))
    return store(H5T_NATIVE_INT64, list->data(), list->size());
  if (const auto* list = std::get_if<std::span<const double>>(&value))
    return store(H5T_NATIVE_DOUBLE, list->data(), list->size());
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const char* characters = std::get<std::string>(value).c_str();
  store(type, static_cast<const void*>(&characters));
}

}  // namespace recko::io
