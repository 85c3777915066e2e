#include "app/solvers/solver_keys.hpp"

#include "core/base/format.hpp"
#include "io/files/text.hpp"

namespace recko {
namespace {

template <class Names>
std::vector<std::string> with_auto(const Names& names) {
  std::vector<std::string> words{"auto"};
  words.insert(words.end(), names.begin(), names.end());
  return words;
}

/// A key that the method would ignore is a mistake.
void refuse_unused_keys(const io::Deck& deck, const SolverOptions& options) {
  const bool iterative = options.method.value_or(Method::lu) >= Method::cg;
  for (const char* key : {"solver.precision", "solver.low_rank_tolerance", "solver.out_of_core"}) {
    if (deck.changed(key) && (iterative || options.umfpack))
      deck.refuse(key, "is only for the methods ldlt and lu with solver.library = \"mumps\"");
    if (deck.changed(key) && options.preconditioner)
      deck.refuse(key, "is for direct methods, but solver.preconditioner is for iterative ones");
  }
  if (options.preconditioner && options.method && !iterative)
    deck.refuse("solver.preconditioner", "is only for the methods cg, cocg and bicgstab");
  if (deck.changed("solver.library") && (iterative || options.preconditioner))
    deck.refuse("solver.library", "is only for the methods ldlt and lu");
  if (options.umfpack && options.method == Method::ldlt)
    deck.refuse("solver.method", "needs solver.library = \"mumps\"; UMFPACK has only lu");
}

}  // namespace

void add_solver_keys(io::Schema& schema, const char* library) {
  using enum io::Key::Type;
  schema.insert(
      schema.end(),
      {io::one_of("solver.method", "\"auto\"",
                  "`auto` chooses from symmetry, size and memory, and says what it chose.",
                  with_auto(method_names)),
       io::one_of("solver.library", library,
                  "What factorises. UMFPACK's factors are applied by recko's triangular solves, on "
                  "the GPU if there is one. `auto` is UMFPACK wherever the other keys allow it.",
                  {"auto", "mumps", "umfpack"}),
       io::one_of("solver.precision", "\"auto\"",
                  "Of MUMPS' factors; solutions are refined to double precision. `auto` is single "
                  "from 50,000 unknowns, if that proves enough.",
                  {"auto", "single", "double"}),
       {"solver.low_rank_tolerance", real, "0",
        "Above 0, MUMPS compresses its factors into blocks of low rank, to this accuracy.", 0, 0.1},
       {"solver.out_of_core", output, "", "A folder in which MUMPS keeps its factors."},
       io::one_of("solver.preconditioner", "\"auto\"",
                  "For iterative methods. `incomplete` is ILU(0). `auto` is `gradient` for edge "
                  "elements, and otherwise `diagonal`.",
                  with_auto(preconditioner_names)),
       {"solver.tolerance", real, "1e-10",
        "An iterative method stops when the true relative residual and the backward error are both "
        "below this.",
        1e-16, 0.1},
       {"solver.max_iterations", integer, "20000",
        "An iterative method fails if it needs more than this.", 1, 1e9}});
}

SolverOptions solver_options(const Context& context) {
  const io::Deck& deck = context.deck;
  const auto word = [&](const char* key) { return deck.get<std::string>(key); };
  SolverOptions options;
  options.method = io::named<Method>(method_names, word("solver.method"));
  options.preconditioner =
      io::named<Preconditioner>(preconditioner_names, word("solver.preconditioner"));
  if (word("solver.precision") != "auto") options.single = word("solver.precision") == "single";
  options.low_rank_tolerance = deck.get<double>("solver.low_rank_tolerance");
  options.out_of_core = deck.find<std::string>("solver.out_of_core").value_or("");
  options.tolerance = deck.get<double>("solver.tolerance");
  options.max_iterations = deck.get<Index>("solver.max_iterations");
  const bool allows_umfpack = options.method.value_or(Method::lu) == Method::lu &&
                              !options.single && !options.preconditioner &&
                              options.low_rank_tolerance == 0 && options.out_of_core.empty();
  options.umfpack =
      word("solver.library") == "umfpack" || (word("solver.library") == "auto" && allows_umfpack);
  refuse_unused_keys(deck, options);
  if (!options.out_of_core.empty() && !context.checking) {
    if (std::error_code ignored; !std::filesystem::is_directory(options.out_of_core, ignored))
      deck.refuse("solver.out_of_core", "must be a folder that exists");
  }
  options.fits = [&hardware = context.hardware](double bytes) {
    return hardware.lack_of_memory(bytes, 0).empty();
  };
  return options;
}

Complex complex_key(const io::Deck& deck, const std::string& name) {
  const auto parts = deck.get<std::vector<double>>(name);
  return {parts[0], parts[1]};
}

void plan_solvers(const Context& context, const std::vector<const LinearSolver*>& solvers,
                  double host_bytes, double more_bytes) {
  const LinearSolver& first = *solvers[0];
  context.console.say("solver: {}", first.description());
  if (const auto& estimate = first.estimate()) {
    context.console.say(
        "direct route: {:.3g} factor entries and {:.3g} operations; all ranks together need {} in "
        "memory, or {} out of core",
        estimate->factor_entries, estimate->operations, format_bytes(estimate->bytes_in_core),
        format_bytes(estimate->bytes_out_of_core));
  }
  double working = more_bytes;
  for (const LinearSolver* solver : solvers) {
    host_bytes += solver->host_bytes();
    working += solver->working_bytes();
  }
  const bool on_gpu = first.place() == Place::device;
  context.console.say("memory plan: {} on the host{} for each rank",
                      format_bytes(host_bytes + (on_gpu ? 0 : working)),
                      on_gpu ? fmt::format(" and {} on the GPU", format_bytes(working)) : "");
  context.hardware.require_memory(
      host_bytes + (on_gpu ? 0 : working), on_gpu ? working : 0,
      first.direct() ? "use MUMPS with solver.out_of_core or on more nodes, or an iterative method"
                     : "solve for fewer right-hand sides at once, or use a smaller mesh");
}

}  // namespace recko
