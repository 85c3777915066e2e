#include "io/hdf5/row_file.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "core/base/error.hpp"

namespace recko::io {
namespace {

using Values = decltype(RowBlock::Column::values);

struct ColumnHeader {
  std::size_t name_bytes, type, rows;
};

template <class T>
void append_bytes(std::string& to, const T* values, std::size_t count) {
  if (count > 0) to.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

/// Calls visit(name, header, bytes).
void for_each_column(std::string_view packed, const auto& visit) {
  const auto take = [&](std::size_t bytes) {
    if (bytes > packed.size()) fail(Status::data, "the file of rows has changed during the run");
    return std::exchange(packed, packed.substr(bytes)).substr(0, bytes);
  };
  while (!packed.empty()) {
    ColumnHeader header{};
    std::memcpy(&header, take(sizeof(header)).data(), sizeof(header));
    const std::string_view name = take(header.name_bytes);
    visit(name, header, take(header.rows * (header.type % 2 == 0 ? 4 : 8)));
  }
}

Index rows_in(const Values& values) {
  return std::visit([](const auto& vector) { return std::ssize(vector); }, values);
}

/// False if the first `bytes` of the file are not whole blocks.
bool for_each_packed(const Path& path, Index bytes,
                     const std::function<void(std::string_view)>& visit) {
  const InputFile file(path);
  if (file.size() < bytes) return false;
  std::string packed;
  for (Index at = 0, size = 0; at < bytes; at += size) {
    if (bytes - at < Index{sizeof(size)}) return false;
    file.read(at, std::span(&size, 1));
    at += sizeof(size);
    if (size < 0 || size > bytes - at) return false;
    packed.resize(size);
    file.read(at, std::span(packed));
    visit(packed);
  }
  return true;
}

void append_csv_rows(const std::vector<const Values*>& columns, OutputFile& file) {
  std::string text;
  for (Index row = 0, rows = rows_in(*columns[0]); row < rows; ++row) {
    const auto append = [&](const auto& vector) {
      std::array<char, 32> digits;
      if (!std::isnan(static_cast<double>(vector[row])))
        text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), vector[row]));
      text += ',';
    };
    for (const Values* column : columns) std::visit(append, *column);
    text.back() = '\n';
    if (text.size() < std::size_t{1} << 20U && row + 1 < rows) continue;
    file.write(text);
    text.clear();
  }
}

}  // namespace

RowBlock::RowBlock(std::string_view packed) {
  const std::array<Values, 4> empty{std::vector<std::int32_t>(), std::vector<Index>(),
                                    std::vector<float>(), std::vector<double>()};
  for_each_column(packed,
                  [&](std::string_view name, const ColumnHeader& header, std::string_view bytes) {
                    columns_.push_back({std::string(name), empty.at(header.type)});
                    const auto copy = [&](auto& vector) {
                      vector.resize(bytes.size() / sizeof(vector[0]));
                      bytes.copy(reinterpret_cast<char*>(vector.data()), bytes.size());
                    };
                    std::visit(copy, columns_.back().values);
                  });
}

std::string RowBlock::pack() const {
  std::size_t most = 0;
  for (const Column& column : columns_)
    most += sizeof(ColumnHeader) + column.name.size() + 8 * rows_in(column.values);
  std::string packed;
  packed.reserve(most);
  for (const Column& column : columns_) {
    const ColumnHeader header{column.name.size(), column.values.index(),
                              static_cast<std::size_t>(rows_in(column.values))};
    append_bytes(packed, &header, 1);
    packed += column.name;
    std::visit([&](const auto& vector) { append_bytes(packed, vector.data(), vector.size()); },
               column.values);
  }
  return packed;
}

std::vector<double> RowBlock::reals(const std::string& name) const {
  const auto found = std::ranges::find(columns_, name, &Column::name);
  if (found == columns_.end()) return {};
  return std::visit(
      [](const auto& vector) { return std::vector<double>(vector.begin(), vector.end()); },
      found->values);
}

RowFile::RowFile(const Path& path) : path_(path), present_(outputs_.add(path)), file_(present_) {}

void RowFile::append(std::string_view packed) {
  const std::array size{std::ssize(packed)};
  file_.write(size);
  file_.write(packed);
  bytes_ += Index{sizeof(size)} + size[0];
  hash_.add(packed);
  for_each_column(packed, [&](std::string_view name, const ColumnHeader& header, std::string_view) {
    rows_[std::string(name)] += static_cast<Index>(header.rows);
  });
}

void RowFile::keep() {
  InputLedger::release(path_);  // What resume() read from it is in the new file too.
  outputs_.commit();
  present_ = path_;
  require_flushed(path_);
}

bool RowFile::resume(const Path& earlier, const Mark& mark) {
  std::error_code ignored;
  Hash found;
  return std::filesystem::exists(earlier, ignored) &&
         for_each_packed(earlier, mark.bytes, [&](std::string_view block) { found.add(block); }) &&
         found.value() == mark.hash &&
         for_each_packed(earlier, mark.bytes, [&](std::string_view block) { append(block); });
}

void RowFile::for_each_block(const Visit& visit) const {
  if (!for_each_packed(present_, bytes_, [&](std::string_view packed) { visit(RowBlock(packed)); }))
    fail(Status::data, "{}: the file has changed during the run", path_.string());
}

void RowFile::write_hdf5(Hdf5File& file, const Visit& visit) const {
  std::map<std::string, Index> written;
  for_each_block([&](const RowBlock& block) {
    if (visit) visit(block);
    for (const auto& column : block.columns()) {
      const auto write = [&]<class T>(const std::vector<T>& vector) {
        const auto [at, is_new] = written.try_emplace(column.name, 0);
        if (is_new) file.create(column.name, NumberType::of<T>(), {rows_.at(column.name)});
        file.write_part<T>(column.name, at->second, vector);
        at->second += std::ssize(vector);
      };
      std::visit(write, column.values);
    }
  });
}

void RowFile::write_csv(const Path& path, const std::string& table) const {
  OutputFile file(path);
  bool first = true;
  for_each_block([&](const RowBlock& block) {
    std::vector<const Values*> columns;
    std::vector<std::string> names;
    for (const auto& column : block.columns()) {
      if (!column.name.starts_with(table)) continue;
      columns.push_back(&column.values);
      names.push_back(column.name.substr(table.size()));
    }
    if (std::exchange(first, false)) file.write(fmt::format("{}\n", fmt::join(names, ",")));
    append_csv_rows(columns, file);
  });
}

}  // namespace recko::io
