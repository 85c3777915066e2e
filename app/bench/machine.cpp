// `recko bench machine`. A case's error is the number of wrong results on all ranks.

#include <fmt/format.h>

#include <numeric>

#include "app/bench/benchmark.hpp"
#include "core/device/bandwidth.hpp"
#include "core/device/histogram.hpp"
#include "core/device/probes.hpp"

namespace recko::bench {
namespace {

using Words = Array<std::uint32_t>;

// Odd steps, so that a progression's words all differ.
constexpr std::uint32_t step_a = 2654435761U;
constexpr std::uint32_t step_b = 40503;

class MachineSuite {
 public:
  MachineSuite(const Communicator& world, Place place, Table& table)
      : world_(world), place_(place), table_(table) {}

  /// In bytes. Ranks with and without a GPU take the same sizes.
  Index large(int gpu_bits, int host_bits) const {
    const bool all_on_gpus = world_.max(place_ == Place::device && gpu_in_use() ? 0 : 1) == 0;
    return Index{1} << (all_on_gpus ? gpu_bits : host_bits);
  }

  void read() {
    const Words words = progression(large(32, 30) / 4, 1, step_a);
    Index wrong = 0;
    const double ms = time([&] {
      wrong += read_in_parallel(place_, std::as_bytes(words.span())) !=
               progression_sum(1, step_a, words.size());
    });
    add_transfer("read", ms, words.bytes(), words.bytes(), wrong);
  }

  void vector_add() {
    if (!table_.wants("vector-add")) return;
    const Index size = large(30, 28) / 4;
    const Words a = progression(size, 1, step_a);
    const Words b = progression(size, 2, step_b);
    const Words c = progression(size, 0, 0);
    const double ms = time([&] { add_vectors(place_, a.span(), b.span(), c.span()); });
    add_transfer("vector-add", ms, 3 * c.bytes(), 3 * c.bytes(),
                 count_departures(place_, 3, step_a + step_b, c.span()));
  }

  void histogram(const std::string& name, Counting counting, const std::string& versus) {
    if (!table_.wants(name)) return;
    constexpr int bits = 10;
    std::vector<std::uint32_t> keys(large(28, 24) / 4);
    std::vector<std::uint32_t> expected(1 << bits, 0);
    for (Index i = 0; i < std::ssize(keys); ++i) ++expected[keys[i] = pattern_at(i, bits)];
    const Words own(memory_of(place_), "bench::machine::keys", keys);
    Words counts(memory_of(place_), "bench::machine::counts", std::ssize(expected));
    Histogram counter(place_, counts.size(), counting);
    const double ms = time([&] {
      counts.zero();
      counter.add(own.span(), counts.span());
    });
    const auto bytes = static_cast<double>(own.bytes());
    add({name,
         ms,
         bytes,
         bytes,
         differences(counts.to_vector(), expected),
         0,
         versus,
         {{"keys_per_second", 1e3 * static_cast<double>(own.size()) / ms}}});
  }

  /// The entries are small whole numbers, so every sum is exact. C x = A (B x) is the check.
  void product(const std::string& name, int n, decltype(&multiply_naively) multiply,
               const std::string& versus) {
    if (!table_.wants(name)) return;
    const Index size = Index{n} * n;
    std::vector<float> a(size), b(size);
    for (Index i = 0; i < size; ++i) {
      a[i] = static_cast<float>(pattern_at(i, 3));
      b[i] = static_cast<float>(pattern_at(size + i, 3));
    }
    const Array<float> left(memory_of(place_), "bench::machine::a", a);
    const Array<float> right(memory_of(place_), "bench::machine::b", b);
    Array<float> c(memory_of(place_), "bench::machine::c", size);
    c.zero();
    const double ms = time([&] { multiply(place_, n, left.span(), right.span(), c.span()); });
    const auto times = [n](const std::vector<float>& matrix, const std::vector<double>& x) {
      std::vector<double> y(n);
      for (Index i = 0; i < n; ++i)
        y[i] = std::inner_product(x.begin(), x.end(), matrix.begin() + i * n, 0.0);
      return y;
    };
    std::vector<double> x(n);
    std::iota(x.begin(), x.end(), 1);
    add({name,
         ms,
         0,
         3 * static_cast<double>(c.bytes()),
         differences(times(c.to_vector(), x), times(a, times(b, x))),
         0,
         versus,
         {{"gigaflops", 2e-6 * static_cast<double>(size) * n / ms}}});
  }

  void copy(const std::string& kind, Memory host_memory, bool to_device) {
    const std::string direction = to_device ? "-to-device" : "-to-host";
    const std::string name = "copy-" + kind + direction;
    if (!table_.wants(name)) return;
    const Index size = large(28, 26) / 4;
    Words device = progression(size, 0, to_device ? 0 : step_a);
    Words host(host_memory, "bench::machine::host", size);
    fill_progression(Place::host, 0, to_device ? step_a : 0, host.span());
    const double ms = time([&] { to_device ? device.assign(host) : host.assign(device); });
    add_transfer(name, ms, host.bytes(), 2 * host.bytes(),
                 to_device ? count_departures(place_, 0, step_a, device.span())
                           : count_departures(Place::host, 0, step_a, host.span()),
                 host_memory == Memory::pinned ? "copy-pageable" + direction : "");
  }

