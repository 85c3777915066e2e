#pragma once

#include "core/pet/kinetics/input_curve.hpp"
#include "io/files/file.hpp"

namespace recko::io {

struct Blood {
  pet::InputCurve plasma;  ///< Times the parent fraction, if the table has one.
  bool has_unit = false;   ///< If so, it is in Bq/ml.
  bool has_parent_fraction = false;
};

/// A table as PET-BIDS or a spreadsheet saves it. A JSON file of the same name may give its units.
Blood read_blood(const Path& path);

/// By its heading.
bool is_blood_table(const Path& path);

}  // namespace recko::io
