#include "core/pet/normalisation/source_pairs.hpp"

#include "core/base/progress.hpp"
#include "core/device/random.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/pet/tracing/image_projector.hpp"

namespace recko::pet {
namespace {

/// Projects the source to any pairs.
class SourceProjector : public ImageProjector {
 public:
  explicit SourceProjector(const KnownSource& source)
      : ImageProjector(source.projection),
        source_(source),
        box_(without_air({source.projection.grid, {source.activity.begin(), source.activity.end()}})
                 .grid) {
    set_image(source.activity);
  }

  bool may_see(Index a, Index b) const {
    const PairLines& lines = source_.lines;
    return lines.in_coincidence(a, b) &&
           Path({lines.end(a), lines.end(b)}).clip(box_, lines.line_spacing_mm()).length() > 0;
  }

  double solid_angle(Index row) const {
    const auto [a, b] = source_.lines.pair(row);
    return source_.solid_angle != nullptr ? (*source_.solid_angle)(a, b) : 1;
  }

  /// From random pairs: half the usual line integral, and the part of all pairs that have more.
  std::array<double, 2> threshold() const {
    constexpr Index draws = 200000;
    std::vector<Index> rows;
    Random random(18, 0);
    for (Index i = 0; i < draws; ++i) {
      const auto a = static_cast<Index>(random.below(source_.lines.crystals()));
      const auto b = static_cast<Index>(random.below(source_.lines.crystals()));
      if (may_see(a, b) && solid_angle(source_.lines.row(a, b)) > 0)
        rows.push_back(source_.lines.row(a, b));
    }
    std::vector<float> integrals = project(rows);
    for (std::size_t i = 0; i < rows.size(); ++i)
      integrals[i] /= static_cast<float>(solid_angle(rows[i]));
    const double least =
        std::ranges::any_of(integrals, std::identity()) ? typical_mu(integrals) / 2 : 0;
    return {least, static_cast<double>(std::ranges::count_if(
                       integrals, [&](float value) { return value > least; })) /
                       draws};
  }

 private:
  const KnownSource& source_;
  Grid box_;
};

}  // namespace

SourcePairs::SourcePairs(const Communicator& world, const KnownSource& source,
                         const PairFactors& factors)
    : fans_(source.lines.crystals()) {
  const Profiled region("pet::normalisation::pairs");
  const PairLines& lines = source.lines;
  const Index crystals = lines.crystals();
  const SourceProjector projector(source);
  const double least = projector.threshold()[0];
  std::optional<Attenuation> attenuation;
  if (source.map != nullptr) attenuation.emplace(lines, without_air(*source.map), Mirrors{0});
  const Index batch = divide_up(1 << 22, crystals);
  for (Index first = world.rank(); first < crystals; first += batch * world.size()) {
    std::vector<std::vector<Index>> seen(batch);
    for_each_range("pet::normalisation::list", batch, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index a = first + i * world.size();
        for (Index b = a + 1; b < crystals; ++b) {
          if (projector.may_see(a, b)) seen[i].push_back(lines.row(a, b));
        }
      }
    });
    std::vector<Index> rows;
    std::vector<Index> starts{0};
    for (const auto& fan : seen) {
      rows.insert(rows.end(), fan.begin(), fan.end());
      starts.push_back(std::ssize(rows));
    }
    if (rows.empty()) continue;
    const std::vector<float> sums = projector.project(rows);
    std::vector<float> trues = sums;
    if (attenuation) attenuation->apply(rows, trues);
    for_each_range("pet::normalisation::keep", batch, [&](Index begin, Index end) {
      for (Index i = starts[begin]; i < starts[end]; ++i) {
        if (!(sums[i] > least * projector.solid_angle(rows[i]))) continue;
        const auto [a, b] = lines.pair(rows[i]);
        const auto [radial, axial, blocks] = factors.places_of(lines, a, b);
        fans_[a].push_back({static_cast<std::int32_t>(b),
                            {static_cast<std::uint16_t>(radial), static_cast<std::uint16_t>(axial)},
                            static_cast<std::int32_t>(blocks),
                            static_cast<float>(trues[i] + source.scatter(a, b)),
                            static_cast<float>(source.randoms(a, b)),
                            0});
      }
    });
    for (Index a = first; a < std::min(crystals, first + batch * world.size()); ++a)
      fans_[a].shrink_to_fit();
    Progress::note("projecting the source",
                   crystals * crystals - (crystals - first) * (crystals - first),
                   crystals * crystals);
  }
}

void SourcePairs::add_counts(Index a, Index b, double counts) {
  std::vector<Pair>& fan = fans_[std::min(a, b)];
  const auto found = std::ranges::lower_bound(fan, std::max(a, b), {}, &Pair::second);
  if (found != fan.end() && found->second == std::max(a, b))
    found->counts += static_cast<float>(counts);
}

double SourcePairs::bytes_needed(const KnownSource& source) {
  return sizeof(Pair) * SourceProjector(source).threshold()[1] *
         static_cast<double>(source.lines.rows()) / 2;
}

}  // namespace recko::pet
