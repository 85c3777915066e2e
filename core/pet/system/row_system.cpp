#include "core/pet/system/row_system.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/progress.hpp"
#include "core/parallel/partition.hpp"
#include "core/pet/image/image_kernels.hpp"
#include "core/pet/system/row_loader.hpp"

namespace recko::pet {
namespace {

/// The frame in a lane. Lanes beyond the last frame repeat it.
Index frame_in(const Plan& plan, int stack, int lane) {
  return std::min(Index{stack} * plan.space().frames() + lane / plan.orbits().size(),
                  plan.frames() - 1);
}

/// Calls visit(lane, frame, bin) for the lanes of a row that have a bin of their own.
template <class Visit>
void for_each_lane(const Plan& plan, int stack, const std::array<Index, 8>& bins,
                   const Visit& visit) {
  const int mirrors = plan.orbits().size();
  for (int first = 0; first < plan.space().lanes(); first += mirrors) {
    const Index frame = frame_in(plan, stack, first);
    for (int m = 0; m < mirrors; ++m) {
      if (bins[m] >= 0) visit(first + m, frame, bins[m]);
    }
  }
}

}  // namespace

RowSystem::RowSystem(const Communicator& world, const Projection& projection,
                     const Measurement& data, const Plan& plan, const Placement& placement,
                     std::span<const double> weights, PhaseTimes& times, const LayoutMaker& make)
    : System(projection.grid, plan.frames(), plan.subsets()),
      plan_(plan),
      rows_(projection.matrix.rows()) {
  const Profiled region("pet::system::build");
  Stopwatch watch;
  const auto factors_of = [&](Index row, std::span<double> factors) {
    std::ranges::fill(factors, 0);
    const auto bins = plan.orbits().of(row);
    for (int set = 0; set < plan.sensitivity_sets(); ++set) {
      for_each_lane(plan, set, bins, [&](int lane, Index frame, Index bin) {
        factors[set * plan.space().lanes() + lane] = data.factor(frame, bin);
      });
    }
  };
  auto loader = make_row_loader(projection, plan, plan.sensitivity_sets(), factors_of, make);
  std::vector<double> fractions;
  for (const Placement::Part& part : placement.parts) {
    parts_.emplace_back().projector = loader->make(part, plan.groups());
    fractions.push_back(part.fraction);
  }
  space_ = &plan.space();
  place_ = parts_.front().projector->place();
  if (parts_.size() > 1) {
    host_image_ = {Memory::pinned, "pet::system::host_image", space_->size()};
    host_back_ = {Memory::pinned, "pet::system::host_back", space_->size()};
    other_back_ = {memory_of(place_), "pet::system::other_back", space_->size()};
  }
  times[Phase::build] += watch.lap();
  for (int group = 0; group < plan.groups(); ++group) {
    const Progress share(group, plan.groups());
    const RowList& list = plan.rows(group);
    const auto ranks = partition(list.costs, weights);
    const Index first = ranks[world.rank()];
    const auto cuts =
        partition(std::span(list.costs).subspan(first, ranks[world.rank() + 1] - first), fractions);
    for (std::size_t i = 0; i < parts_.size(); ++i)
      loader->load(list, first + cuts[i], first + cuts[i + 1], group, *parts_[i].projector, times);
    if (plan.sensitivity_sets() == 0) continue;
    watch.lap();
    std::vector<double> sums = loader->take_sums();
    world.sum(sums);
    keep_sensitivity(group, sums, data);
    times[Phase::sensitivity] += watch.lap();
  }
  entries_held_ = loader->entries_kept();
  loader.reset();
  watch.lap();
  share_out_sensitivity(data);
  times[Phase::sensitivity] += watch.lap();
  for (Part& part : parts_) {
    if (auto* layout = dynamic_cast<Layout*>(part.projector.get())) layout->finish(times);
  }
  watch.lap();
  set_additive(world, data);
  times[Phase::copy] += watch.lap();
}

void RowSystem::set_additive(const Communicator& world, const Measurement& data) {
  for (Part& part : parts_) load_bins(data, part);
  add_up_totals(world, data);
}

void RowSystem::keep_sensitivity(int group, const std::vector<double>& sums,
                                 const Measurement& data) {
  const ColumnSpace& space = plan_.space();
  running_total_.resize(sums.size());
  std::vector<float> rounded(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    running_total_[i] += sums[i];
    rounded[i] = static_cast<float>(back_gain * sums[i]);
  }
  const auto set = [&](Index i) {
    return std::span<const float>(rounded).subspan(i * space.size(), space.size());
  };
  for (Index i = 0; i < plan_.sensitivity_sets(); ++i)
    folded_.emplace_back(memory_of(place()), "pet::system::sensitivity", set(i));
  if ((group + 1) % plan_.subsets() != 0) return;
  std::ranges::copy(std::exchange(running_total_, {}), rounded.begin());
  for (Index frame = 0; frame < std::max<Index>(1, data.multiplicative.frames); ++frame) {
    sensitivity_.resize(sensitivity_.size() + space.columns());
    space.unfold(FoldKind::sum, set(frame / space.frames()),
                 static_cast<int>(frame % space.frames()),
                 std::span(sensitivity_).last(space.columns()));
  }
}

void RowSystem::share_out_sensitivity(const Measurement& data) {
  const ColumnSpace& space = plan_.space();
  const int sets = plan_.sensitivity_sets();
  if (sets == 0) take_sensitivity(data.sensitivity);
  require_sensitivity();
  for (int stack = 0; stack < plan_.stacks(); ++stack) {
    // A subset of events has the share of the sensitivity that it has of the counts.
    std::vector<double> parts(plan_.subsets(), 1);
    for (int subset = 0; subset < plan_.subsets() && sets == 0 && data.groups; ++subset) {
      const auto [begin, end] = data.groups->rows_of(stack, subset, 1);
      parts[subset] = std::accumulate(data.counts.values.begin() + begin,
                                      data.counts.values.begin() + end, 0.0);
    }
    if (std::ranges::max(parts) == 0) parts[0] = 1;
    const double whole = sets == 0 ? std::accumulate(parts.begin(), parts.end(), 0.0) : 1;
    for (int subset = 0; subset < plan_.subsets(); ++subset) {
      SensitivityShare& share = shares_.emplace_back();
      share.image = sets > 0 ? Index{plan_.group(stack, subset)} * sets + stack % sets
                             : stack % sensitivity_frames();
      for (int i = 0; i < 8; ++i)
        share.shares[i] =
            parts[subset] / whole * data.scale(frame_in(plan_, stack, i % space.lanes()));
    }
  }
}

void RowSystem::load_bins(const Measurement& data, Part& part) {
  const Index lanes = plan_.space().lanes();
  const int subsets = plan_.subsets();
  const auto rows_of = [&](int i) -> const auto& {
    return part.projector->rows(plan_.group(i / subsets, i % subsets));
  };
  part.first_bin = {0};
  for (int i = 0; i < plan_.stacks() * subsets; ++i) {
    part.first_bin.push_back(round_up(part.first_bin.back() + std::ssize(rows_of(i)) * lanes,
                                      (i + 1) % subsets == 0 ? 8 : 1));
  }
  std::vector<float> counts(part.first_bin.back());
  std::vector<float> additive(counts.size());
  std::vector<double> factors(counts.size());
  for (int i = 0; i < plan_.stacks() * subsets; ++i) {
    const auto& rows = rows_of(i);
    for_each_range("pet::system::load_bins", std::ssize(rows), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        for_each_lane(plan_, i / subsets, plan_.orbits().of(rows[row].id),
                      [&](int lane, Index frame, Index bin) {
                        const Index at = part.first_bin[i] + row * lanes + lane;
                        factors[at] = data.scale(frame) * data.factor(frame, bin) * rows[row].scale;
                        if (factors[at] == 0) return;
                        counts[at] = data.counts.at(frame, bin, 0);
                        additive[at] = data.background(frame, bin);
                      });
      }
    });
  }
  const Memory memory = memory_of(part.projector->place());
  part.counts = {memory, "pet::system::counts", counts};
  part.additive = {memory, "pet::system::additive", additive};
  part.factors = {memory, "pet::system::factors", factors};
  part.log_terms = {memory, "pet::system::log_terms", std::ssize(counts)};
  part.log_terms.zero();
}

