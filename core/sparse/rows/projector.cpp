#include "core/sparse/rows/projector.hpp"

namespace recko {

std::span<float> Projector::row_values(int subset) {
  const Index size = std::ssize(rows(subset)) * lanes();
  row_values_.make_room(memory_of(place()), "sparse::projector::rows", size);
  return row_values_.span().first(size);
}

void Projector::round_trip(int subset, std::span<const float> image, const RowRule& rule,
                           std::span<float> result, Probe& probe) {
  const auto values = row_values(subset);
  forward(subset, image, values);
  rule.apply_to_all(values);
  probe.mark(place(), Phase::forward);
  back(subset, values, result);
  probe.mark(place(), Phase::back);
}

void Layout::record_rows(int subset, const std::vector<CodedRows>& piece) {
  for (const CodedRows& coded : piece) {
    rows_[subset].insert(rows_[subset].end(), coded.rows.begin(), coded.rows.end());
  }
}

}  // namespace recko
