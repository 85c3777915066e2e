#pragma once

// Tables that grow batch by batch on disk, and become HDF5 or CSV at the end.

#include <deque>
#include <functional>
#include <map>
#include <variant>

#include "core/base/hash.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// Some rows of a few tables, column by column.
class RowBlock {
 public:
  struct Column {
    std::string name;  ///< "/table/column"
    std::variant<std::vector<std::int32_t>, std::vector<Index>, std::vector<float>,
                 std::vector<double>>
        values;
  };

  RowBlock() = default;
  explicit RowBlock(std::string_view packed);
  std::string pack() const;

  /// The vector stays where it is when more columns are added.
  template <class T>
  std::vector<T>& add(const std::string& name, Index rows = 0) {
    columns_.push_back({name, std::vector<T>(rows)});
    return std::get<std::vector<T>>(columns_.back().values);
  }

  const std::deque<Column>& columns() const { return columns_; }

  /// Empty if there is no such column.
  std::vector<double> reals(const std::string& name) const;

 private:
  std::deque<Column> columns_;
};

/// Packed blocks, one after another. The file has a temporary name, and goes when the run ends,
/// unless keep() is called.
class RowFile {
 public:
  /// A state of the file, which a checkpoint holds in place of the rows.
  struct Mark {
    Index bytes = 0;
    std::uint64_t hash = 0;

    /// As three numbers, and back.
    std::vector<double> numbers() const {
      return {static_cast<double>(bytes), static_cast<double>(hash >> 32U),
              static_cast<double>(hash & 0xffffffffU)};
    }
    static Mark of(const std::vector<double>& numbers, std::size_t first = 0) {
      const auto part = [&](std::size_t i) {
        return static_cast<std::uint64_t>(numbers.at(first + i));
      };
      return {static_cast<Index>(part(0)), part(1) << 32U | part(2)};
    }
  };

  explicit RowFile(const Path& path);

  const Path& path() const { return path_; }
  void append(std::string_view packed);

  Mark mark() const { return {bytes_, hash_.value()}; }

  /// Makes all rows so far safe under the file's own name. Another thread may be appending.
  void keep();

  /// Starts with what a file held at `mark`. False, and nothing is done, if it no longer holds
  /// that.
  bool resume(const Path& earlier, const Mark& mark);

  /// The name that it has now.
  const Path& present_path() const { return present_; }

  /// A dataset for each column. `visit` sees each block on the way.
  using Visit = std::function<void(const RowBlock&)>;
  void write_hdf5(Hdf5File& file, const Visit& visit = {}) const;

  /// The columns whose names start with `table`. NaN is an empty field.
  void write_csv(const Path& path, const std::string& table) const;

  void for_each_block(const Visit& visit) const;

 private:
  Path path_;
  Outputs outputs_;
  Path present_;
  OutputFile file_;
  Index bytes_ = 0;
  Hash hash_;
  std::map<std::string, Index> rows_;  // Of each column.
};

}  // namespace recko::io
