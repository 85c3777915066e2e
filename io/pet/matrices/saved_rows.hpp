#pragma once

#include "core/sparse/rows/row_source.hpp"
#include "io/hdf5/checkpoint.hpp"
#include "io/hdf5/row_file.hpp"

namespace recko::io {

/// The rows of a matrix that is being built, in a file that a checkpoint can refer to.
class SavedRows {
 public:
  explicit SavedRows(const Path& path) : file_(path) {}

  void append(const RowBuffer& rows);
  Index entries() const { return starts_.back(); }

  State state() const;
  void keep() { file_.keep(); }
  /// Fails if the file of that state is gone.
  void resume(const State& state);

  /// For when all rows are there.
  std::unique_ptr<RowSource> source(Index columns) const;

 private:
  void note(const RowBlock& block, Index bytes);

  RowFile file_;
  std::vector<Index> starts_{0};
  std::vector<Index> last_entries_;  // [block]: where it ends, in the matrix and in the file.
  std::vector<Index> last_bytes_;
};

}  // namespace recko::io
