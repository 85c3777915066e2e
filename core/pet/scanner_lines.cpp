#include "core/pet/scanner_lines.hpp"

#include <algorithm>
#include <numbers>

namespace recko::pet {
namespace {

/// The centres of a row of crystals, about the middle of the row.
std::vector<double> spaced(double size, const std::vector<double>& gaps) {
  std::vector<double> centres{0};
  for (const double gap : gaps) centres.push_back(centres.back() + size + gap);
  const double middle = centres.back() / 2;
  for (double& centre : centres) centre -= middle;
  return centres;
}

}  // namespace

Scanner madpet2() {
  return {.layers = {{35.5, 6, 2, 2, 0.087}, {45.75, 8, 2, 2, 0.087}},
          .modules = 18,
          .crystal_gaps_mm = {0.3, 0.6, 0.3},
          .ring_gaps_mm = std::vector<double>(7, 0.3),
          .min_module_distance = 3};
}

Grid madpet2_grid() { return Grid::centred({140, 140, 40}, {0.5, 0.5, 0.5}); }

ScannerLines::ScannerLines(Scanner scanner) : scanner_(std::move(scanner)) {
  for (Index ring = 0; ring < scanner_.rings(); ++ring) {
    for (const Scanner::Layer& layer : scanner_.layers) {
      const double z = spaced(layer.height_mm, scanner_.ring_gaps_mm)[ring];
      const double radius = layer.radius_mm + layer.depth_mm / 2;
      for (Index module = 0; module < scanner_.modules; ++module) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(module) /
                             static_cast<double>(scanner_.modules);
        for (const double side : spaced(layer.width_mm, scanner_.crystal_gaps_mm)) {
          centres_.push_back({radius * std::sin(angle) + side * std::cos(angle),
                              side * std::sin(angle) - radius * std::cos(angle), z});
          modules_.push_back(module);
        }
      }
    }
  }
  for (unsigned axes = 0; axes < 8; ++axes) mirrored_[axes] = mirror_crystals(axes);
}

/// Where each crystal would go in a symmetric scanner; nothing unless every one is really there.
std::vector<Index> ScannerLines::mirror_crystals(unsigned axes) const {
  const Index across = scanner_.across();
  const Index around = across * scanner_.modules;
  const Index in_ring = around * std::ssize(scanner_.layers);
  std::vector<Index> images(centres_.size());
  for (Index crystal = 0; crystal < std::ssize(centres_); ++crystal) {
    Index place = crystal % around;
    Index ring = crystal / in_ring;
    if ((axes & 1U) != 0) place = modulo(across - 1 - place, around);
    if ((axes & 2U) != 0) place = modulo(across * (scanner_.modules / 2 + 1) - 1 - place, around);
    if ((axes & 4U) != 0) ring = scanner_.rings() - 1 - ring;
    images[crystal] = ring * in_ring + crystal % in_ring / around * around + place;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const double sign = ((axes >> axis) & 1U) != 0 ? -1 : 1;
      if (std::abs(centres_[images[crystal]][axis] - sign * centres_[crystal][axis]) > 1e-10)
        return {};
    }
  }
  return images;
}

std::optional<Line> ScannerLines::line(Index row) const {
  const Index first = row / std::ssize(centres_);
  const Index second = row % std::ssize(centres_);
  const Index apart = std::abs(modules_[first] - modules_[second]);
  if (first >= second || std::min(apart, scanner_.modules - apart) < scanner_.min_module_distance) {
    return std::nullopt;
  }
  return Line{centres_[first], centres_[second]};
}

Index ScannerLines::mirror_row(Index row, unsigned axes) const {
  const Index first = mirrored_[axes][row / std::ssize(centres_)];
  const Index second = mirrored_[axes][row % std::ssize(centres_)];
  return std::min(first, second) * std::ssize(centres_) + std::max(first, second);
}

double ScannerLines::bore_radius_mm() const {
  return std::ranges::min(scanner_.layers, {}, &Scanner::Layer::radius_mm).radius_mm;
}

}  // namespace recko::pet
