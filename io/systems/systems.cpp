#include "io/systems/systems.hpp"

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/systems/system_formats.hpp"

namespace recko::io {
namespace {

SystemFormat readable_format(const Location& location) {
  const auto format = system_format_of(location.path);
  if (!format) {
    fail(Status::data,
         "{}: it does not start as Matrix Market (%%MatrixMarket), Rutherford-Boeing, "
         "Harwell-Boeing, MATLAB (save it with -v7) or HDF5 files do",
         location.path.string());
  }
  if (!location.object.empty() && format != SystemFormat::hdf5 && format != SystemFormat::mat)
    fail(Status::data, "{}: only HDF5 and MATLAB files have named parts", location.text());
  return *format;
}

/// As the file has them.
SparseMatrix stored_right_sides(const Location& location, SystemFormat format) {
  if (format == SystemFormat::mat) return transposed(read_mat(location, {"b", "B", "rhs"}));
  if (format == SystemFormat::market) return transposed(read_market(location.path));
  if (format == SystemFormat::boeing) {
    BoeingFile file = read_boeing(location.path);
    return file.right_sides.rows() > 0 ? std::move(file.right_sides) : transposed(file.matrix);
  }
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  const auto datasets = file.datasets();
  const std::string object =
      location.object_or(datasets.size() == 1                       ? datasets[0]
                         : file.has("/rhs") || !file.has("/matrix") ? "/rhs"
                                                                    : "/matrix");
  SparseMatrix stored = read_hdf5_sparse(file, object);
  return file.is_group(object) ? transposed(stored) : stored;
}

}  // namespace

std::optional<SystemFormat> system_format_of(const Path& path) {
  const InputFile file(path);
  const std::string head = file.head(128);
  if (head.size() == 128 && (head.ends_with("IM") || head.ends_with("MI")) &&
      head.starts_with("MATLAB"))
    return SystemFormat::mat;
  if (is_boeing(file)) return SystemFormat::boeing;
  if (is_hdf5(path)) return SystemFormat::hdf5;
  return is_matrix_market(start_as_text(file)) ? std::optional(SystemFormat::market) : std::nullopt;
}

std::optional<SystemFormat> system_format_named(const Path& path) {
  const std::string ending = lower_case(path.extension().string());
  if (names_hdf5(path)) return SystemFormat::hdf5;
  if (ending == ".mtx") return SystemFormat::market;
  if (ending == ".rb") return SystemFormat::boeing;
  return ending == ".mat" ? std::optional(SystemFormat::mat) : std::nullopt;
}

SystemFormat system_format_to_write(const Path& path) {
  if (const auto format = system_format_named(path)) return *format;
  fail(Status::usage, "{}: this matrix can be written as .h5, .hdf5, .mtx, .rb or .mat",
       path.string());
}

bool is_for_streaming(const Location& location) {
  const auto format = system_format_of(location.path);
  const auto too_large = [](const MatrixHeader& header) {
    return !header.complex && (!header.plausible() || header.bytes() > memory_for_process() / 2);
  };
  if (format == SystemFormat::market) return too_large(market_header(location.path));
  if (format == SystemFormat::boeing) return false;
  if (format != SystemFormat::hdf5 && format != SystemFormat::mat) return true;
  if (format == SystemFormat::mat && !is_hdf5(location.path)) return false;
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  const std::string group = location.object_or("/matrix");
  if (format == SystemFormat::mat) {
    // In version 7.3, a dataset may be an image or a measurement.
    return location.object.empty() ? file.has("/image") || file.has("/counts")
                                   : file.has(group) && !file.is_group(group);
  }
  if (!file.has(group + "/indptr") || (location.object.empty() && file.has("/image"))) return true;
  return file.has("/geometry") || file.numbers(group, "image_shape") || file.text(group, "model") ||
         too_large(hdf5_header(file, group));
}

SparseMatrix read_sparse(const Location& location) {
  switch (readable_format(location)) {
    case SystemFormat::market:
      return read_market(location.path);
    case SystemFormat::boeing:
      return read_boeing(location.path).matrix;
    case SystemFormat::mat:
      return read_mat(location, {"A"});
    default:
      return read_hdf5_sparse({location.path, Hdf5File::Mode::read}, location.object_or("/matrix"));
  }
}

SparseMatrix read_right_sides(const Location& location, Index length) {
  SparseMatrix sides = stored_right_sides(location, readable_format(location));
  if (sides.columns != length && sides.rows() == length) sides = transposed(sides);
  if (sides.columns != length) {
    fail(Status::data, "{}: it holds {} x {} values, but a right-hand side needs {}",
         location.text(), sides.columns, sides.rows(), length);
  }
  sides.for_each([&](Index side, Index row, Complex value) {
    if (std::isfinite(value.real()) && std::isfinite(value.imag())) return;
    fail(Status::data, "{}: value {} of right-hand side {} is infinite or NaN", location.text(),
         row + 1, side + 1);
  });
  return sides;
}

void write_sparse(Outputs& outputs, const Location& location, const SparseMatrix& matrix) {
  const SystemFormat format = system_format_to_write(location.path);
  if (format == SystemFormat::market) return write_market(outputs.add(location.path), matrix);
  if (format == SystemFormat::boeing) return write_boeing(outputs.add(location.path), matrix);
  if (format == SystemFormat::mat) return write_mat(outputs.add(location.path), matrix);
  write_hdf5_output(outputs, location, "matrix", [&](Hdf5File& file) {
    write_hdf5_sparse(file, location.object_or("/matrix"), matrix);
  });
}

}  // namespace recko::io
