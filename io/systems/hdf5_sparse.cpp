#include "core/base/error.hpp"
#include "io/matrices/sparse_group.hpp"
#include "io/systems/system_formats.hpp"
#include "io/systems/systems.hpp"

namespace recko::io {
namespace {

bool is_by_column(const Hdf5File& file, const std::string& group, const MatrixHeader& header,
                  Index offsets) {
  const std::string label = sparse_label(file, group);
  if (label.starts_with("csr") || label.starts_with("csc")) return label[2] == 'c';
  if (!label.empty()) {
    fail(Status::data, "{}: {} is stored as {}, not as CSR or CSC; save matrix.tocsr()",
         file.name(), group, excerpt(label));
  }
  return offsets == header.columns + 1 && header.rows != header.columns;
}

}  // namespace

Numbers read_hdf5_numbers(const Hdf5File& file, const std::string& dataset) {
  if (!file.is_complex(dataset)) return {1, file.read<double>(dataset)};
  Numbers values(2, 0);
  for (const Complex value : file.read<Complex>(dataset)) values.push(value);
  return values;
}

void write_hdf5_numbers(Hdf5File& file, const std::string& dataset, const Numbers& values,
                        const Dimensions& dimensions) {
  if (values.parts == 1) return file.write<double>(dataset, values.data, dimensions);
  file.write(dataset,
             std::span(reinterpret_cast<const Complex*>(values.data.data()), values.size()),
             dimensions);
}

MatrixHeader hdf5_header(const Hdf5File& file, const std::string& object) {
  const bool sparse = file.has(object) && file.is_group(object);
  const std::string values = sparse ? object + "/data" : object;
  const Dimensions extents = file.dimensions(values);
  double entries = 1;
  for (const Index extent : extents) entries *= static_cast<double>(extent);
  if (extents.size() > 2 || entries > 1e18)
    fail(Status::data, "{}: {} is neither a vector nor a matrix", file.name(), values);
  Dimensions shape{extents.size() == 2 ? extents[0] : 1, extents.empty() ? 1 : extents.back()};
  if (sparse) shape = sparse_shape(file, object);
  return {shape[0], shape[1], static_cast<Index>(entries), file.is_complex(values)};
}

SparseMatrix read_hdf5_sparse(const Hdf5File& file, const std::string& object) {
  const MatrixHeader header = hdf5_header(file, object);
  MatrixBuilder builder(file.name() + ":" + object, header);
  if (file.is_group(object)) {
    const std::vector<Index> starts = file.read<Index>(object + "/indptr");
    builder.add_compressed(is_by_column(file, object, header, std::ssize(starts)), 0, starts,
                           file.read<Index>(object + "/indices"),
                           read_hdf5_numbers(file, object + "/data"));
  } else {
    const Numbers values = read_hdf5_numbers(file, object);
    for (Index i = 0; i < values.size(); ++i) {
      if (values[i] != 0.0) builder.add(i / header.columns, i % header.columns, values[i]);
    }
  }
  return builder.finish();
}

void write_hdf5_sparse(Hdf5File& file, const std::string& group, const SparseMatrix& matrix) {
  file.write(group + "/indptr", matrix.starts);
  file.write(group + "/indices", matrix.indices);
  write_hdf5_numbers(file, group + "/data", matrix.values, {matrix.entries()});
  file.set(group, "shape", std::array{matrix.rows(), matrix.columns});
  file.set(group, "format", "csr");
}

}  // namespace recko::io
