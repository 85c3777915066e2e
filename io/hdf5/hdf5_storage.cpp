// The library gives a fill value, usually 0, for whatever it does not find. These checks make sure
// that a dataset's values are really there.

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/hdf5/hdf5_library.hpp"

namespace recko::io {
namespace {

std::vector<hsize_t> extents_of(hid_t space) {
  std::vector<hsize_t> extents(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  return extents;
}

std::string unwritten_chunks(hid_t dataset, hid_t space, hid_t properties) {
  const std::vector<hsize_t> extents = extents_of(space);
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  chunk.fill(1);
  H5Pget_chunk(properties, static_cast<int>(extents.size()), chunk.data());
  hsize_t needed = 1;
  for (std::size_t i = 0; i < extents.size(); ++i) needed *= (extents[i] + chunk[i] - 1) / chunk[i];
  hsize_t written = 0;
  H5Dget_num_chunks(dataset, space, &written);
  if (written >= needed) return "";
  return fmt::format("only {} of its {} chunks were written; zeros must be written too", written,
                     needed);
}

/// Raw files that hold the values in HDF5's place.
void require_external_files(hid_t dataset, hid_t properties, double bytes,
                            const std::string& name) {
  const hid_t access = H5Dget_access_plist(dataset);
  const Path prefix =
      hdf5_name([&](char* to, std::size_t size) { return H5Pget_efile_prefix(access, to, size); });
  H5Pclose(access);
  for (int i = 0; i < H5Pget_external_count(properties) && bytes > 0; ++i) {
    std::array<char, 4096> file{};
    off_t offset = 0;
    hsize_t size = 0;
    H5Pget_external(properties, i, file.size() - 1, file.data(), &offset, &size);
    const double part = std::min(bytes, static_cast<double>(size));
    InputFile(prefix / file.data()).require_size(static_cast<double>(offset) + part, name, false);
    bytes -= part;
  }
}

/// Where the library looks for the source of a virtual dataset, in its order.
Path source_file(const Path& named, const Path& owner) {
  if (named == ".") return owner;
  if (named.is_absolute() && is_present(named)) return named;
  const Path relative = named.is_absolute() ? named.filename() : named;
  const char* prefix = std::getenv("HDF5_VDS_PREFIX");
  if (prefix != nullptr && is_present(prefix / relative)) return prefix / relative;
  const Path beside = owner.parent_path() / relative;
  return is_present(beside) || !is_present(relative) ? beside : relative;
}

/// Whether a selection lies within a dataset of these extents. One of all has lost its own extents.
bool selection_fits(hid_t selection, hssize_t points, const Dimensions& extents) {
  Index size = 1;
  for (const Index extent : extents) size *= extent;
  if (H5Sget_select_type(selection) == H5S_SEL_ALL) return size >= points;
  std::vector<hsize_t> first(H5S_MAX_RANK);
  std::vector<hsize_t> last(H5S_MAX_RANK);
  return H5Sget_select_bounds(selection, first.data(), last.data()) >= 0 &&
         std::equal(extents.begin(), extents.end(), last.begin(),
                    [](Index extent, hsize_t end) { return std::cmp_less(end, extent); });
}

}  // namespace

/// A small file can call for any size, so this comes before anything is allocated.
void Hdf5File::require_stored(const Handle& handle, const std::string& dataset,
                              double elements) const {
  constexpr double always_allowed = 1 << 24;
  constexpr double best_packing = 4096;  // Four times deflate's.
  if (elements <= always_allowed) return;
  const Handle properties(check(H5Dget_create_plist(handle), dataset));
  const H5D_layout_t layout = H5Pget_layout(properties);
  if (layout == H5D_VIRTUAL || H5Pget_external_count(properties) > 0) return;
  hsize_t length = 0;
  check(H5Fget_filesize(Handle(H5Iget_file_id(handle)), &length), dataset);
  const double bytes = elements * static_cast<double>(H5Tget_size(Handle(H5Dget_type(handle))));
  if (bytes > static_cast<double>(length) * (layout == H5D_CHUNKED ? best_packing : 1)) {
    fail(Status::data, "{}: {} calls for {}, but the file has only {}; its values were not written",
         name_, dataset, format_bytes(bytes), format_bytes(static_cast<double>(length)));
  }
}

void Hdf5File::require_written(const Handle& handle, const std::string& dataset, int depth) const {
  const Handle space(check(H5Dget_space(handle), dataset));
  const hssize_t points = H5Sget_simple_extent_npoints(space);
  if (mode_ != Mode::read || points == 0 || written_.contains(dataset)) return;
  const Handle properties(check(H5Dget_create_plist(handle), dataset));
  const H5D_layout_t layout = H5Pget_layout(properties);
  std::string fault;
  if (layout == H5D_VIRTUAL) {
    fault = missing_sources(handle, properties, points, depth);
  } else if (layout == H5D_CHUNKED) {
    fault = unwritten_chunks(handle, space, properties);
  } else if (H5Pget_external_count(properties) > 0) {
    const auto width = static_cast<double>(H5Tget_size(Handle(H5Dget_type(handle))));
    require_external_files(handle, properties, width * static_cast<double>(points),
                           name_ + ':' + dataset);
  } else if (H5Dget_storage_size(handle) == 0) {
    fault = "its values were not written";
  }
  if (!fault.empty()) fail(Status::data, "{}: {} is incomplete: {}", name_, dataset, fault);
  written_.insert(dataset);
}

std::string Hdf5File::missing_sources(const Handle& handle, const Handle& properties, Index points,
                                      int depth) const {
  constexpr int deepest = 8;
  if (depth == deepest) return fmt::format("its sources are more than {} levels deep", deepest);
  std::size_t sources = 0;
  H5Pget_virtual_count(properties, &sources);
  for (std::size_t i = 0; i < sources; ++i) {
    const auto name = [&](auto get) {
      return hdf5_name([&](char* to, std::size_t size) { return get(properties, i, to, size); });
    };
    const Path path = source_file(name(H5Pget_virtual_filename), file_of(handle));
    const std::string dataset = name(H5Pget_virtual_dsetname);
    const hssize_t mapped = H5Sget_select_npoints(Handle(H5Pget_virtual_vspace(properties, i)));
    if (mapped < 0) return "its sources have no fixed size, so gaps in them could not be seen";
    if (!is_present(path)) return fmt::format("its source {} is missing", path.string());
    const Hdf5File source(path, Mode::read);
    source.require_written(source.open_dataset(dataset), dataset, depth + 1);
    if (!selection_fits(Handle(H5Pget_virtual_srcspace(properties, i)), mapped,
                        source.dimensions(dataset)))
      return fmt::format("its source {}:{} is too short", path.string(), dataset);
    points -= mapped;
  }
  return points > 0 ? fmt::format("{} of its values have no source", points) : "";
}

bool is_hdf5(const Path& path) {
  if (is_folder(path)) return false;
  const InputFile file(path);
  if (file.size() == 0) fail(Status::data, "{}: the file is empty", file.name());
  const auto turn = hdf5_turn();
  return H5Fis_hdf5(path.c_str()) > 0;
}

}  // namespace recko::io
