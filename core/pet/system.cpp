#include "core/pet/system.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/parallel/partition.hpp"

namespace recko::pet {
namespace {

/// Calls visit(element, frame, bin) for the lanes of a row in the first `passes` passes, where
/// element = pass * lanes + lane. Lanes with no bin of their own are left out, and those beyond
/// the last frame repeat it.
template <class Visit>
void for_each_lane(const Plan& plan, int passes, Index row, const Visit& visit) {
  const auto bins = plan.orbits().of(row);
  const int mirrors = plan.orbits().size();
  for (Index slot = 0; slot < Index{passes} * plan.space().frames(); ++slot) {
    for (int m = 0; m < mirrors; ++m) {
      if (bins[m] >= 0) visit(slot * mirrors + m, std::min(slot, plan.frames() - 1), bins[m]);
    }
  }
}

}  // namespace

System::System(const Communicator& world, const Projection& projection, const Measurement& data,
               const Plan& plan, const Placement& placement, std::span<const double> weights,
               PhaseTimes& times, const LayoutMaker& make)
    : plan_(plan) {
  const Region region("pet::system::build");
  Stopwatch watch;
  std::vector<double> fractions;
  for (const Placement::Part& part : placement.parts) {
    parts_.emplace_back().layout = make(part.kind, plan.shape(), part.place);
    fractions.push_back(part.fraction);
  }
  std::vector<double> total(plan.sensitivity_sets() * plan.space().size());
  {
    Assembler assembler(projection.matrix, plan.space(), plan.shape().coding,
                        coded_bytes(plan.shape().coding, plan.rates()), plan.sensitivity_sets(),
                        [&](Index row, std::span<double> factors) {
                          std::ranges::fill(factors, 0);
                          for_each_lane(plan, plan.sensitivity_sets(), row,
                                        [&](Index element, Index frame, Index bin) {
                                          factors[element] = data.factor(frame, bin);
                                        });
                        });
    times[Phase::build] += watch.lap();
    for (int subset = 0; subset < plan.shape().subsets; ++subset) {
      const RowList& list = plan.rows(subset);
      const auto ranks = partition(list.costs, weights);
      const Index first = ranks[world.rank()];
      const auto cuts = partition(
          std::span(list.costs).subspan(first, ranks[world.rank() + 1] - first), fractions);
      for (std::size_t i = 0; i < parts_.size(); ++i) {
        assembler.stream(list, first + cuts[i], first + cuts[i + 1], subset, *parts_[i].layout,
                         times);
      }
      watch.lap();
      std::vector<double> sums = assembler.take_sums();
      world.sum(sums);
      std::vector<float> gained(sums.size());
      for (std::size_t i = 0; i < sums.size(); ++i) {
        total[i] += sums[i];
        gained[i] = static_cast<float>(back_gain * sums[i]);
      }
      subset_sensitivities_.emplace_back(memory_of(place()), "pet::system::sensitivity", gained);
      times[Phase::sensitivity] += watch.lap();
    }
    entries_held_ = assembler.entries_kept();
  }
  keep_sensitivity(total, std::max<Index>(1, data.multiplicative.frames));
  times[Phase::sensitivity] += watch.lap();
  for (Part& part : parts_) part.layout->finish(times);
  watch.lap();
  for (Part& part : parts_) load_bins(data, part);
  add_up_totals(world, data, projection.matrix.rows());
  times[Phase::copy] += watch.lap();
}

void System::keep_sensitivity(const std::vector<double>& folded, Index frames) {
  const ColumnSpace& space = plan_.space();
  const std::vector<float> rounded(folded.begin(), folded.end());
  sensitivity_.resize(frames * space.columns());
  for (Index frame = 0; frame < frames; ++frame) {
    space.unfold_sum(
        std::span(rounded).subspan(frame / space.frames() * space.size(), space.size()),
        static_cast<int>(frame % space.frames()),
        std::span(sensitivity_).subspan(frame * space.columns(), space.columns()));
  }
  if (std::ranges::max(sensitivity_) == 0) {
    fail(Status::data,
         "no row of the matrix sees any voxel, so there is nothing to reconstruct; check the "
         "image's "
         "place and size, and the multiplicative factors");
  }
}

void System::load_bins(const Measurement& data, Part& part) {
  const Index lanes = plan_.space().lanes();
  part.first_bin = {0};
  for (int subset = 0; subset < plan_.shape().subsets; ++subset) {
    part.first_bin.push_back(part.first_bin.back() + std::ssize(part.layout->rows(subset)) * lanes);
  }
  const Index length = part.first_bin.back() = round_up(part.first_bin.back(), 8);
  std::vector<float> counts(plan_.passes() * length);
  std::vector<float> additive(counts.size());
  std::vector<double> factors(counts.size());
  for (int subset = 0; subset < plan_.shape().subsets; ++subset) {
    const auto& rows = part.layout->rows(subset);
    for_each_range("pet::system::load_bins", std::ssize(rows), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        for_each_lane(
            plan_, plan_.passes(), rows[i].id, [&](Index element, Index frame, Index bin) {
              const Index at =
                  element / lanes * length + part.first_bin[subset] + i * lanes + element % lanes;
              factors[at] = data.factor(frame, bin) * rows[i].scale;
              if (factors[at] == 0) return;
              counts[at] = data.counts.at(frame, bin, 0);
              additive[at] = data.background(frame, bin);
            });
      }
    });
  }
  const Memory memory = memory_of(part.layout->place());
  part.counts = {memory, "pet::system::counts", counts};
  part.additive = {memory, "pet::system::additive", additive};
  part.factors = {memory, "pet::system::factors", factors};
  part.log_terms = {memory, "pet::system::log_terms", std::ssize(counts)};
  part.log_terms.zero();
}

