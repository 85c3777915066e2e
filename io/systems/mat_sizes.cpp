#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/error.hpp"
#include "io/systems/system_formats.hpp"

namespace recko::io {
namespace {

constexpr int deepest_variable = 32;
constexpr Index most_axes = 32;

/// The bytes of one variable, unpacked if need be.
class MatStream {
 public:
  MatStream(const InputFile& file, Index offset, Index bytes, bool packed, bool big_endian)
      : file_(file), offset_(offset), end_(offset + bytes), packed_(packed), big_(big_endian) {
    if (packed_ && inflateInit(&zlib_) != Z_OK) throw std::bad_alloc();
  }
  ~MatStream() {
    if (packed_) inflateEnd(&zlib_);
  }
  MatStream(const MatStream&) = delete;
  MatStream& operator=(const MatStream&) = delete;

  [[noreturn]] void refuse(const char* cause) const {
    fail(Status::data, "{}: it is damaged: a variable {}", file_.name(), cause);
  }

  Index position() const { return position_; }

  Index word() {
    std::array<Bytef, 4> bytes{};
    read(bytes);
    if (!big_) std::ranges::reverse(bytes);
    Index value = 0;
    for (const Bytef byte : bytes) value = value << 8 | byte;
    return value;
  }

  void skip_to(Index position) {
    if (!packed_) {
      offset_ += position - std::exchange(position_, position);
      if (offset_ > end_) refuse("is cut off");
    }
    std::vector<Bytef> bytes(std::clamp<Index>(position - position_, 0, 1 << 16));
    while (position_ < position)
      read(std::span(bytes).first(std::min(std::ssize(bytes), position - position_)));
  }

 private:
  void read(std::span<Bytef> bytes) {
    position_ += std::ssize(bytes);
    if (!packed_) return fetch(bytes);
    zlib_.next_out = bytes.data();
    zlib_.avail_out = bytes.size();
    while (zlib_.avail_out > 0) {
      if (zlib_.avail_in == 0) {
        input_.resize(std::min<Index>(end_ - offset_, 1 << 16));
        fetch(input_);
        zlib_.next_in = input_.data();
        zlib_.avail_in = input_.size();
      }
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      if (status != Z_OK && (status != Z_STREAM_END || zlib_.avail_out > 0))
        refuse("cannot be unpacked");
    }
  }

  void fetch(std::span<Bytef> bytes) {
    if (std::ssize(bytes) > end_ - offset_) refuse("is cut off");
    file_.read(offset_, bytes);
    offset_ += std::ssize(bytes);
  }

  const InputFile& file_;
  Index offset_;
  Index end_;
  bool packed_;
  bool big_;
  Index position_ = 0;
  z_stream zlib_{};
  std::vector<Bytef> input_;
};

/// The tag of an element. The stream stands at its data, and the next element starts at `end`.
struct MatElement {
  Index type;
  Index bytes;
  Index end;

  MatElement(MatStream& stream, Index limit) : type(stream.word()) {
    // Up to four bytes of data share their eight with a short tag.
    const bool small = type >> 16 != 0;
    bytes = small ? type >> 16 : stream.word();
    type &= 0xffff;
    if (type > MAT_T_UTF32) stream.refuse("has a part of an unknown type");
    if ((small && bytes > 4) || stream.position() + bytes > limit)
      stream.refuse("has a part that is longer than itself");
    end = std::min(limit, stream.position() + (small ? 4 : divide_up(bytes, 8) * 8));
  }

  /// Of each number; 0 if it holds none.
  Index width() const {
    const bool numeric = type >= MAT_T_INT8 && type <= MAT_T_UINT64;
    return numeric ? static_cast<Index>(Mat_SizeOf(static_cast<matio_types>(type))) : 0;
  }
  Index numbers() const { return width() > 0 && bytes % width() == 0 ? bytes / width() : -1; }
};

class MatVariableCheck {
 public:
  /// Passes over the variable at the stream's position.
  MatVariableCheck(MatStream& stream, Index limit, int depth)
      : stream_(stream), whole_(stream, limit), depth_(depth) {
    if (depth > deepest_variable) stream.refuse("is nested more than 32 deep");
    if (whole_.type != MAT_T_MATRIX) stream.refuse("is no array");
    if (whole_.bytes > 0) check();
    if (depth > 0) stream.skip_to(whole_.end);
  }

