#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "app/jobs/pet/outputs/analysis.hpp"
#include "io/pictures/html.hpp"

namespace recko::pet {

/// What [kinetics] asks for, checked against the frames before any work is done.
class Kinetics {
 public:
  Kinetics(const Run& run, const Inputs& inputs, Index frames);

  /// As DirectPatlak takes it; empty unless the deck asks for that.
  std::vector<float> direct_basis() const;

  /// To the finished frames, and to the regions' last means.
  void fit(const io::Image& image, const History& history);

  /// These are for after that. The table has headings, and is empty without regions.
  void write(io::Hdf5File& file) const;
  void add_to(io::HtmlPage& page) const;
  std::vector<std::vector<std::string>> table() const;
  std::vector<std::pair<std::string, const io::Image*>> maps() const;

 private:
  struct Region {
    std::string name;
    std::vector<double> means;
    KineticFit::Parameters found;
  };

  InputCurve read_input() const;
  void require_early_frames(const io::Mention& key) const;

  const Run& run_;
  const KineticsSettings& keys_;
  Calibration calibration_;
  std::vector<Frame> frames_;
  double injection_s_;
  Index first_ = 0;
  std::optional<KineticFit> fit_;
  std::string units_;
  std::vector<io::Image> maps_;
  std::vector<Region> regions_;
};

}  // namespace recko::pet