void RowSystem::add_up_totals(const Communicator& world, const Measurement& data) {
  std::vector<float> held(rows_);
  for (const Part& part : parts_) {
    for (int group = 0; group < plan_.groups(); ++group) {
      for (const HeldRow& row : part.projector->rows(group)) {
        for_each_lane(plan_, 0, plan_.orbits().of(row.id),
                      [&](int, Index, Index bin) { held[bin] = 1; });
      }
    }
  }
  world.sum(held);
  // The likelihood is the sum of counts * log(mean) - mean. Where the image does not enter the mean
  // of a bin with counts, the first term is fixed.
  const bool all_listed = !data.groups || data.groups->backgrounds.empty();
  for_each_range("pet::system::totals", plan_.frames(), [&](Index begin, Index end) {
    for (Index frame = begin; frame < end; ++frame) {
      Totals sums{0, 0, all_listed ? 0 : -data.groups->backgrounds[frame], data.scale(frame)};
      const auto [first, last] = data.rows_of(frame, rows_);
      for (Index row = first; row < last; ++row) {
        const double counts = data.counts.at(frame, row, 0);
        const double background = data.background(frame, row);
        sums.counts += counts;
        if (all_listed) sums.fixed_likelihood -= background;
        if (counts == 0 || (held[row] > 0 && data.factor(frame, row) > 0)) continue;
        if (background > 0) sums.fixed_likelihood += counts * std::log(background);
        if (background == 0) sums.unexplained_counts += counts;
      }
      totals_[frame] = sums;
    }
  });
}

