#include "core/solvers/block.hpp"

namespace recko {

Block block_of_rows(Place place, const SparseMatrix& vectors, Index first, Index end, int parts) {
  const Index width = end - first;
  Block block(place, vectors.columns, width, parts);
  const auto for_each_entry = [&](const auto& visit) {
    for (Index v = first; v < end; ++v) {
      for (Index e = vectors.starts[v]; e < vectors.starts[v + 1]; ++e)
        visit(vectors.indices[e] * width + v - first, vectors.values[e]);
    }
  };
  // Sources such as dipoles have a few entries each, which are not worth a copy of the whole.
  if (4096 * (vectors.starts[end] - vectors.starts[first]) < vectors.columns * width) {
    Numbers one(parts, 1);
    for_each_entry([&](Index at, Complex value) {
      one.set(0, value);
      copy_bytes(memory_of(place), block.data() + parts * at, Memory::host, one.data.data(),
                 Index{8} * parts);
      fence(place);
    });
    return block;
  }
  Numbers all(parts, vectors.columns * width);
  for_each_entry([&](Index at, Complex value) { all.set(at, value); });
  block.assign(all.data);
  return block;
}

void append_vectors(const Block& block, Numbers& vectors) {
  const Numbers values = block.to_host();
  const Index first = vectors.size();
  vectors.data.resize(vectors.data.size() + values.data.size());
  for_each_range("solvers::block::append", block.rows(), [&](Index from, Index to) {
    for (Index row = from; row < to; ++row) {
      for (Index v = 0; v < block.width(); ++v)
        vectors.set(first + v * block.rows() + row, values[row * block.width() + v]);
    }
  });
}

}  // namespace recko
