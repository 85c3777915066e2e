#pragma once

// The sizes and official results of the NAS Parallel Benchmarks 3.4 (NASA Advanced Supercomputing
// Division).

#include <array>
#include <optional>
#include <string>

#include "core/nas/stream.hpp"

namespace recko::nas {

enum class Name { cg, is, dt };
enum class Class { s, w, a, b, c };
enum class Graph { bh, wh, sh };  ///< Black hole, white hole and shuffle.

struct CgSize {
  Index rows;
  int vector_entries;
  int iterations;
  double shift;
};

struct IsSize {
  static constexpr int checks = 5;
  static constexpr int iterations = 10;

  /// After iteration t, `rank` + `sign` (t - `lag`) keys are less than the one at `index`.
  struct Check {
    Index index;
    Index rank;
    int sign;
    int lag = 0;
  };

  int count_bits;
  int key_bits;
  int bucket_bits;
  std::array<Check, checks> check;

  Index keys() const { return Index{1} << count_bits; }
  Index range() const { return Index{1} << key_bits; }
};

struct DtSize {
  Index samples;
  Index deviation;
  int width;
};

struct Problem {
  Name name;
  Class size;
  Graph graph = Graph::bh;
  std::uint64_t seed = official_seed;

  CgSize cg() const;
  IsSize is() const;
  DtSize dt() const;

  /// "CG class A" or "DT SH class S"
  std::string title() const;
  int iterations() const;

  /// Zeta, the number of checks of ranks, or the checksum. DT class C has none.
  std::optional<double> official_value() const;

  /// The largest relative error that passes.
  double tolerance() const { return name == Name::cg ? 1e-10 : 0; }
};

enum class Verdict { successful, unsuccessful, not_performed };

Verdict verify(const Problem& problem, double value);

}  // namespace recko::nas
