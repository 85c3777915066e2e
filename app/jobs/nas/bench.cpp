#include <fmt/format.h>

#include <cmath>

#include "app/jobs/nas/jobs.hpp"
#include "core/base/format.hpp"
#include "core/nas/cg.hpp"
#include "core/nas/cub_sort.hpp"
#include "core/nas/dt.hpp"
#include "core/nas/is.hpp"
#include "core/sparse/csr/panel_matrix.hpp"

namespace recko::nas {
namespace {

using bench::median_ms;
using bench::Result;
using bench::Table;

void add_with_rate(const Problem& problem, Result result, Table& table) {
  result.figures = {
      {"mops", 1e3 * describe(problem).mega_operations / problem.iterations() / result.ms}};
  table.add(result);
}

/// The cases differ only in the product. The error is that of zeta after two iterations, against
/// Kokkos Kernels'.
void compare_cg(const Problem& problem, const Machine& machine, Table& table) {
  std::vector<std::string> names{"cg-kokkos-kernels", "cg-recko"};
  if (gpu_in_use()) names.insert(names.begin() + 1, "cg-cusparse");
  if (!table.wants_any(names)) return;
  const Index rows = problem.cg().rows;
  CsrOf<double> matrix = CgMatrix(problem).rows(0, rows);
  table.print_heading(fmt::format("{}: {} rows, {} entries", problem.title(), format_count(rows),
                                  format_count(matrix.entries())));
  auto panels =
      std::make_unique<PanelMatrix>(machine.place, matrix, PanelMatrix::best_shape(machine.place));
  const Index panel_bytes = panels->bytes_held();
  matrix = moved_to(machine.place, std::move(matrix));

  std::optional<double> plain;
  const auto run = [&](const std::string& name, std::unique_ptr<ProductOf<double>> product,
                       Index bytes, const std::string& versus) {
    if (plain && !table.wants(name)) return;
    Cg cg(problem, machine, {0, rows}, std::move(product));
    cg.iterate(1);
    const double zeta = cg.iterate(2);
    const auto error = plain ? std::optional(std::abs(zeta / *plain - 1)) : std::nullopt;
    plain = plain.value_or(zeta);
    if (!table.wants(name)) return;
    const auto held = static_cast<double>(bytes);
    add_with_rate(problem,
                  {name, median_ms([&] { cg.iterate(3); }), (Cg::steps + 1) * held, held, error,
                   problem.tolerance(), versus},
                  table);
  };
  run(names.front(), kokkos_kernels_product(machine.place, matrix, false), matrix.bytes(), "");
#if defined(RECKO_CUSPARSE)
  if (gpu_in_use())
    run("cg-cusparse", cusparse_product(machine.place, matrix, false), matrix.bytes(),
        names.front());
#endif
  run("cg-recko", std::move(panels), panel_bytes, names[names.size() - 2]);
}

#if defined(RECKO_CUSPARSE)
void time_cub(const Problem& problem, Table& table) {
  const IsSize size = problem.is();
  const Array<std::uint32_t> keys(Memory::device, "nas::bench::keys", size.keys());
  const Array<std::uint32_t> sorted(Memory::device, "nas::bench::sorted", size.keys());
  Array<std::byte> work;
  make_keys(Place::device, problem.seed, 0, size.key_bits, keys.span());
  const double ms = median_ms([&] {
    cub_sort(keys.span(), size.key_bits, sorted.span(), work);
    fence(Place::device);
  });
  const bool right = count_descents(Place::device, sorted.span()) == 0 &&
                     sum_keys(Place::device, sorted.span()) == sum_keys(Place::device, keys.span());
  add_with_rate(problem,
                {"is-cub-sort", ms, static_cast<double>(keys.bytes()),
                 static_cast<double>(2 * keys.bytes() + work.bytes()), right ? 0 : 1},
                table);
}
#endif

/// The error is the number of failed checks. Only the keys count as moved.
void compare_is(const Problem& problem, const Machine& machine, Table& table) {
  std::vector<std::string> names{"is-atomic", "is-recko"};
  if (gpu_in_use()) names.insert(names.begin(), "is-cub-sort");
  if (!table.wants_any(names)) return;
  table.print_heading(
      fmt::format("{}: {} keys", problem.title(), format_count(problem.is().keys())));
#if defined(RECKO_CUSPARSE)
  if (gpu_in_use() && table.wants("is-cub-sort")) time_cub(problem, table);
#endif
  for (const auto& [name, counting] :
       {std::pair{"is-atomic", Counting::global}, {"is-recko", Counting::automatic}}) {
    if (!table.wants(name)) continue;
    IntegerSort sort(problem, machine, counting);
    double failed = IsSize::checks * IsSize::iterations;
    for (int number = 1; number < IsSize::iterations; ++number) sort.iterate(number);
    failed -= sort.iterate(IsSize::iterations);
    const double ms = median_ms([&] { sort.iterate(IsSize::iterations); });
    failed += sort.inspect().empty() ? 0 : 1;
    add_with_rate(problem,
                  {name, ms, static_cast<double>(sort.keys().size_bytes()),
                   static_cast<double>(sort.bytes_held()), failed, 0,
                   name == names.front() ? "" : names.front()},
                  table);
  }
}

/// The error is the distance from the official checksum.
void time_dt(Class size, const Machine& machine, Table& table) {
  const std::vector<std::string> names{"dt-bh", "dt-wh", "dt-sh"};
  if (!table.wants_any(names)) return;
  table.print_heading(size == Class::a ? "DT class A" : "DT class B");
  for (const Graph graph : {Graph::bh, Graph::wh, Graph::sh}) {
    const std::string& name = names[static_cast<int>(graph)];
    if (!table.wants(name)) continue;
    const Problem problem{Name::dt, size, graph};
    DataTraffic traffic(problem, machine);
    double checksum = 0;
    const double ms = median_ms([&] { checksum = traffic.iterate(1); });
    add_with_rate(problem,
                  {name, ms, 0, static_cast<double>(traffic.bytes_held()),
                   std::abs(checksum - problem.official_value().value_or(0))},
                  table);
  }
}

void run_nas_bench(const bench::Setting& setting, Table& table) {
  const Machine machine{setting.world, best_place()};
  const Class size = setting.full ? Class::c : Class::b;
  table.print_heading("Memory");
  add_ceiling(machine.place, table);
  compare_cg({Name::cg, size}, machine, table);
  compare_is({Name::is, size}, machine, table);
  time_dt(setting.full ? Class::b : Class::a, machine, table);
}

}  // namespace

bench::Benchmark benchmark() { return {"nas", "iteration", 1.2e9, 1.5e9, false, run_nas_bench}; }

}  // namespace recko::nas
