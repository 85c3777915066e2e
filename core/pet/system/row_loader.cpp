#include "core/pet/system/row_loader.hpp"

#include <utility>

#include "core/pet/tracing/matrix_free.hpp"

namespace recko::pet {
namespace {

class StoringLoader final : public RowLoader {
 public:
  StoringLoader(const Projection& projection, const Plan& plan, int sets,
                Assembler::Weights weights, RowSystem::LayoutMaker make)
      : shape_(plan.shape()),
        make_(std::move(make)),
        assembler_(projection.matrix, plan.space(), shape_.coding,
                   coded_bytes(shape_.coding, plan.rates()), sets, std::move(weights)) {}

  std::unique_ptr<Projector> make(const Placement::Part& part, int groups) override {
    shape_.subsets = groups;
    return make_(part.kind, shape_, part.place);
  }

  void load(const RowList& list, Index begin, Index end, int group, Projector& projector,
            PhaseTimes& times) override {
    assembler_.stream(list, begin, end, group, dynamic_cast<Layout&>(projector), times);
  }

  std::vector<double> take_sums() override { return assembler_.take_sums(); }
  Index entries_kept() const override { return assembler_.entries_kept(); }

 private:
  LayoutShape shape_;
  RowSystem::LayoutMaker make_;
  Assembler assembler_;
};

class MatrixFreeLoader final : public RowLoader {
 public:
  MatrixFreeLoader(const Projection& projection, const Plan& plan, int sets,
                   Assembler::Weights weights)
      : projection_(projection), plan_(plan), sets_(sets), weights_(std::move(weights)) {}

  std::unique_ptr<Projector> make(const Placement::Part& part, int groups) override {
    return tracer(part.place, groups);
  }

  void load(const RowList& list, Index begin, Index end, int group, Projector& projector,
            PhaseTimes& times) override {
    Stopwatch watch;
    std::vector<Index> kept;
    for (Index i = begin; i < end; ++i) {
      if (list.kept[i] != 0) kept.push_back(list.rows[i]);
    }
    dynamic_cast<MatrixFree&>(projector).set_rows(group, kept);
    times[Phase::build] += watch.lap();
    const Index size = plan_.space().size();
    sums_.resize(sets_ * size);
    for (Index set = 0; set < sets_; ++set) {
      if (!passing_) passing_ = tracer(projector.place(), 1);
      add_back_projection(
          *passing_, plan_.space(), std::span(list.rows).subspan(begin, end - begin),
          [&](std::span<const Index> rows, std::span<float> out) { weigh(set, rows, out); },
          std::span(sums_).subspan(set * size, size));
    }
    times[Phase::sensitivity] += watch.lap();
  }

  std::vector<double> take_sums() override { return std::exchange(sums_, {}); }
  Index entries_kept() const override { return 0; }

 private:
  std::unique_ptr<MatrixFree> tracer(Place place, int groups) const {
    return make_matrix_free(projection_, plan_.space(), plan_.orbits().mirrors(), groups, place);
  }

  void weigh(Index set, std::span<const Index> rows, std::span<float> out) const {
    const Index lanes = plan_.space().lanes();
    for_each_range("pet::matrix_free::weigh", std::ssize(rows), [&](Index begin, Index end) {
      std::vector<double> all(sets_ * lanes);
      for (Index i = begin; i < end; ++i) {
        weights_(rows[i], all);
        std::copy_n(&all[set * lanes], lanes, &out[i * lanes]);
      }
    });
  }

  Projection projection_;
  const Plan& plan_;
  int sets_;
  Assembler::Weights weights_;
  std::unique_ptr<MatrixFree> passing_;
  std::vector<double> sums_;
};

}  // namespace

std::unique_ptr<RowLoader> make_row_loader(const Projection& projection, const Plan& plan, int sets,
                                           Assembler::Weights weights,
                                           RowSystem::LayoutMaker make) {
  if (plan.matrix_free())
    return std::make_unique<MatrixFreeLoader>(projection, plan, sets, std::move(weights));
  return std::make_unique<StoringLoader>(projection, plan, sets, std::move(weights),
                                         std::move(make));
}

}  // namespace recko::pet
