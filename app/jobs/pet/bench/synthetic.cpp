#include "app/jobs/pet/bench/synthetic.hpp"

#include "core/device/random.hpp"

namespace recko::bench {
namespace {

constexpr Index usual_entries = 100;

class Synthetic final : public RowSource {
 public:
  Synthetic(Index rows, Index columns, Index long_rows)
      : rows_(rows), columns_(columns), long_rows_(long_rows) {}

  Index rows() const override { return rows_; }
  Index columns() const override { return columns_; }
  bool sizes_are_exact() const override { return true; }

  // The long rows are neighbours, which is the worst case for sharing out rows by their number.
  Index expected_entries(Index row) const override {
    return row < long_rows_ ? columns_ : usual_entries;
  }

  void read(std::span<const Index> rows, RowBuffer& out) const override {
    for (const Index row : rows) {
      Random random(1, row);
      Index column = -1;
      for (Index i = 0; i < expected_entries(row); ++i) {
        if (long_rows_ == 0) {
          column = static_cast<Index>(random.below(columns_));
        } else if (row >= long_rows_ && i % 10 == 0) {
          column = (row * columns_ / rows_ + static_cast<Index>(random.below(20000))) % columns_;
        } else {
          column = (column + 1) % columns_;
        }
        out.add(column, random.uniform());
      }
      out.end_row();
    }
  }

 private:
  Index rows_;
  Index columns_;
  Index long_rows_;
};

}  // namespace

std::unique_ptr<RowSource> scattered_matrix(Index rows, Index columns) {
  return std::make_unique<Synthetic>(rows, columns, 0);
}

std::unique_ptr<RowSource> skewed_matrix(Index rows, Index columns, Index long_rows) {
  return std::make_unique<Synthetic>(rows, columns, long_rows);
}

}  // namespace recko::bench