void System::add_up_totals(const Communicator& world, const Measurement& data, Index rows) {
  std::vector<float> held(rows);
  for (const Part& part : parts_) {
    for (int subset = 0; subset < plan_.shape().subsets; ++subset) {
      for (const HeldRow& row : part.layout->rows(subset)) {
        for_each_lane(plan_, 1, row.id, [&](Index, Index, Index bin) { held[bin] = 1; });
      }
    }
  }
  world.sum(held);
  // The likelihood is the sum of counts * log(mean) - mean. Where the image does not enter the mean
  // of a bin with counts, the first term is fixed.
  totals_.resize(plan_.frames());
  for_each_range("pet::system::totals", plan_.frames(), [&](Index begin, Index end) {
    for (Index frame = begin; frame < end; ++frame) {
      Totals sums;
      for (Index row = 0; row < rows; ++row) {
        const double counts = data.counts.at(frame, row, 0);
        const double background = data.background(frame, row);
        sums.counts += counts;
        sums.fixed_likelihood -= background;
        if (counts == 0 || (held[row] > 0 && data.factor(frame, row) > 0)) continue;
        if (background > 0) sums.fixed_likelihood += counts * std::log(background);
        if (background == 0) sums.unexplained_counts += counts;
      }
      totals_[frame] = sums;
    }
  });
}

std::span<const float> System::subset_sensitivity(int pass, int subset) const {
  const Index size = plan_.space().size();
  return subset_sensitivities_[subset].span().subspan(pass % plan_.sensitivity_sets() * size, size);
}

std::span<const float> System::sensitivity(Index frame) const {
  const Index size = plan_.space().columns();
  return std::span(sensitivity_).subspan(frame % sensitivity_frames() * size, size);
}

PoissonRule System::Part::rule(int lanes, int pass, int subset) const {
  const Index at = pass * first_bin.back() + first_bin[subset];
  return {layout->place(),
          lanes,
          {counts.data() + at, additive.data() + at, factors.data() + at, log_terms.data() + at}};
}

std::span<const double> System::Part::terms(int pass) const {
  return log_terms.span().subspan(pass * first_bin.back(), first_bin.back());
}

}  // namespace recko::pet
