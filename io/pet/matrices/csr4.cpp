#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/common/format.hpp"
#include "io/pet/images/placing.hpp"
#include "io/pet/matrices/stored_rows.hpp"

namespace recko::io {
namespace {

constexpr Index header_bytes = 28;
constexpr Index largest_scanner_block = Index{1} << 20;

/// Reads the fields of a header one after another.
class Fields {
 public:
  Fields(const InputFile& file, Index offset, Index end)
      : file_(file), offset_(offset), end_(end) {}

  template <class T>
  T next() {
    if (offset_ + Index{sizeof(T)} > end_) wrong_length();
    T value{};
    file_.read(offset_, std::span(&value, 1));
    offset_ += sizeof(T);
    return value;
  }

  double length() { return as_written(next<float>()); }

  std::vector<double> gaps() {
    std::vector<double> values;
    for (Index count = next<std::uint32_t>(); count > 1; --count) values.push_back(length());
    return values;
  }

  void finish() const {
    if (offset_ != end_) wrong_length();
  }

 private:
  [[noreturn]] void wrong_length() const {
    fail(Status::data,
         "{}: the scanner block's length does not agree with its layers, crystals and rings",
         file_.name());
  }

  const InputFile& file_;
  Index offset_;
  Index end_;
};

void read_scanner_block(const InputFile& file, Index bytes, Index rows, Index columns,
                        Matrix& matrix) {
  Fields fields(file, header_bytes, header_bytes + bytes);
  pet::Scanner scanner;
  for (Index count = fields.next<std::uint32_t>(); count > 0; --count) {
    pet::Scanner::Layer& layer = scanner.layers.emplace_back();
    for (double* value : {&layer.depth_mm, &layer.width_mm, &layer.height_mm, &layer.radius_mm,
                          &layer.attenuation_per_mm}) {
      *value = fields.length();
    }
  }
  scanner.modules = fields.next<std::uint32_t>();
  scanner.crystal_gaps_mm = fields.gaps();
  scanner.ring_gaps_mm = fields.gaps();
  Point voxel_mm{};
  for (double& size : voxel_mm) size = fields.length();
  Shape shape{};
  for (Index& size : shape) size = fields.next<std::uint32_t>();
  fields.finish();

  const Grid grid = Grid::centred(shape, voxel_mm);
  if (!grid.valid() || grid.voxels() != columns) {
    fail(Status::data,
         "{}: its grid of {} x {} x {} voxels of {:g} x {:g} x {:g} mm does not fit its {} columns",
         file.name(), shape[0], shape[1], shape[2], voxel_mm[0], voxel_mm[1], voxel_mm[2], columns);
  }
  matrix.grid = grid;
  // The format needs a scanner even for a matrix that has none.
  if (scanner.valid() && scanner.rows() == rows) matrix.geometry = scanner;
}

std::vector<std::uint32_t> scanner_block(const Matrix& matrix) {
  const auto* known = std::get_if<pet::Scanner>(&matrix.geometry);
  const pet::Scanner scanner = known != nullptr ? *known : pet::Scanner{{{}}, 1, {}, {}};
  const Grid grid = matrix.grid.value_or(Grid{{matrix.rows->columns(), 1, 1}});
  std::vector<std::uint32_t> words;
  const auto add_count = [&](Index count) {
    words.push_back(narrow<std::uint32_t>(count, "a size"));
  };
  const auto add_lengths = [&](const auto& lengths) {
    for (const double mm : lengths)
      words.push_back(std::bit_cast<std::uint32_t>(static_cast<float>(mm)));
  };
  add_count(std::ssize(scanner.layers));
  for (const auto& l : scanner.layers) {
    add_lengths(std::array{l.depth_mm, l.width_mm, l.height_mm, l.radius_mm, l.attenuation_per_mm});
  }
  add_count(scanner.modules);
  add_count(scanner.across());
  add_lengths(scanner.crystal_gaps_mm);
  add_count(scanner.rings());
  add_lengths(scanner.ring_gaps_mm);
  add_lengths(grid.voxel_mm);
  for (const Index size : grid.shape) add_count(size);
  return words;
}

Matrix read_csr4(const Path& path) {
  auto file = std::make_unique<InputFile>(path);
  const std::string name = file->name();
  file->require_size(header_bytes, "a .csr4 header", false);
  Fields header(*file, 4, header_bytes);
  const int version = header.next<std::uint8_t>();
  const int symmetry = header.next<std::uint8_t>();
  header.next<std::uint16_t>();
  const Index rows = header.next<std::uint32_t>();
  const Index columns = header.next<std::uint32_t>();
  const auto entries = header.next<std::uint64_t>();
  const Index block = header.next<std::uint32_t>();
  if (version != 4)
    fail(Status::data, "{}: it is version {} of the PCSR format; only version 4 is known", name,
         version);
  if (symmetry != 0) {
    fail(Status::data,
         "{}: its symmetry flags ({}) say that mirrored entries were left out, and the format does "
         "not say "
         "how to restore them; store the full matrix",
         name, symmetry);
  }
  if (block > largest_scanner_block)
    fail(Status::data, "{}: its scanner block has {} bytes, and may have at most 1 MB", name,
         block);
  const Index first_pair = header_bytes + block + 8 * rows;
  file->require_size(static_cast<double>(first_pair) + 8 * static_cast<double>(entries),
                     "its header", true);
  check_matrix_shape(name, rows, columns);

  Matrix matrix;
  read_scanner_block(*file, block, rows, columns, matrix);
  std::vector<Index> starts(rows + 1);
  file->read(header_bytes + block, std::span(starts).subspan(1));
  matrix.rows =
      std::make_unique<StoredRows>(name, std::move(starts), columns, static_cast<Index>(entries),
                                   paired_entries(std::move(file), first_pair));
  return matrix;
}

void write_csr4(const Path& path, const Matrix& matrix) {
  const RowSource& source = *matrix.rows;
  const std::vector<Index> starts = row_starts(source);
  const std::vector<std::uint32_t> block = scanner_block(matrix);
  OutputFile file(path);
  file.write(std::array<char, 8>{'P', 'C', 'S', 'R', 4, 0, 0, 0});
  file.write(std::array{narrow<std::uint32_t>(source.rows(), "the row count for .csr4"),
                        static_cast<std::uint32_t>(source.columns())});
  file.write(std::array{starts.back()});
  file.write(std::array{static_cast<std::uint32_t>(4 * block.size())});
  file.write(block);
  file.write(std::span(starts).subspan(1));
  std::vector<EntryPair> pairs;
  for_each_stretch(source, [&](Index, const RowBuffer& rows) {
    const RowEntries entries = rows.all();
    pairs.resize(entries.values.size());
    for (std::size_t i = 0; i < pairs.size(); ++i)
      pairs[i] = {entries.columns[i], entries.values[i]};
    file.write(pairs);
  });
}

}  // namespace

extern const Format csr4_format{
    .name = "PCSR (.csr4)",
    .content = Content::matrix,
    .endings = ".csr4",
    .recognises = [](auto& start) { return start.bytes.starts_with("PCSR"); },
    .read_matrix = [](auto& in) { return read_csr4(in.path); },
    .read_geometry = [](auto& path) { return read_csr4(path).geometry; },
    .write_matrix = [](auto& out, auto& to, auto& a) { write_csr4(out.add(to.path), a); }};

}  // namespace recko::io
