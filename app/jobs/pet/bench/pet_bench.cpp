#include "app/jobs/pet/bench/pet_bench.hpp"

#include <fmt/format.h>

#include "app/jobs/pet/bench/madpet_scan.hpp"
#include "app/jobs/pet/bench/synthetic.hpp"
#include "app/jobs/pet/bench/trial.hpp"
#include "core/base/format.hpp"
#include "core/device/random.hpp"
#include "core/sparse/layouts/fused_layout.hpp"
#include "core/sparse/layouts/plain_layout.hpp"

namespace recko::bench {
namespace {

using pet::Measurement;
using pet::Projection;
using pet::SystemOptions;

struct Peer {
  const char* name;
  CsrLibrary library;
  bool stored_transpose;
};

/// The first is the one to beat.
std::vector<Peer> peers() {
  std::vector<Peer> list{{"kokkos-kernels-stored-transpose", kokkos_kernels_product, true},
                         {"kokkos-kernels", kokkos_kernels_product, false},
                         {"atomic", atomic_product, false}};
#if defined(RECKO_CUSPARSE)
  if (gpu_in_use()) {
    list.insert(list.begin(), {{"cusparse-stored-transpose", cusparse_product, true},
                               {"cusparse", cusparse_product, false}});
  }
#endif
  return list;
}

SystemOptions plain(int subsets = 1) { return {.layout = LayoutKind::plain, .subsets = subsets}; }

/// Runs the cases of one matrix.
class Suite {
 public:
  Suite(Table& table, const Projection& projection, Measurement data, std::string prefix)
      : table_(table),
        projection_(projection),
        data_(std::move(data)),
        prefix_(std::move(prefix)) {}

  /// Times the libraries, and takes the reference image from the plain path.
  void run_peers(const std::string& title, const std::vector<Peer>& list) {
    bool any = false;
    for (const Peer& peer : list) any = table_.wants(prefix_ + peer.name) || any;
    Trial trial(projection_, data_, plain(), any);
    auto& layout = dynamic_cast<PlainLayout&>(trial.layout());
    table_.print_heading(
        fmt::format("{}: {} x {}, {} entries", title, format_count(projection_.matrix.rows()),
                    format_count(projection_.matrix.columns()), format_count(trial.entries())));
    reference_ = trial.images();
    if (prefix_.empty()) add_read("read", "", 8 * trial.entries(), [&] { layout.read_once(); });
    for (const Peer& peer : list) {
      if (!table_.wants(prefix_ + peer.name)) continue;
      layout.use(peer.library, peer.stored_transpose);
      table_.add(trial.run(prefix_ + peer.name, to_beat(), reference_));
    }
  }

  void run_general() {
    const bool with_read = prefix_.empty() && !gpu_in_use() && table_.wants("recko-read");
    if (!table_.wants(prefix_ + "recko") && !with_read) return;
    Trial trial(projection_, data_, {});
    table_.add(trial.run(prefix_ + "recko", to_beat(), reference_));
    if (!with_read) return;
    const auto& layout = dynamic_cast<const FusedLayout&>(trial.layout());
    add_read("recko-read", "recko", layout.bytes_held(), [&] { layout.read_once(); });
  }

  void run_variant(const std::string& name, const SystemOptions& options, bool mirrors) {
    if (table_.wants(name))
      table_.add(Trial(with(mirrors), data_, options).run(name, to_beat(), reference_));
  }

  /// EM is linear in the scale of the counts, which gives each frame a reference of its own.
  void run_frames() {
    if (!table_.wants("recko-8-frames")) return;
    Measurement frames{{{}, 8}, {}, {}};
    std::vector<float> reference;
    for (int frame = 1; frame <= 8; ++frame) {
      for (const float counts : data_.counts.values)
        frames.counts.values.push_back(static_cast<float>(frame) * counts);
      for (const float value : reference_) reference.push_back(static_cast<float>(frame) * value);
    }
    table_.add(Trial(projection_, frames, {}).run("recko-8-frames", to_beat(), reference));
  }

  void run_few_counts() {
    if (!table_.wants("recko-few-counts")) return;
    Measurement few = data_;
    Random random(2, 0);
    for (float& counts : few.counts.values) counts = random.below(10) == 0 ? counts : 0;
    const auto reference = Trial(projection_, few, plain()).images();
    table_.add(Trial(projection_, few, {}).run("recko-few-counts", "recko", reference));
  }

  void run_subsets() {
    std::vector<float> reference;
    for (const bool mirrors : {false, true}) {
      const std::string mlem = mirrors ? "recko-symmetric" : "recko";
      if (!table_.wants(mlem + "-osem16")) continue;
      if (reference.empty()) reference = Trial(projection_, data_, plain(16)).images();
      table_.add(Trial(with(mirrors), data_, {.layout = {}, .subsets = 16})
                     .run(mlem + "-osem16", mlem, reference));
    }
  }

 private:
  std::string to_beat() const { return prefix_ + peers().front().name; }
  Projection with(bool mirrors) const {
    return {projection_.matrix, projection_.lines, projection_.grid, mirrors};
  }

  void add_read(const std::string& name, const std::string& versus, Index bytes,
                const std::function<void()>& read) {
    const auto size = static_cast<double>(bytes);
    if (table_.wants(name)) table_.add({name, median_ms(read), size, size, {}, 0, versus});
  }

  Table& table_;
  const Projection& projection_;
  Measurement data_;
  std::string prefix_;
  std::vector<float> reference_;
};

void run_madpet(bool full_size, Table& table) {
  const MadpetScan scan(full_size);
  const Projection projection = scan.projection(false);
  Suite suite(table, projection, scan.data, "");
  suite.run_peers(scan.name, peers());
  suite.run_general();
  if (gpu_in_use())
    suite.run_variant("recko-no-transpose", {.layout = LayoutKind::sliced_without_transpose},
                      false);
  suite.run_variant("recko-16bit", {.layout = {}, .values = ValueWidth::short16}, false);
  suite.run_variant("recko-symmetric", {}, true);
  suite.run_frames();
  suite.run_few_counts();
  suite.run_subsets();
}

void run_synthetic(const std::string& name, const RowSource& matrix, Table& table) {
  const bool peer = table.wants(name + "-" + peers().front().name);
  if (!table.wants(name + "-recko") && !peer) return;
  Measurement data{{std::vector<float>(matrix.rows()), 1}, {}, {}};
  Random random(3, 0);
  for (float& counts : data.counts.values) counts = static_cast<float>(1 + random.below(100));
  const Projection projection{matrix, nullptr, Grid{{matrix.columns(), 1, 1}}, false};
  Suite suite(table, projection, data, name + "-");
  suite.run_peers("A " + name + " matrix", {peers().front()});
  suite.run_general();
}

}  // namespace

void run_pet_bench(const Setting& setting, Table& table) {
  const bool full_size = setting.full;
  run_madpet(full_size, table);
  constexpr Index columns = 1000000;
  const Index rows = full_size ? 2000000 : 300000;
  run_synthetic("skewed", *skewed_matrix(rows, columns, full_size ? 50 : 8), table);
  run_synthetic("scattered", *scattered_matrix(rows, columns), table);
}

}  // namespace recko::bench
