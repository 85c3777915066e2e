#pragma once

#include "io/pet/common/contents.hpp"

namespace recko::pet {

/// How a patient lies in the scanner. The patient's axes are those of NIfTI: right, front and head.
struct PatientAxes {
  std::size_t position;  ///< Its place in `position_names`.
  Point isocentre_mm{};  ///< The scanner's centre, in DICOM's coordinates: left, back and head.

  /// Nothing unless the position is one of those names.
  static std::optional<PatientAxes> of(const std::string& position, const Point& isocentre_mm);

  /// Whether an axis of the scanner points against the patient's.
  bool is_reversed(int axis) const;

  io::Image from_scanner(io::Image image) const;
  io::Image to_scanner(io::Image image) const;
};

}  // namespace recko::pet
