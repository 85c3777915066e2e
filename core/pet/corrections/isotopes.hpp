#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <string>

namespace recko::pet {

struct Isotope {
  const char* name;
  double half_life_s;
  double branching_ratio;  ///< Positrons for each decay.
  const char* element;
  const char* code;  ///< In DICOM's list of PET's radionuclides.

  /// As DICOM spells it: ^18^Fluorine.
  std::string meaning() const {
    return '^' + std::string(std::strchr(name, '-') + 1) + '^' + element;
  }
};

/// Rounded from the Decay Data Evaluation Project. Ge-68 is in equilibrium with its Ga-68.
inline constexpr std::array<Isotope, 13> isotopes{
    {{"C-11", 1221.7, 0.9975, "Carbon", "40565003"},
     {"N-13", 598.0, 0.998, "Nitrogen", "21576001"},
     {"O-15", 122.4, 0.999, "Oxygen", "129504001"},
     {"F-18", 6584, 0.9686, "Fluorine", "77004003"},
     {"Na-22", 8.214e7, 0.903, "Sodium", "71633006"},
     {"Sc-44", 14290, 0.943, "Scandium", "126600"},
     {"Cu-64", 45720, 0.175, "Copper", "3932008"},
     {"Ga-68", 4070, 0.889, "Gallium", "35337001"},
     {"Ge-68", 2.341e7, 0.889, "Germanium", "53315004"},
     {"Rb-82", 75.9, 0.954, "Rubidium", "79197006"},
     {"Zr-89", 282300, 0.228, "Zirconium", "63360001"},
     {"Y-90", 230600, 3.26e-5, "Yttrium", "14691008"},
     {"I-124", 360800, 0.227, "Iodine", "40937006"}}};

/// The list that a code of DICOM's is from: its own, or SNOMED CT.
inline const char* scheme_of(std::string_view code) { return code.size() == 6 ? "DCM" : "SCT"; }

/// From its code, or any spelling such as F-18, 18F or ^18^Fluorine. Null if it is not known.
inline const Isotope* isotope_in(std::string_view text) {
  const auto letters_and_digits = [](std::string_view spelling) {
    std::array<std::string, 2> parts;
    for (const char c : spelling) {
      if (c >= '0' && c <= '9') parts[1] += c;
      if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) parts[0] += static_cast<char>(c | ' ');
    }
    return parts;
  };
  for (const Isotope& isotope : isotopes) {
    if (text == isotope.code || letters_and_digits(text) == letters_and_digits(isotope.name) ||
        letters_and_digits(text) == letters_and_digits(isotope.meaning()))
      return &isotope;
  }
  return nullptr;
}

/// To 1%. Null if there is none.
inline const Isotope* isotope_with(double half_life_s) {
  for (const Isotope& isotope : isotopes) {
    if (std::abs(isotope.half_life_s - half_life_s) < 0.01 * half_life_s) return &isotope;
  }
  return nullptr;
}

}  // namespace recko::pet
