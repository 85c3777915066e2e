#include "app/jobs/solve/jobs.hpp"
#include "app/run/statistics.hpp"
#include "io/systems/systems.hpp"

namespace recko::solve {

FileClaim claim_matrix(const FileRequest& request) {
  const io::Location from(request.from);
  const auto source = io::system_format_of(from.path);
  if (!source) return {};
  const auto target = io::system_format_named(io::Location(request.to).path);
  const auto only_here = [](std::optional<io::SystemFormat> format) {
    return format == io::SystemFormat::boeing || format == io::SystemFormat::mat;
  };
  // PET's matrices have an image's shape, and formats of their own.
  const bool for_pet =
      !request.to.empty() && (!target || !request.like.empty() || !request.shape.empty());
  if (!only_here(target) && ((for_pet && !only_here(source)) || io::is_for_streaming(from)))
    return {};
  return {FileClaim::Ground::own_content, io::system_format_names[static_cast<int>(*source)]};
}

void describe_matrix(const std::string& file) {
  const SparseMatrix matrix = io::read_sparse(file);
  const MatrixFacts facts = facts_of(matrix);
  print_matrix_shape(matrix.rows(), matrix.columns,
                     [&](Index row) { return matrix.starts[row + 1] - matrix.starts[row]; });
  Statistics values = Statistics().add(matrix.values.data);
  values.count = matrix.entries();  // An entry may have two parts.
  values.non_zero = facts.non_zeros;
  values.print(matrix.parts() == 2 ? std::optional(facts.sum) : std::nullopt);
  fmt::print("symmetry: {}\nFrobenius norm: {:.11g}{}\n",
             facts.symmetric   ? "symmetric"
             : facts.hermitian ? "Hermitian"
             : facts.skew      ? "skew-symmetric"
                               : "none",
             facts.frobenius_norm, facts.first_not_finite ? ", of the finite values" : "");
}

void convert_matrix(const FileRequest& request, io::Outputs& outputs) {
  io::system_format_to_write(io::Location(request.to).path);
  if (!request.like.empty() || !request.shape.empty())
    throw Error(Status::usage, "--like and --shape are only for HDF5, .csr4 and .mtx matrices");
  io::write_sparse(outputs, request.to, io::read_sparse(request.from));
}

io::Draft draft_system(const std::vector<std::string>& files) {
  if (files.size() > 2)
    throw Error(Status::usage, "a system has a matrix, and one file of right-hand sides");
  const SparseMatrix matrix = io::read_sparse(files[0]);
  if (matrix.rows() != matrix.columns)
    fail(Status::usage,
         "{}: it is {} x {}; to solve a system, name its square matrix first, and for PET, add the "
         "counts",
         files[0], matrix.rows(), matrix.columns);
  io::Draft draft("solve");
  draft.set_file("system.matrix", files[0],
                 fmt::format("{} unknowns, and {} entries.", matrix.rows(), matrix.entries()));
  files.size() > 1
      ? draft.set_file("system.rhs", files[1], "")
      : draft.offer("system.rhs", std::string("b.mtx"), "By default the matrix times ones.");
  draft.offer("solver.method", std::string("lu"), "By default the matrix decides.");
  return draft;
}

}  // namespace recko::solve
