#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "io/files/numbers.hpp"
#include "io/files/outputs.hpp"

namespace recko::io {

using Dimensions = std::vector<Index>;
using Attribute =
    std::variant<std::string, Index, double, std::span<const Index>, std::span<const double>>;

/// An open HDF5 file. Objects have full names such as "/matrix/data", and numbers convert from
/// whatever type they are stored in; an integer type refuses a value that it cannot hold exactly.
/// Values that were never written are refused, and so is a file that is open for writing.
class Hdf5File {
 public:
  enum class Mode { read, create, update };

  Hdf5File(const Path& path, Mode mode);
  ~Hdf5File();
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  /// Finishes writing. Without this call a full disk could go unnoticed.
  void close();

  const std::string& name() const { return name_; }
  bool has(const std::string& object) const;
  bool is_group(const std::string& object) const;
  std::vector<std::string> datasets() const;

  /// Fails if they call for far more data than the file could hold.
  Dimensions dimensions(const std::string& dataset) const;

  /// The type of a dataset's numbers, if read_numbers() knows it.
  std::optional<NumberType> number_type(const std::string& dataset) const;

  /// Whether it is a compound of two numbers: {r, i} as in h5py, or {real, imag} as in MATLAB.
  bool is_complex(const std::string& dataset) const;

  /// Where the data start, if they lie in this file in one piece, as they are.
  std::optional<Index> contiguous_offset(const std::string& dataset) const;

  template <class T>
  std::vector<T> read(const std::string& dataset) const {
    std::vector<T> values(checked_size(dataset, sizeof(T)));
    read_part(dataset, -1, std::span(values));
    return values;
  }

  /// Reads from element `first` of a vector; -1 reads all of a dataset of any rank.
  template <class T>
  void read_part(const std::string& dataset, Index first, std::span<T> values) const {
    transfer(dataset, first, NumberType::of<T>(), values.size(), values.data(), nullptr);
  }

  template <class T>
  void write(const std::string& dataset, std::span<const T> values, const Dimensions& dimensions) {
    create(dataset, NumberType::of<T>(), dimensions);
    write_part(dataset, -1, values);
  }

  template <class T>
  void write(const std::string& dataset, const std::vector<T>& values) {
    write<T>(dataset, values, {std::ssize(values)});
  }

  template <class T>
  void write_part(const std::string& dataset, Index first, std::span<const T> values) {
    transfer(dataset, first, NumberType::of<T>(), values.size(), nullptr, values.data());
  }

  void create(const std::string& dataset, const NumberType& type, const Dimensions& dimensions);
  void create_group(const std::string& group);
  void remove(const std::string& object);

  /// What a dataset holds if that is one string, or MATLAB's row of characters.
  std::optional<std::string> text_in(const std::string& dataset) const;

  std::vector<std::string> attributes(const std::string& object) const;

  /// Attributes. Reading gives nothing if the attribute is missing or of the other kind.
  std::optional<std::vector<double>> numbers(const std::string& object,
                                             const std::string& name) const;
  std::optional<std::string> text(const std::string& object, const std::string& name) const;
  void set(const std::string& object, const std::string& name, const Attribute& value);

 private:
  class Handle;

  Handle open_dataset(const std::string& dataset) const;
  void require_stored(const Handle& handle, const std::string& dataset, double elements) const;
  void require_written(const Handle& handle, const std::string& dataset, int depth = 0) const;
  std::string missing_sources(const Handle& handle, const Handle& properties, Index points,
                              int depth) const;
  static std::string file_of(const Handle& object);
  Index checked_size(const std::string& dataset, Index element_bytes) const;
  void transfer(const std::string& dataset, Index first, const NumberType& type, std::size_t count,
                void* to, const void* from) const;
  std::int64_t check(std::int64_t result, const std::string& object) const;

  std::string name_;
  Mode mode_;
  std::int64_t file_ = -1;
  mutable std::set<std::string> written_;  // The datasets that were found complete.
};

/// Fails if the file is empty, and so of no format at all.
bool is_hdf5(const Path& path);

std::string hdf5_version();

}  // namespace recko::io
