#include "core/solvers/block.hpp"

namespace recko {

Block block_of_rows(Place place, const SparseMatrix& vectors, Index first, Index end, int parts) {
  const Index width = end - first;
  Numbers values(parts, vectors.columns * width);
  for (Index v = first; v < end; ++v) {
    for (Index e = vectors.starts[v]; e < vectors.starts[v + 1]; ++e)
      values.set(vectors.indices[e] * width + v - first, vectors.values[e]);
  }
  return {place, vectors.columns, width, values};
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
