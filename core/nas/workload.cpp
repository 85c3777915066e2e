#include "core/nas/workload.hpp"

#include <fmt/format.h>

#include "core/nas/cg.hpp"
#include "core/nas/dt.hpp"
#include "core/nas/is.hpp"
#include "core/sparse/csr/panel_matrix.hpp"

namespace recko::nas {

Description describe(const Problem& problem) {
  if (problem.name == Name::cg) {
    const CgSize size = problem.cg();
    const double m = size.vector_entries * (size.vector_entries + 1);
    return {
        std::to_string(size.rows), "zeta", "floating point",
        2e-6 * size.iterations * static_cast<double>(size.rows) * (3 + m + Cg::steps * (5 + m) + 3),
        size.rows};
  }
  if (problem.name == Name::is) {
    const Index keys = problem.is().keys();
    return {std::to_string(keys), "checks passed", "keys ranked",
            1e-6 * IsSize::iterations * static_cast<double>(keys), 1};
  }
  // The reference program counts entries, calls them bytes, and divides by 2^20.
  const FlowGraph graph(problem);
  return {fmt::format("{} samples, {} nodes, {} arcs", problem.dt().samples, graph.nodes.size(),
                      graph.arcs()),
          "checksum", "bytes transmitted",
          0x1p-20 * static_cast<double>(4 * problem.dt().samples * graph.arcs()), 0};
}

Footprint footprint(const Problem& problem, const Communicator& world) {
  const double ranks = world.size();
  if (problem.name == Name::cg) {
    const auto rows = static_cast<double>(problem.cg().rows);
    const double k = problem.cg().vector_entries + 1;
    const double entries = rows * k * k / ranks;
    // The host holds the vectors v_i both ways, the rows as CSR, and their panels.
    return {40 * rows * k + 9 * rows * host_threads() + 24 * entries, 12 * entries + 40 * rows,
            8 * rows};
  }
  if (problem.name == Name::is) {
    const double keys = static_cast<double>(problem.is().keys()) / ranks;
    const auto range = static_cast<double>(problem.is().range());
    // A rank may receive one bucket more than its share, and the fullest has under 1% of the keys.
    const double received = keys + 0.01 * keys * ranks;
    const double counting =
        gpu_in_use() ? 2.1 * received : std::min(8 * range, 2e7) * host_threads();
    const double exchanging = ranks > 1 ? 4.2 * keys + 4 * received : 0;
    return {0, 4 * (range + keys + received) + counting + exchanging, 4 * (keys + received)};
  }
  const FlowGraph graph(problem);
  const FlowSchedule schedule(graph, world.rank(), world.size());
  const double array = 8 * static_cast<double>(graph.longest());
  return {0, array * (schedule.slots + 1.1), array * schedule.most_messages()};
}

std::unique_ptr<Workload> make_workload(const Problem& problem, const Machine& machine) {
  if (problem.name == Name::is) return std::make_unique<IntegerSort>(problem, machine);
  if (problem.name == Name::dt) return std::make_unique<DataTraffic>(problem, machine);
  const CgMatrix matrix(problem);
  const std::vector<Index> cuts = matrix.cuts(machine.world.size());
  const int rank = machine.world.rank();
  return std::make_unique<Cg>(
      problem, machine, cuts,
      std::make_unique<PanelMatrix>(machine.place, matrix.rows(cuts[rank], cuts[rank + 1]),
                                    PanelMatrix::best_shape(machine.place)));
}

}  // namespace recko::nas
