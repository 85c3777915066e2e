#include <atomic>
#include <mutex>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/matrices/sparse_group.hpp"
#include "io/pet/matrices/matrix_hdf5.hpp"
#include "io/pet/matrices/stored_rows.hpp"

namespace recko::io {
namespace {

/// A long vector that threads read at once. If it lies plainly in the file, they read it there,
/// past the library and its lock. Otherwise each stretch is unpacked once into a scratch file,
/// however many subsets come back for it.
template <class T>
class SharedVector {
 public:
  SharedVector(std::shared_ptr<Hdf5File> file, std::string dataset, Index size)
      : file_(std::move(file)), dataset_(std::move(dataset)), size_(size) {
    const auto type = file_->number_type(dataset_);
    const auto offset = file_->contiguous_offset(dataset_);
    if (type && offset) {
      plain_ = std::make_unique<InputFile>(file_->name());
      type_ = *type;
      offset_ = *offset;
      plain_->require_size(static_cast<double>(offset_) + static_cast<double>(size) * type_.bytes,
                           dataset_, false);
    } else {
      scratch_ = std::make_unique<ScratchFile>();
      unpacked_ = std::vector<std::atomic<bool>>(divide_up(size, stretch));
    }
  }

  void read(Index first, std::span<T> out) const {
    if (out.empty()) return;
    if (plain_) return read_numbers(*plain_, offset_ + first * type_.bytes, type_, out);
    for (Index i = first / stretch; i * stretch < first + std::ssize(out); ++i) unpack(i);
    scratch_->read(first * Index{sizeof(T)}, out);
  }

 private:
  static constexpr Index stretch = Index{1} << 21;

  void unpack(Index i) const {
    if (unpacked_[i]) return;
    const std::scoped_lock lock(unpacking_);
    if (unpacked_[i]) return;
    // Through doubles, because the library would clip a negative index to a valid 0.
    std::vector<double> wide(std::min(stretch, size_ - i * stretch));
    file_->read_part(dataset_, i * stretch, std::span(wide));
    std::vector<T> values(wide.size());
    std::ranges::transform(wide, values.begin(), converted<T, double>);
    scratch_->write(i * stretch * Index{sizeof(T)}, std::as_bytes(std::span(values)));
    unpacked_[i] = true;
  }

  std::shared_ptr<Hdf5File> file_;
  std::string dataset_;
  Index size_;
  std::unique_ptr<InputFile> plain_;
  NumberType type_;
  Index offset_ = 0;
  std::unique_ptr<ScratchFile> scratch_;
  mutable std::vector<std::atomic<bool>> unpacked_;
  mutable std::mutex unpacking_;
};

Index vector_length(const Hdf5File& file, const std::string& dataset) {
  Dimensions extents = file.dimensions(dataset);
  std::erase(extents, 1);
  if (extents.size() > 1) fail(Status::data, "{}: {} is not a vector", file.name(), dataset);
  return extents.empty() ? 1 : extents[0];
}

void refuse_other_formats(const Hdf5File& file, const std::string& group) {
  if (file.has(group + "/jc")) {
    fail(Status::data,
         "{}: {} is a sparse matrix of MATLAB's, which is CSC; write the arrays of CSR, or Matrix "
         "Market",
         file.name(), group);
  }
  if (const std::string label = sparse_label(file, group);
      !label.empty() && !label.starts_with("csr")) {
    fail(Status::data, "{}: {} is stored as {}, not as CSR; save matrix.tocsr()", file.name(),
         group, excerpt(label));
  }
}

}  // namespace

Matrix read_hdf5_matrix(const Path& path, const std::string& group) {
  const auto file = std::make_shared<Hdf5File>(path, Hdf5File::Mode::read);
  const std::string name = file->name();
  refuse_other_formats(*file, group);
  const Index offsets = vector_length(*file, group + "/indptr");
  const Index entries = vector_length(*file, group + "/data");
  const Index indices = vector_length(*file, group + "/indices");
  const auto shape = sparse_shape(*file, group);
  check_matrix_shape(name, shape[0], shape[1]);
  if (offsets != shape[0] + 1) {
    fail(Status::data, "{}: indptr has {} values, but {} rows need {}{}", name, offsets, shape[0],
         shape[0] + 1,
         offsets == shape[1] + 1 ? "; this looks like CSC, so save matrix.tocsr()" : "");
  }
  if (indices != entries)
    fail(Status::data, "{}: indices has {} values, but data has {}", name, indices, entries);

  Matrix matrix{nullptr, read_geometry(*file)};
  matrix.model = file->text(group, "model").value_or("");
  const Index geometry_rows = pet::rows_of(matrix.geometry);
  if (geometry_rows != 0 && geometry_rows != shape[0]) {
    fail(Status::data, "{}: /geometry has {} bins, but the matrix has {} rows", name, geometry_rows,
         shape[0]);
  }
  if (file->numbers(group, "image_shape")) {
    const auto sizes = read_integers(*file, group, "image_shape", 3);
    const Shape image{sizes[0], sizes[1], sizes[2]};
    matrix.grid = read_grid(*file, group, image).value_or(Grid::centred(image, {1, 1, 1}));
    if (!matrix.grid->valid() || matrix.grid->voxels() != shape[1]) {
      fail(Status::data, "{}: image_shape does not agree with the matrix's {} columns", name,
           shape[1]);
    }
  }
  auto starts = file->read<Index>(group + "/indptr");
  const auto places =
      std::make_shared<SharedVector<std::uint32_t>>(file, group + "/indices", entries);
  const auto data = std::make_shared<SharedVector<float>>(file, group + "/data", entries);
  const auto fetch = [places, data](Index first, auto columns, auto values) {
    places->read(first, columns);
    data->read(first, values);
  };
  matrix.rows = std::make_unique<StoredRows>(name, std::move(starts), shape[1], entries, fetch);
  return matrix;
}

void write_hdf5_matrix(Hdf5File& file, const std::string& group, const Matrix& matrix) {
  const RowSource& source = *matrix.rows;
  const std::vector<Index> starts = row_starts(source);
  file.write(group + "/indptr", starts);
  file.set(group, "shape", std::array{source.rows(), source.columns()});
  file.set(group, "format", "csr");
  if (!matrix.model.empty()) file.set(group, "model", matrix.model);
  if (matrix.grid) {
    file.set(group, "image_shape", matrix.grid->shape);
    write_grid(file, group, *matrix.grid);
  }
  write_geometry(file, matrix.geometry);
  file.create(group + "/indices", NumberType::of<std::int32_t>(), {starts.back()});
  file.create(group + "/data", NumberType::of<float>(), {starts.back()});
  for_each_stretch(source, [&](Index first, const RowBuffer& rows) {
    const RowEntries entries = rows.all();
    const std::span indices(reinterpret_cast<const std::int32_t*>(entries.columns.data()),
                            entries.columns.size());
    file.write_part(group + "/indices", starts[first], indices);
    file.write_part(group + "/data", starts[first], entries.values);
  });
}

}  // namespace recko::io