 private:
  void require(bool fits) const {
    if (!fits) stream_.refuse("does not have the data that its sizes call for");
  }

  MatElement pass() {
    const MatElement element(stream_, whole_.end);
    stream_.skip_to(element.end);
    return element;
  }

  /// The library does not pass over names of another type, and then takes data for sizes.
  Index pass_names() {
    const MatElement names = pass();
    if (names.type != MAT_T_INT8) stream_.refuse("has a name that is not text");
    return names.bytes;
  }

  /// The library counts on four bytes for each, and with any other width takes data for sizes.
  Index pass_indices() {
    const MatElement indices = pass();
    if (indices.width() != 4) stream_.refuse("has indices that are not of 32 bits");
    require(indices.numbers() >= 0);
    return indices.numbers();
  }

  std::vector<Index> words() {
    const MatElement element(stream_, whole_.end);
    require((element.type == MAT_T_INT32 || element.type == MAT_T_UINT32) &&
            element.numbers() >= 1 && element.numbers() <= most_axes);
    std::vector<Index> values(element.numbers());
    for (Index& value : values) value = stream_.word();
    stream_.skip_to(element.end);
    return values;
  }

  void check_members(double count) {
    for (; count > 0 && stream_.position() < whole_.end; --count)
      const MatVariableCheck member(stream_, whole_.end, depth_ + 1);
    require(count == 0);
  }

  void check() {
    const std::vector<Index> flags = words();
    require(flags.size() == 2);
    const Index kind = flags[0] & 0xff;
    const bool complex = (flags[0] & MAT_F_COMPLEX) != 0;
    if (kind == MAT_C_OPAQUE || kind == MAT_C_OBJECT) {
      while (stream_.position() < whole_.end) pass();
      return;
    }
    const std::vector<Index> sizes = words();
    require(sizes.size() >= 2);
    double count = 1;
    for (const Index size : sizes) count *= static_cast<double>(size);
    pass_names();
    if (kind == MAT_C_CELL || kind == MAT_C_FUNCTION) {
      check_members(count);
    } else if (kind == MAT_C_STRUCT) {
      const Index name_length = words()[0];
      const Index fields = pass_names() / std::max<Index>(1, name_length);
      check_members(count * static_cast<double>(fields));
    } else if (kind == MAT_C_CHAR) {
      // Some writers give a few blanks no data.
      const Index bytes = stream_.position() < whole_.end ? pass().bytes : 0;
      require(count <= static_cast<double>(std::max<Index>(8, bytes)));
    } else if (kind == MAT_C_SPARSE) {
      check_sparse(sizes[1], complex);
    } else {
      require(kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64);
      for (int part = complex ? 2 : 1; part > 0; --part)
        require(static_cast<double>(stream_.position() < whole_.end ? pass().numbers() : 0) ==
                count);
    }
  }

  void check_sparse(Index columns, bool complex) {
    pass_indices();
    require(pass_indices() == columns + 1);
    // MATLAB tags the bytes of a logical matrix as doubles.
    const MatElement values = pass();
    require(values.width() > 0);
    if (!complex) return;
    const MatElement imaginary = pass();
    require(imaginary.numbers() == values.numbers() && values.numbers() >= 0);
  }

  MatStream& stream_;
  MatElement whole_;
  int depth_;
};

}  // namespace

void check_mat_sizes(const InputFile& file) {
  const std::string head = file.head(128);
  const bool big_endian = head.ends_with("MI");
  if (head.size() < 128 || head[big_endian ? 124 : 125] == 2) return;  // Version 7.3 is HDF5.
  if (head[big_endian ? 124 : 125] != 1 || head[big_endian ? 125 : 124] != 0)
    fail(Status::data, "{}: its version of the MAT format is unknown", file.name());
  for (Index at = 128; at + 8 <= file.size();) {
    MatStream tag(file, at, 8, false, big_endian);
    const bool packed = tag.word() == MAT_T_COMPRESSED;
    const Index bytes = tag.word();
    file.require_size(static_cast<double>(at + 8 + bytes), "a variable's header", false);
    MatStream stream(file, packed ? at + 8 : at, packed ? bytes : bytes + 8, packed, big_endian);
    const MatVariableCheck variable(stream, packed ? Index{1} << 33 : bytes + 8, 0);
    at += 8 + bytes;
  }
}

}  // namespace recko::io
