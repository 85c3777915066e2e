#pragma once

#include "app/jobs/pet/settings/settings.hpp"
#include "core/pet/image/nema_figures.hpp"
#include "io/pictures/html.hpp"

namespace recko::pet {

/// NEMA's figures for an image of its phantom, which the run has simulated, or the deck says it is.
class ImageQuality {
 public:
  /// Refuses an image that is too small for `analysis.nema_ratio`.
  static void check(const Settings& settings, const Grid& grid);

  /// Nothing if none are wanted, or with a warning, if the image does not show the phantom.
  static std::optional<ImageQuality> of(const Run& run, const io::Image& image);

  const Point& largest_sphere_mm() const { return regions_.spheres.back(); }

  /// With headings. It has the means over the frames.
  std::vector<std::vector<std::string>> table() const;
  void write(io::Hdf5File& file, const io::Image& image) const;
  void add_to(io::HtmlPage& page, const io::Image& image) const;

 private:
  /// For each sphere, in per cent.
  std::vector<double> means(std::array<double, 6> nema::Figures::* figure) const;
  std::vector<double> lung_percents() const;

  nema::Regions regions_{};
  double ratio_ = 0;
  std::vector<double> lung_z_mm_;
  std::vector<nema::Figures> frames_;
};

}  // namespace recko::pet
