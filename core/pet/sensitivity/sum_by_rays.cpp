#include "core/pet/sensitivity/pair_sensitivity.hpp"

namespace recko::pet {
namespace {

/// Lists one pair of each set of mirror images, in bundles of lines that run close together.
class Bundles {
 public:
  Bundles(const PairLines& lines, const Orbits& orbits) : lines_(lines), orbits_(orbits) {
    for (Index crystal = 0; crystal < lines.crystals() - lines.table().clusters; ++crystal) {
      Index lowest = crystal;
      for (const unsigned axes : orbits.mirrors())
        lowest = std::min(lowest, lines.mirror_crystal(crystal, axes));
      lowest_.push_back(lowest);
      all_.push_back(crystal);
    }
    std::ranges::sort(all_, {}, [&](Index crystal) {
      return std::pair(lines.nearness(crystal, crystal), crystal);
    });
    std::ranges::copy_if(all_, std::back_inserter(firsts_),
                         [&](Index crystal) { return lowest_[crystal] == crystal; });
  }

  Index count() const { return divide_up(std::ssize(firsts_), width); }

  void append(Index bundle, std::vector<Index>& rows) const {
    const auto firsts = std::span(firsts_).subspan(
        bundle * width, std::min(width, std::ssize(firsts_) - bundle * width));
    std::vector<std::vector<Index>> pieces(host_threads());
    for_each_thread("pet::sensitivity::pairs", [&](int thread) {
      std::vector<Index> own;
      for (auto [i, end] = share_of(thread, std::ssize(all_)); i < end; ++i) {
        const Index second = all_[i];
        for (const Index first : firsts) {
          if (first >= second || lowest_[second] < first || !lines_.in_coincidence(first, second))
            continue;
          const Index row = lines_.row(first, second);
          const auto is_lower = [&](unsigned axes) {
            return lines_.row(lines_.mirror_crystal(first, axes),
                              lines_.mirror_crystal(second, axes)) < row;
          };
          if (std::ranges::none_of(orbits_.mirrors(), is_lower)) own.push_back(row);
        }
      }
      pieces[thread] = std::move(own);
    });
    for (const auto& piece : pieces) rows.insert(rows.end(), piece.begin(), piece.end());
  }

 private:
  static constexpr Index width = 16;

  const PairLines& lines_;
  const Orbits& orbits_;
  std::vector<Index> lowest_;  // [crystal]: of its images.
  std::vector<Index> all_;
  std::vector<Index> firsts_;
};

class RaySum final : public PairSum {
 public:
  explicit RaySum(const PairModel& model)
      : model_(model),
        lines_(model.lines),
        orbits_(&lines_, model.projection.use_mirrors
                             ? matrix_free_mirrors(shared_mirrors(lines_, model.projection.grid))
                             : Mirrors{0}),
        space_(matrix_free_space(model.projection.grid.shape, orbits_.mirrors(), 1)),
        projector_(make_matrix_free(model.projection, space_, orbits_.mirrors(), 1,
                                    matrix_free_place(model.projection.matrix, gpu_in_use()))),
        bundles_(lines_, orbits_),
        image_(space_.columns()) {
    if (model.map != nullptr) attenuation_.emplace(lines_, *model.map, orbits_.mirrors());
  }

  void add(Index piece, Index pieces) override {
    std::vector<double> sums(space_.size());
    std::vector<Index> rows;
    for (Index bundle = piece; bundle < bundles_.count(); bundle += pieces) {
      bundles_.append(bundle, rows);
      const Index batch = matrix_free_batch(space_);
      const Index ready =
          bundle + pieces < bundles_.count() ? std::ssize(rows) / batch * batch : std::ssize(rows);
      add_back_projection(
          *projector_, space_, std::span(rows).first(ready),
          [&](auto some, auto weights) { weigh(some, weights); }, sums);
      rows.erase(rows.begin(), rows.begin() + ready);
    }
    std::vector<float> more(image_.size());
    space_.unfold(FoldKind::sum, std::vector<float>(sums.begin(), sums.end()), 0, more);
    std::ranges::transform(image_, more, image_.begin(), std::plus());
  }

  std::vector<float> image() const override { return image_; }
  void set_image(std::span<const float> image) override {
    std::ranges::copy(image, image_.begin());
  }

 private:
  void weigh(std::span<const Index> rows, std::span<float> weights) {
    for_each_range("pet::sensitivity::weigh", std::ssize(rows), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto [first, second] = lines_.pair(rows[i]);
        std::array<Index, 8> images{};
        for (int m = 0; m < orbits_.size(); ++m) {
          const Index a = lines_.mirror_crystal(first, orbits_.mirrors()[m]);
          const Index b = lines_.mirror_crystal(second, orbits_.mirrors()[m]);
          images[m] = lines_.row(a, b);
          if (std::count(images.begin(), images.begin() + m, images[m]) == 0)
            weights[i * orbits_.size() + m] = model_.factor(a, b);
        }
      }
    });
    if (attenuation_) attenuation_->apply(rows, weights);
  }

  PairModel model_;
  const PairLines& lines_;
  Orbits orbits_;
  ColumnSpace space_;
  std::unique_ptr<MatrixFree> projector_;
  Bundles bundles_;
  std::optional<Attenuation> attenuation_;
  std::vector<float> image_;
};

}  // namespace

std::unique_ptr<PairSum> sum_by_rays(const PairModel& model) {
  return std::make_unique<RaySum>(model);
}

}  // namespace recko::pet
