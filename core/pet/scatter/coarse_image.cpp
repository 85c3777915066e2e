#include "core/pet/scatter/coarse_image.hpp"

#include <numeric>

#include "core/pet/image/resample.hpp"
#include "core/pet/scanner/usual_grid.hpp"

namespace recko::pet {
namespace {

std::vector<float> transmissions_of(const TracedSample& sample, const MuMap& map) {
  std::vector<float> values = sample.integrals(map.grid, map.values, false);
  for (float& value : values) value = std::exp(-std::min(value, 20.0F));
  return values;
}

}  // namespace

CoarseField::CoarseField(const ScatterModel& model, const Lines& lines, const MuMap& map) {
  const double radius = usual_field_mm(lines);
  const Grid& body = model.body().grid;
  const auto [low, high] = model.detectors().z_mm();
  const double voxel =
      std::clamp(std::min(body.extent(0), body.extent(1)) / 24, radius / 40, radius / 16);
  grid_ = long_grid_ = grid_over({-radius, -radius, low}, {radius, radius, high}, voxel);
  const auto planes = [&](double mm) {
    return static_cast<Index>(std::max(0.0, std::ceil(mm / grid_.voxel_mm[2] - 1e-6)));
  };
  below_ = planes(low - body.low_edge(2));
  long_grid_.shape[2] += below_ + planes(body.low_edge(2) + body.extent(2) - high);
  long_grid_.origin_mm[2] -= static_cast<double>(below_) * grid_.voxel_mm[2];
  mu_.grid = grid_over(body, voxel / 2);
  mu_.values = resampled(map.grid, map.values, mu_.grid);
  for (const float mu : resampled(mu_.grid, mu_.values, long_grid_))
    is_body_.push_back(mu > least_body_mu ? 1 : 0);
}

// The last plane has hardly any counts, so the one before it goes on.
std::vector<float> CoarseField::continued(std::span<const float> activity) const {
  const Index plane = grid_.shape[0] * grid_.shape[1];
  const Index last = grid_.shape[2] - 1;
  std::vector<float> values(long_grid_.voxels());
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index z = i / plane - below_;
    const Index source = z < 0      ? std::min<Index>(1, last)
                         : z > last ? std::max<Index>(0, last - 1)
                                    : z;
    if (source == z || is_body_[i] != 0) values[i] = activity[source * plane + i % plane];
  }
  return values;
}

CoarseImage::CoarseImage(const CoarseField& field, const TracedSample& counts,
                         const TracedSample& bins)
    : field_(field),
      counts_(counts),
      blur_(field.grid(), moved({}, 1.2, field.grid().voxel_mm), Place::host),
      transmissions_(transmissions_of(counts, field.mu())) {
  // Against an empty image, the ratios are one over the terms.
  std::vector<float> terms = transmissions_of(bins, field.mu());
  for (Index i = 0; i < bins.size(); ++i)
    terms[i] = static_cast<float>(
        1 / (bins.sample().line_weight * bins.sample().rows[i].efficiency * terms[i]));
  sensitivity_ = bins.back_project_ratios(field.grid(), std::vector<float>(field.grid().voxels()),
                                          terms, {0, bins.size()}, false);
  blur_.apply(sensitivity_);
}

std::vector<float> CoarseImage::start() const {
  std::vector<float> activity(sensitivity_.size());
  for (Index i = 0; i < std::ssize(activity); ++i)
    activity[i] = sensitivity_[i] == 0 ? 0 : field_.is_body(i) ? 1 : 0.05F;
  const double trues = total_trues(activity);
  for (float& value : activity)
    value *= static_cast<float>(
        trues > 0 ? counts_.sample().weight * static_cast<double>(counts_.size()) / trues : 0);
  return activity;
}

std::vector<float> CoarseImage::blurred(std::span<const float> activity) const {
  std::vector<float> smooth(activity.begin(), activity.end());
  blur_.apply(smooth);
  return smooth;
}

void CoarseImage::improve(std::span<const float> scatter, Index updates,
                          std::vector<float>& activity) const {
  const RowSample& sample = counts_.sample();
  std::vector<float> terms(counts_.size());
  for (Index i = 0; i < counts_.size(); ++i)
    terms[i] = std::min(
        1e30F, (sample.rows[i].term / sample.rows[i].efficiency + scatter[i]) / transmissions_[i]);
  for (Index update = 0; update < updates; ++update) {
    const auto rows = counts_.rows_of(update % counts_.subsets());
    std::vector<float> back =
        counts_.back_project_ratios(field_.grid(), blurred(activity), terms, rows, true);
    blur_.apply(back);
    const auto weight = static_cast<float>(sample.weight * static_cast<double>(counts_.subsets()));
    for (std::size_t i = 0; i < back.size(); ++i) {
      const float next = sensitivity_[i] > 0 ? weight * back[i] / sensitivity_[i] * activity[i] : 0;
      activity[i] = next > 1e-30F ? next : 0;
    }
  }
}

std::vector<float> CoarseImage::trues(std::span<const float> activity) const {
  std::vector<float> values = counts_.integrals(field_.grid(), blurred(activity), true);
  std::ranges::transform(values, transmissions_, values.begin(), std::multiplies());
  return values;
}

double CoarseImage::total_trues(std::span<const float> activity) const {
  return std::inner_product(activity.begin(), activity.end(), sensitivity_.begin(), 0.0);
}

std::vector<float> CoarseImage::outline(std::span<const float> activity) const {
  const Grid& grid = field_.grid();
  double counts = 0;
  double sensitivity = 0;
  for (Index i = 0; i < grid.voxels(); ++i) {
    counts += field_.is_body(i) ? sensitivity_[i] * activity[i] : 0;
    sensitivity += field_.is_body(i) ? sensitivity_[i] : 0;
  }
  // Such as arms that the mu map lacks. A few counts alone may be noise.
  const std::vector<float> smooth = blurred(activity);
  const float well_seen = 0.2F * std::ranges::max(sensitivity_);
  std::vector<float> inside(grid.voxels());
  for (Index i = 0; i < grid.voxels(); ++i) {
    const bool is_hot = sensitivity_[i] > well_seen && smooth[i] * sensitivity > 0.25 * counts &&
                        smooth[i] * sensitivity_[i] > 5 * counts_.sample().weight;
    if (!field_.is_body(i) && !is_hot) continue;
    const Shape at = grid.indices(i);
    for (int axis = 0; axis < 3; ++axis) {
      for (const Index step : {-1, 0, 1}) {
        Shape beside = at;
        beside[axis] = std::clamp<Index>(at[axis] + step, 0, grid.shape[axis] - 1);
        inside[grid.voxel(beside[0], beside[1], beside[2])] = 1;
      }
    }
  }
  return inside;
}

}  // namespace recko::pet
