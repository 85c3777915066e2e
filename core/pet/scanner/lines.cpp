#include "core/pet/scanner/lines.hpp"

#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {

std::unique_ptr<Lines> make_lines(const Geometry& geometry) {
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry)) {
    return std::make_unique<SinogramLines>(*sinogram);
  }
  return rows_of(geometry) > 0 ? std::make_unique<PairLines>(geometry) : nullptr;
}

}  // namespace recko::pet
