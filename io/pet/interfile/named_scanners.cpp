// The scanners that a header of STIR's need only name. The figures are those of STIR 6.3.

#include "io/files/text.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko::io {
namespace {

constexpr std::array scanner_keys{"number of rings",
                                  "number of detectors per ring",
                                  "inner ring diameter (cm)",
                                  "average depth of interaction (cm)",
                                  "distance between rings (cm)",
                                  "default bin size (cm)",
                                  "view offset (degrees)",
                                  "size of unmashed TOF time bins (ps)",
                                  "TOF timing resolution (ps)"};

struct NamedScanner {
  std::string_view names;
  std::array<double, scanner_keys.size()> values;
};

constexpr std::array<NamedScanner, 37> named_scanners{{
    {"ECAT 931", {8, 512, 102, 0.7, 1.35, 0.3129, 0}},
    {"ECAT 951", {16, 512, 102, 0.7, 0.675, 0.312932, 0}},
    {"ECAT 953", {16, 384, 76.5, 0.7, 0.675, 0.312932, -15}},
    {"ECAT 921|ECAT EXACT|EXACT", {24, 384, 82.5, 0.7, 0.675, 0.3375, -15}},
    {"ECAT 925|ECAT ART", {24, 384, 82.5, 0.7, 0.675, 0.3375, -15}},
    {"ECAT 961|ECAT HR", {24, 784, 82.4, 0.7, 0.625, 0.165, -13}},
    {"ECAT 962|ECAT HR+", {32, 576, 82.4, 0.7, 0.485, 0.225, 0}},
    {"ECAT EXACT 3D|EXACT 3D|ECAT HR++|ECAT 966", {48, 576, 82.4, 0.7, 0.485, 0.225, 0}},
    {"ECAT 1080|Biograph 16|1080", {41, 672, 82.4, 0.7, 0.4, 0.2, 0}},
    {"Siemens mMR|mMR|2008", {64, 504, 65.6, 0.7, 0.40625, 0.208626, 0}},
    {"Siemens mCT|mCT|2011|1104|1094", {55, 672, 84.2, 0.7, 0.4054, 0.2005, 0, 312, 555}},
    {"Siemens Vision 600|Vision 600|1208", {80, 798, 82, 0.7, 0.329114, 0.16, 0, 17.9039, 214}},
    {"PRT-1|RPT", {16, 384, 74.6, 0.7, 0.675, 0.31088, 0}},
    {"GE Advance|Advance", {18, 672, 92.695, 0.84, 0.85, 0.197018, 0}},
    {"GE Discovery LS|Discovery LS", {18, 672, 92.695, 0.84, 0.85, 0.197018, 0}},
    {"GE Discovery ST|Discovery ST", {24, 420, 88.62, 0.84, 0.654, 0.3195, -4.54224}},
    {"GE Discovery STE|Discovery STE", {24, 560, 88.62, 0.84, 0.654, 0.2397, -4.549}},
    {"GE Discovery RX|Discovery RX", {24, 630, 88.62, 0.94, 0.654, 0.213, -4.595}},
    {"GE Discovery 600|Discovery 600", {24, 512, 80.99, 0.84, 0.654, 0.23974, -4.549}},
    {"GE Signa PET/MR|PET/MR Signa|Signa PET/MR",
     {45, 448, 62.36, 0.85, 0.556, 0.201565, -5.23, 13.02, 390}},
    {"GE Discovery 690|Discovery 690|GE Discovery 710|Discovery 710",
     {24, 576, 81.02, 0.94, 0.654, 0.21306, -5.021, 89, 550}},
    {"GE Discovery MI 3 rings|Discovery MI3|Discovery MI",
     {27, 544, 74.22, 0.94, 0.552296, 0.2206, -4.399, 13, 375.4}},
    {"GE Discovery MI 4 rings|Discovery MI4",
     {36, 544, 74.22, 0.94, 0.552296, 0.2206, -4.399, 13, 375.4}},
    {"GE Discovery MI 5 rings|Discovery MI5",
     {45, 544, 74.22, 0.94, 0.552296, 0.2206, -4.399, 13, 375.4}},
    {"GE Discovery MI 6 rings|Discovery MI6",
     {54, 544, 74.22, 0.94, 0.552296, 0.2206, -4.399, 13, 375.4}},
    {"Positron HZL/R", {32, 384, 156, 0.7, 0.51875, 0.2, 0}},
    {"RATPET", {8, 112, 11.5, 0.7, 0.625, 0.165, 0}},
    {"PANDA", {1, 2048, 7.55, 1, 0.3, 0.01, 0}},
    {"HYPERimage", {22, 490, 20.794, 0.3, 0.14, 0.14, 0}},
    {"nanoPET", {81, 468, 34.8, 0.5, 0.117, 0.117, 0}},
    {"HRRT", {104, 576, 46.953, 0.7, 0.24375, 0.121875, 0}},
    {"Allegro|Philips Allegro", {29, 644, 86.01, 1.2, 0.63, 0.43, 0}},
    {"GeminiTF|Philips GeminiTF", {44, 644, 90.034, 0.8, 0.4, 0.4, 0}},
    {"UPENN_5rings", {280, 594, 76.4, 0.7, 0.39655, 0.2, 0, 19.5312, 272.55}},
    {"UPENN_5rings_no_gaps", {200, 576, 76.4, 0.7, 0.39655, 0.208349, 0, 19.5312, 272.55}},
    {"UPENN_6rings", {336, 594, 76.4, 0.7, 0.39655, 0.202035, 0, 19.5312, 272.55}},
    {"UPENN_6rings_no_gaps", {240, 576, 76.4, 0.7, 0.39655, 0.208, 0, 19.5312, 272.55}},
}};

}  // namespace

double scanner_value(const InterfileHeader& header, const std::string& key) {
  // STIR writes -1 for a length that it does not know.
  if (header.has(key) && (header.real(key) >= 0 || key == "view offset (degrees)"))
    return header.real(key);
  const std::string naming = header.first_given({"originating system", "scanner type"});
  const std::size_t place = std::ranges::find(scanner_keys, key) - scanner_keys.begin();
  for (const NamedScanner& scanner : named_scanners) {
    const auto names = split(scanner.names, '|');
    if (std::ranges::count(names, header.word(naming), lower_case) > 0)
      return scanner.values.at(place);
  }
  return NAN;
}

}  // namespace recko::io