  /// Each kernel sets its own word.
  void launch(const std::string& name, bool waits) {
    if (!table_.wants(name)) return;
    const Words words = progression(200, 0, 0);
    const double ms = time([&] {
      for (std::uint32_t i = 0; i < words.size(); ++i) {
        fill_progression(place_, 1 + i, 0, words.span().subspan(i, 1));
        if (waits) fence(place_);
      }
    });
    add_latency(name, ms / static_cast<double>(words.size()), 0,
                static_cast<double>(count_departures(place_, 1, 1, words.span())));
  }

  /// On the host. Sums replace their terms, so the timed ones are of zeros, and one more is
  /// checked.
  void all_reduce(const std::string& name, Index count, int calls) {
    if (!table_.wants(name)) return;
    const auto multiples = [&](double factor) {
      std::vector<double> values(count);
      for (Index i = 0; i < count; ++i) values[i] = factor * pattern_at(i, 20);
      return values;
    };
    std::vector<double> sums = multiples(0);
    const double ms = time([&] {
      for (int call = 0; call < calls; ++call) world_.sum(sums);
    });
    sums = multiples(world_.rank() + 1);
    world_.sum(sums);
    add_latency(name, ms / calls, 8 * static_cast<double>(count),
                differences(sums, multiples(world_.size() * (world_.size() + 1.0) / 2)));
  }

 private:
  Words progression(Index size, std::uint32_t start, std::uint32_t step) const {
    Words words(memory_of(place_), "bench::machine::words", size);
    fill_progression(place_, start, step, words.span());
    return words;
  }

  double time(const std::function<void()>& call) const {
    fence(place_);
    return median_ms(world_, [&] {
      call();
      fence(place_);
    });
  }

  template <class T>
  static double differences(const std::vector<T>& a, const std::vector<T>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::not_equal_to());
  }

  void add(Result result) {
    double wrong = result.error.value_or(0);
    world_.sum(std::span(&wrong, 1));
    result.error = wrong;
    table_.add(result);
  }

  void add_transfer(const std::string& name, double ms, Index moved, Index held, Index wrong,
                    const std::string& versus = "") {
    const auto bytes = static_cast<double>(moved);
    add({name,
         ms,
         bytes,
         static_cast<double>(held),
         static_cast<double>(wrong),
         0,
         versus,
         {{"gigabytes_per_second", 1e-6 * bytes / ms}}});
  }

  void add_latency(const std::string& name, double ms, double held, double wrong) {
    add({name, ms, 0, held, wrong, 0, "", {{"microseconds", 1e3 * ms}}});
  }

  const Communicator& world_;
  Place place_;
  Table& table_;
};

void run_machine_bench(const Setting& setting, Table& table) {
  MachineSuite suite(setting.world, best_place(), table);
  const auto largest = static_cast<double>(suite.large(32, 30));
  setting.hardware.require_memory(gpu_in_use() ? 6e8 : largest, largest,
                                  "use fewer ranks on a node");
  table.print_heading("Memory");
  add_ceiling(best_place(), table, setting.world);
  suite.vector_add();

  const int n = static_cast<int>(suite.large(11, 9)) * (setting.full ? 2 : 1);
  table.print_heading(fmt::format("A product of {0} x {0} matrices, in single precision", n));
  suite.product("matrix-product-naive", n, multiply_naively, "");
  suite.product("matrix-product-tiled", n, multiply_in_tiles, "matrix-product-naive");

  table.print_heading("A histogram of 1,024 bins");
  suite.histogram("histogram-global", Counting::global, "");
  suite.histogram("histogram-private", Counting::copies, "histogram-global");

  table.print_heading(gpu_in_use() ? "Copies between the host and the GPU"
                                   : "Copies; with no GPU, all stay in the host's ordinary memory");
  for (const bool to_device : {true, false}) {
    suite.copy("pageable", Memory::host, to_device);
    suite.copy("pinned", Memory::pinned, to_device);
  }

  table.print_heading(fmt::format("Latency, and sums over {} rank{}", setting.world.size(),
                                  setting.world.size() == 1 ? ", which need no MPI" : "s"));
  suite.launch("launch", false);
  suite.launch("launch-and-wait", true);
  suite.all_reduce("all-reduce-8-bytes", 1, 200);
  suite.all_reduce("all-reduce-8-megabytes", 1000000, 1);
}

}  // namespace

void add_ceiling(Place place, Table& table, const Communicator& world) {
  table.wants("read");
  MachineSuite(world, place, table).read();
}

Benchmark machine_benchmark() {
  return {"machine", "operation", 6e8, 6e8, true, run_machine_bench};
}

}  // namespace recko::bench
