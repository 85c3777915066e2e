#include "core/nas/problem.hpp"

#include <cmath>

namespace recko::nas {
namespace {

constexpr std::array<CgSize, 5> cg_sizes{{{1400, 7, 15, 10},
                                          {7000, 8, 15, 12},
                                          {14000, 11, 15, 20},
                                          {75000, 13, 75, 60},
                                          {150000, 15, 75, 110}}};

constexpr std::array cg_zetas{8.5971775078648, 10.362595087124, 17.130235054029, 22.712745482631,
                              28.973605592845};

// clang-format off
constexpr std::array<IsSize, 5> is_sizes{{
    {16, 11, 9, {{{48427, 0, 1}, {17148, 18, 1}, {23627, 346, 1},
                  {62548, 64917, -1}, {4431, 65463, -1}}}},
    {20, 16, 10, {{{357773, 1249, 1, 2}, {934767, 11698, 1, 2}, {875723, 1039987, -1},
                   {898999, 1043896, -1}, {404505, 1048018, -1}}}},
    {23, 19, 10, {{{2112377, 104, 1, 1}, {662041, 17523, 1, 1}, {5336171, 123928, 1, 1},
                   {3642833, 8288932, -1, 1}, {4250760, 8388264, -1, 1}}}},
    {25, 21, 10, {{{41869, 33422937, -1}, {812306, 10244, 1}, {5102857, 59149, 1},
                   {18232239, 33135281, -1}, {26860214, 99, 1}}}},
    {27, 23, 10, {{{44172927, 61147, 1}, {72999161, 882988, 1}, {74326391, 266290, 1},
                   {129606274, 133997595, -1}, {21736814, 133525895, -1}}}}}};
// clang-format on

constexpr std::array<std::array<double, 3>, 4> dt_checksums{{{30892725, 67349758, 58875767},
                                                             {4102461, 204280762, 186944764},
                                                             {17809491, 1289925229, 610856482},
                                                             {4317114, 7877279917, 1836863082}}};

}  // namespace

CgSize Problem::cg() const { return cg_sizes[static_cast<int>(size)]; }
IsSize Problem::is() const { return is_sizes[static_cast<int>(size)]; }

DtSize Problem::dt() const {
  const int c = static_cast<int>(size);
  return {Index{1728} << (3 * c), Index{128} << c, 4 << c};
}

std::string Problem::title() const {
  constexpr std::array graphs{"DT BH", "DT WH", "DT SH"};
  const char* start = name == Name::dt   ? graphs[static_cast<int>(graph)]
                      : name == Name::cg ? "CG"
                                         : "IS";
  return std::string(start) + " class " + "SWABC"[static_cast<int>(size)];
}

int Problem::iterations() const {
  if (name == Name::cg) return cg().iterations;
  return name == Name::is ? IsSize::iterations : 1;
}

std::optional<double> Problem::official_value() const {
  if (name == Name::cg) return cg_zetas[static_cast<int>(size)];
  if (name == Name::is) return IsSize::checks * IsSize::iterations;
  if (size == Class::c) return std::nullopt;
  return dt_checksums[static_cast<int>(size)][static_cast<int>(graph)];
}

Verdict verify(const Problem& problem, double value) {
  const auto official = problem.official_value();
  if (!official) return Verdict::not_performed;
  return std::abs(value - *official) <= problem.tolerance() * *official ? Verdict::successful
                                                                        : Verdict::unsuccessful;
}

}  // namespace recko::nas
