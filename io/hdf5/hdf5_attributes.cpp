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
    return without_mark("\xff\xfe" +
                        std::string(reinterpret_cast<const char*>(codes.data()), 2 * codes.size()));
  }
  const Handle handle = open_dataset(dataset);
  const Handle type(H5Dget_type(handle));
  return read_string(type, Handle(H5Dget_space(handle)), [&](void* to) {
    check(H5Dread(handle, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to), dataset);
  });
}

/// A `count` of -1 makes a scalar.
void Hdf5File::set_attribute(const std::string& object, const std::string& name, std::int64_t type,
                             Index count, const void* values) {
  create_group(object);
  const auto size = static_cast<hsize_t>(count);
  const Handle space(count < 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &size, nullptr));
  const Handle attribute(check(H5Acreate_by_name(file_, object.c_str(), name.c_str(), type, space,
                                                 H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                               name));
  if (count != 0) check(H5Awrite(attribute, type, values), name);
}

void Hdf5File::set(const std::string& object, const std::string& name, const std::string& value) {
  const auto turn = hdf5_turn();
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const char* characters = value.c_str();
  set_attribute(object, name, type, -1, static_cast<const void*>(&characters));
}

void Hdf5File::set(const std::string& object, const std::string& name, Index value) {
  const auto turn = hdf5_turn();
  set_attribute(object, name, H5T_NATIVE_INT64, -1, &value);
}

void Hdf5File::set(const std::string& object, const std::string& name, double value) {
  const auto turn = hdf5_turn();
  set_attribute(object, name, H5T_NATIVE_DOUBLE, -1, &value);
}

void Hdf5File::set(const std::string& object, const std::string& name,
                   std::span<const double> values) {
  const auto turn = hdf5_turn();
  set_attribute(object, name, H5T_NATIVE_DOUBLE, std::ssize(values), values.data());
}

void Hdf5File::set(const std::string& object, const std::string& name,
                   std::span<const Index> values) {
  const auto turn = hdf5_turn();
  set_attribute(object, name, H5T_NATIVE_INT64, std::ssize(values), values.data());
}

}  // namespace recko::io
