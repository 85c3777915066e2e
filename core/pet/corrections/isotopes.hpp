#pragma once

#include <array>

namespace recko::pet {

struct Isotope {
  const char* name;
  double half_life_s;
  double branching_ratio;  ///< Positrons for each decay.
};

/// Rounded from the Decay Data Evaluation Project. Ge-68 is in equilibrium with its Ga-68.
inline constexpr std::array<Isotope, 13> isotopes{{{"C-11", 1221.7, 0.9975},
                                                   {"N-13", 598.0, 0.998},
                                                   {"O-15", 122.4, 0.999},
                                                   {"F-18", 6584, 0.9686},
                                                   {"Na-22", 8.214e7, 0.903},
                                                   {"Sc-44", 14290, 0.943},
                                                   {"Cu-64", 45720, 0.175},
                                                   {"Ga-68", 4070, 0.889},
                                                   {"Ge-68", 2.341e7, 0.889},
                                                   {"Rb-82", 75.9, 0.954},
                                                   {"Zr-89", 282300, 0.228},
                                                   {"Y-90", 230600, 3.26e-5},
                                                   {"I-124", 360800, 0.227}}};

}  // namespace recko::pet
