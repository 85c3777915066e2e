#include "app/jobs/solve/problem.hpp"

#include "app/solvers/solver_keys.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/elements/edge_problem.hpp"
#include "io/systems/systems.hpp"

namespace recko::solve {
namespace {

EdgeProblem edge_problem(const io::Deck& deck) {
  return {deck.get<Index>("generator.cells"), 1e-3 * deck.get<double>("generator.side_mm"),
          deck.get<double>("generator.frequency_ghz"), complex_key(deck, "generator.permittivity"),
          *io::Setting<Walls>({deck, "generator.walls"})};
}

LinearSystem read_system(const Context& context) {
  const io::Deck& deck = context.deck;
  if (deck.given("generator")) {
    const EdgeProblem problem = edge_problem(deck);
    context.hardware.require_memory(
        450 * EdgeMesh::unknowns_for(static_cast<double>(problem.cells)), 0,
        "use fewer generator.cells");
    if (deck.given("system.gradient"))
      deck.refuse("system.gradient", "is only for system.matrix; the generator makes its own");
    return problem.system();
  }
  if (!deck.given("system.matrix")) deck.refuse("system.matrix", "is needed, or generator.cells");
  LinearSystem system{io::read_sparse(deck.get<std::string>("system.matrix"))};
  if (const auto name = deck.find<std::string>("system.gradient")) {
    system.gradient = io::read_sparse(*name);
    if (system.gradient.rows() != system.matrix.rows() || system.gradient.parts() != 1) {
      fail(Status::data, "{}: the gradient must be real, with the matrix's {} rows; it has {}",
           *name, system.matrix.rows(), system.gradient.rows());
    }
  } else if (deck.get<std::string>("solver.preconditioner") == "gradient") {
    deck.refuse("solver.preconditioner", "needs system.gradient");
  }
  return system;
}

SparseMatrix row_sums(const SparseMatrix& matrix) {
  SparseMatrix sums(matrix.rows(), matrix.parts());
  for (Index row = 0; row < matrix.rows(); ++row) {
    Complex sum = 0;
    for (Index e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e) sum += matrix.values[e];
    sums.add(row, sum);
  }
  sums.end_row();
  return sums;
}

SparseMatrix dipoles(const io::Deck& deck) {
  const Index count = deck.get<Index>("generator.dipoles");
  SparseMatrix sides = edge_problem(deck).dipoles(count);
  if (sides.rows() < count)
    deck.refuse("generator.dipoles", fmt::format("is more than the {} that fit", sides.rows()));
  return sides;
}

}  // namespace

io::Schema keys() {
  using enum io::Key::Type;
  io::Schema schema{
      {"system.matrix", input, "",
       "A square matrix: Matrix Market, Rutherford-Boeing, Harwell-Boeing, MATLAB or HDF5."},
      {"system.rhs", input, "",
       "Right-hand sides, in any of those formats. By default there is one, the matrix times "
       "ones."},
      {"system.gradient", input, "",
       "For edge elements: the discrete gradient, with a row for each edge and a column for each "
       "node."},
      {"generator.cells", integer, "",
       "In place of `system.matrix`: edge elements on a cube with this many cells along a side.", 2,
       600},
      {"generator.side_mm", real, "100", "The side of the cube.", 1e-6, 1e9},
      {"generator.frequency_ghz", real, "1", "The frequency.", 0, 1e9},
      {"generator.permittivity", reals, "[18, -3.6]",
       "Real and imaginary part; losses are negative.", -1e9, 1e9, 2},
      io::one_of("generator.walls", "\"identity\"",
                 "Edges in conducting walls are identity rows, or are removed; magnetic walls keep "
                 "them.",
                 {"identity", "removed", "magnetic"}),
      {"generator.dipoles", integer, "",
       "In place of `system.rhs`: short dipoles along z, one at the centre or several around it.",
       1, 1e6}};
  add_solver_keys(schema, "\"mumps\"");
  schema.insert(schema.end(),
                {{"solver.batch", integer, "32", "The most right-hand sides in one step.", 1, 1024},
                 {"output.matrix", output, "", "Write the matrix too: .h5, .mtx, .rb or .mat."}});
  return schema;
}

Problem read_problem(const Context& context) {
  const io::Deck& deck = context.deck;
  Problem problem{read_system(context), {}};
  SparseMatrix& matrix = problem.system.matrix;
  const auto name = deck.find<std::string>("system.rhs");
  problem.solution_is_ones = !name && !deck.given("generator.dipoles");
  problem.right_sides = problem.solution_is_ones ? row_sums(matrix)
                        : name                   ? io::read_right_sides(*name, matrix.rows())
                                                 : dipoles(deck);
  context.console.say("matrix: {} x {}, {}, with {} entries", format_count(matrix.rows()),
                      format_count(matrix.columns), matrix.parts() == 2 ? "complex" : "real",
                      format_count(matrix.entries()));
  context.console.say("right-hand sides: {}", problem.solution_is_ones
                                                  ? "the matrix times ones"
                                                  : format_count(problem.right_sides.rows()));
  if (problem.right_sides.parts() == 2) matrix.values.make_complex();
  return problem;
}

}  // namespace recko::solve