PoissonRule RowSystem::rule(const Part& part, int stack, int subset) const {
  const Index at = part.first_bin[stack * plan_.subsets() + subset];
  return {part.projector->place(),
          plan_.space().lanes(),
          {part.counts.data() + at, part.additive.data() + at, part.factors.data() + at,
           part.log_terms.data() + at, back_gain}};
}

void RowSystem::copy_to_host(std::span<const float> image) {
  if (parts_.size() == 1) return;
  copy_bytes(Memory::pinned, host_image_.data(), memory_of(place_), image.data(),
             host_image_.bytes());
  fence(Place::device);
}

void RowSystem::round_trip(int stack, int subset, std::span<const float> image,
                           std::span<float> back, Probe& probe) {
  copy_to_host(image);
  if (parts_.size() > 1) probe.on_ready = nullptr;
  // The GPU's kernels are only queued, so it works while the host's threads do.
  for (const Part& part : parts_) {
    const bool is_first = &part == parts_.data();
    Probe idle;
    part.projector->round_trip(plan_.group(stack, subset), is_first ? image : host_image_.span(),
                               rule(part, stack, subset), is_first ? back : host_back_.span(),
                               &part == &parts_.back() ? probe : idle);
  }
  if (parts_.size() == 1) return;
  other_back_.assign(host_back_);
  combine_images(place_, 1, 1, other_back_.span(), back);
}

void RowSystem::forward(int stack, int subset, std::span<const float> image) {
  copy_to_host(image);
  const int group = plan_.group(stack, subset);
  for (const Part& part : parts_) {
    Projector& projector = *part.projector;
    const Array<float> sums(memory_of(projector.place()), "pet::system::sums",
                            std::ssize(projector.rows(group)) * space_->lanes());
    projector.forward(group, &part == parts_.data() ? image : host_image_.span(), sums.span());
    rule(part, stack, subset).apply_to_all(sums.span());
    fence(projector.place());
  }
}

OctetSums RowSystem::log_terms(int stack) const {
  OctetSums sums{};
  for (const Part& part : parts_) {
    const Index first = part.first_bin[Index{stack} * subsets_];
    const Index end = part.first_bin[Index{stack + 1} * subsets_];
    std::ranges::transform(
        sums,
        sum_octets(part.projector->place(), part.log_terms.span().subspan(first, end - first)),
        sums.begin(), std::plus());
  }
  return sums;
}

bool RowSystem::repeats_its_bits() const {
  return std::ranges::all_of(parts_,
                             [](const Part& part) { return part.projector->repeats_its_bits(); });
}

Index RowSystem::bytes_held() const {
  Index bytes = 0;
  for (const Part& part : parts_) bytes += part.projector->bytes_held();
  return bytes;
}

}  // namespace recko::pet
