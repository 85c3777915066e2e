#include "app/jobs/solve/matrix_commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/format.hpp"
#include "io/systems/systems.hpp"

namespace recko::solve {
namespace {

void print_values(const SparseMatrix& matrix, const MatrixFacts& facts) {
  std::vector<double> finite = matrix.values.data;
  const auto others = std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  fmt::print("values: {}, {} not zero", format_count(matrix.entries()),
             format_count(facts.non_zeros));
  if (matrix.parts() == 2) {
    fmt::print(", complex, sum {:.10g} {} {:.10g}i", facts.sum.real(),
               facts.sum.imag() < 0 ? '-' : '+', std::abs(facts.sum.imag()));
  } else if (!finite.empty()) {
    fmt::print(", min {:.7g}, max {:.7g}, sum {:.10g}", std::ranges::min(finite),
               std::ranges::max(finite), facts.sum.real());
  }
  fmt::print("{}\n", others > 0 ? fmt::format(", {} NaN or infinite", others) : "");
}

}  // namespace

bool describe_matrix(const std::string& file) {
  const io::Location location(file);
  const auto format = io::system_format_of(location.path);
  if (!format || io::is_for_streaming(location)) return false;
  fmt::print("format: {}\n", io::system_format_names[static_cast<int>(*format)]);
  if (format == io::SystemFormat::hdf5) print_hdf5_objects(location.path);
  const SparseMatrix matrix = io::read_sparse(location);
  const MatrixFacts facts = facts_of(matrix);
  Index filled = 0;
  Index longest = 0;
  for (Index row = 0; row < matrix.rows(); ++row) {
    filled += matrix.starts[row + 1] > matrix.starts[row] ? 1 : 0;
    longest = std::max(longest, matrix.starts[row + 1] - matrix.starts[row]);
  }
  fmt::print("matrix: {} x {}, {} entries\nrows: {} not empty, the longest with {} entries\n",
             matrix.rows(), matrix.columns, matrix.entries(), filled, longest);
  print_values(matrix, facts);
  fmt::print("symmetry: {}\nFrobenius norm: {:.11g}{}\n",
             facts.symmetric   ? "symmetric"
             : facts.hermitian ? "Hermitian"
             : facts.skew      ? "skew-symmetric"
                               : "none",
             facts.frobenius_norm, facts.first_not_finite ? ", of the finite values" : "");
  return true;
}

bool convert_matrix(const ConvertArguments& arguments, io::Outputs& outputs) {
  const io::Location from(arguments.from);
  const io::Location to(arguments.to);
  const auto source = io::system_format_of(from.path);
  if (!source) return false;
  const auto target = io::system_format_named(to.path);
  const auto only_here = [](std::optional<io::SystemFormat> format) {
    return format == io::SystemFormat::boeing || format == io::SystemFormat::mat;
  };
  // PET's matrices have an image's shape, and formats of their own.
  const bool for_pet = !target || !arguments.like.empty() || !arguments.shape.empty();
  if (!only_here(target) && ((for_pet && !only_here(source)) || io::is_for_streaming(from)))
    return false;
  io::system_format_to_write(to.path);
  if (for_pet)
    throw Error(Status::usage, "--like and --shape are only for HDF5, .csr4 and .mtx matrices");
  io::write_sparse(outputs, to, io::read_sparse(from));
  return true;
}

}  // namespace recko::solve
