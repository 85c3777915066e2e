#include "core/pet/image/image_kernels.hpp"
#include "core/pet/scanner/columns.hpp"
#include "core/pet/sensitivity/column_adder.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"

namespace recko::pet {
namespace {

/// A bin of the longest line is as long as a voxel.
Index bins_for(const Columns& columns, const Grid& grid) {
  double radius = 0;
  for (const auto& [x, y] : columns.places) radius = std::max(radius, std::hypot(x, y));
  const double bins = 2 * radius / std::min(grid.voxel_mm[0], grid.voxel_mm[1]);
  return round_up(static_cast<Index>(std::clamp(bins, 64.0, 1024.0)), 4);
}

/// Calls visit(bin, plane, part of the bin) for the bins [first, first + count) of a pair.
template <class Visit>
void for_each_part(const Grid& grid, Index bins, double from_z, double to_z, Index first,
                   Index count, const Visit& visit) {
  const Grid strip{{count, 1, grid.shape[2]},
                   {1, 1, grid.voxel_mm[2]},
                   {static_cast<double>(first) + 0.5, 0, grid.origin_mm[2]}};
  const Path path({{0, 0, from_z}, {static_cast<double>(bins), 0, to_z}});
  trace(strip, path, [&](const Shape& at, double in, double out, double share) {
    visit(first + at[0], at[2], static_cast<float>(share * (out - in) * path.direction[0]));
  });
}

/// Joins the rows that `make(item, entries, ends of rows)` appends for each item.
template <class Entry, class Make>
std::vector<std::vector<Entry>> make_rows(Index items, std::vector<Index>& firsts,
                                          const Make& make) {
  std::vector<std::vector<Entry>> pieces(host_threads());
  std::vector<std::vector<Index>> ends(host_threads());
  for_each_thread("pet::columns::parts", [&](int thread) {
    const auto [begin, end] = share_of(thread, items);
    for (Index i = begin; i < end; ++i) {
      make(i, pieces[thread], ends[thread]);
      // Pages that stay untouched cost nothing, but each size that a vector outgrows may be kept.
      if (i == begin) pieces[thread].reserve(2 * (end - begin) * pieces[thread].size());
    }
  });
  firsts = {0};
  for (const auto& own : ends) {
    const Index before = firsts.back();
    for (const Index end : own) firsts.push_back(before + end);
  }
  return pieces;
}

template <class T, class Entry, class Field>
Array<T> joined(Memory memory, const std::vector<std::vector<Entry>>& pieces, Index size,
                const Field& field) {
  Array<T> all(memory, "pet::columns::parts", size);
  T* next = all.data();
  for (const auto& piece : pieces) {
    std::vector<T> values(piece.size());
    std::ranges::transform(piece, values.begin(), field);
    copy_bytes(memory, next, Memory::host, values.data(), std::span(values).size_bytes());
    next += values.size();
  }
  return all;
}

class ColumnSum final : public PairSum {
 public:
  ColumnSum(const PairModel& model, Columns columns, Place place)
      : model_(model),
        columns_(std::move(columns)),
        place_(place),
        memory_(memory_of(place)),
        weights_(place, model.lines, model.solid_angle, model.efficiencies),
        crystals_(memory_, "pet::columns::crystals", columns_.crystals),
        image_(memory_, "pet::columns::image", round_up(model.projection.grid.voxels(), 8)) {
    image_.zero();
    std::vector<LevelPair> pairs;
    for (const auto& [first, second] : columns_.level_pairs) {
      const double apart = columns_.levels_mm[second] - columns_.levels_mm[first];
      pairs.push_back({first, second, static_cast<float>(apart * apart)});
    }
    pairs_ = {memory_, "pet::columns::pairs", pairs};
    work_.weight = weights_.view();
    work_.crystals = crystals_.data();
    work_.levels = std::ssize(columns_.levels_mm);
    work_.pairs = pairs_.data();
    work_.pair_count = pairs_.size();
    work_.grid = model.projection.grid;
    work_.bins = bins_for(columns_, work_.grid);
    prepare_image_parts();
    if (model.map != nullptr) prepare_map(without_air(*model.map));
    list_lines();
    adder_ = place == Place::device ? make_device_columns(work_) : make_host_columns(work_);
  }

  void add(Index piece, Index pieces) override {
    const Index first = std::ssize(reaches_) * piece / pieces;
    const Index count = std::ssize(reaches_) * (piece + 1) / pieces - first;
    GroupFactors factors;
    if (model_.tables != nullptr)
      factors = [&](const ColumnLine* lines, float* values) { look_up(lines, values); };
    const auto lines = std::span(lines_).subspan(first * group_lines, count * group_lines);
    const auto reaches = std::span(reaches_).subspan(first, count);
    adder_->add(lines, reaches, factors, image_.span());
  }

  std::vector<float> image() const override {
    const Grid& grid = work_.grid;
    const Array<float> plain(memory_, "pet::columns::plain", grid.voxels());
    transpose(place_, grid.shape[2], image_.span().first(grid.voxels()), plain.span());
    std::vector<float> values = plain.to_vector();
    const Index plane = grid.shape[0] * grid.shape[1];
    std::vector<Index> beyond;
    for (Index i = 0; i < plane; ++i) {
      const Point centre = grid.centre(grid.indices(i));
      if (!within_radius(centre[0], centre[1], fov_radius_mm())) beyond.push_back(i);
    }
    for (Index first = 0; first < grid.voxels(); first += plane) {
      for (const Index i : beyond) values[first + i] = 0;
    }
    return values;
  }

  void set_image(std::span<const float> image) override { set_turned(work_.grid, image, image_); }

 private:
  double fov_radius_mm() const { return rays_of(model_.projection.matrix)->fov_radius_mm(); }

  void set_turned(const Grid& grid, std::span<const float> values, const Array<float>& to) const {
    const Array<float> plain(memory_, "pet::columns::plain", values);
    transpose(place_, grid.shape[0] * grid.shape[1], plain.span(), to.span());
    fence(place_);
  }

  template <class Visit>
  void parts_of(Index pair, const Grid& grid, Index first, Index count, const Visit& visit) const {
    const auto [from, to] = columns_.level_pairs[pair];
    for_each_part(grid, work_.bins, columns_.levels_mm[from], columns_.levels_mm[to], first, count,
                  visit);
  }

  void prepare_image_parts() {
    using Entry = std::pair<std::int32_t, std::array<float, 4>>;
    std::vector<Index> firsts;
    const auto pieces =
        make_rows<Entry>(work_.bins / 4, firsts, [&](Index quad, auto& all, auto& ends) {
          std::vector<std::vector<Entry>> rows(work_.grid.shape[2]);
          for (std::int32_t pair = 0; pair < work_.pair_count; ++pair) {
            parts_of(pair, work_.grid, 4 * quad, 4, [&](Index bin, Index plane, float part) {
              if (rows[plane].empty() || rows[plane].back().first != pair)
                rows[plane].emplace_back(pair, std::array<float, 4>{});
              rows[plane].back().second[bin % 4] += part;
            });
          }
          for (const auto& row : rows) {
            all.insert(all.end(), row.begin(), row.end());
            ends.push_back(std::ssize(all));
          }
        });
    first_part_ = {memory_, "pet::columns::first_part", firsts};
    part_pairs_ = joined<std::int32_t>(memory_, pieces, firsts.back(), &Entry::first);
    parts_ = joined<Floats<4>>(memory_, pieces, firsts.back(),
                               [](const Entry& entry) { return Floats<4>{entry.second}; });
    work_.first_part = first_part_.data();
    work_.part_pairs = part_pairs_.data();
    work_.parts = parts_.data();
  }

  void prepare_map(const MuMap& map) {
    std::vector<Index> firsts;
    const auto pieces =
        make_rows<MuPart>(work_.pair_count, firsts, [&](Index pair, auto& all, auto& ends) {
          const Index first = std::ssize(all);
          parts_of(pair, map.grid, 0, work_.bins, [&](Index bin, Index plane, float part) {
            all.push_back({static_cast<std::int32_t>(bin * map.grid.shape[2] + plane), part});
          });
          // A pair along a face comes as one side after the other.
          if (columns_.level_pairs[pair][0] == columns_.level_pairs[pair][1])
            std::ranges::sort(std::span(all).subspan(first), {}, &MuPart::element);
          ends.push_back(std::ssize(all));
        });
    first_mu_part_ = {memory_, "pet::columns::first_mu_part", firsts};
    mu_parts_ = joined<MuPart>(memory_, pieces, firsts.back(), std::identity());
    mu_ = {memory_, "pet::columns::mu", map.grid.voxels()};
    set_turned(map.grid, map.values, mu_);
    work_.mu_grid = map.grid;
    work_.mu = mu_.data();
    work_.first_mu_part = first_mu_part_.data();
    work_.mu_parts = mu_parts_.data();
  }

  /// Widens `bins` to those in which the line meets the grid.
  void widen(std::array<std::int32_t, 2>& bins, const ColumnLine& line, const Grid& grid) const {
    const double z = grid.origin_mm[2];
    Path path({{line.from[0], line.from[1], z}, {line.to[0], line.to[1], z}});
    const double per_mm = static_cast<double>(work_.bins) / path.end;
    if (path.clip(grid, norm(grid.voxel_mm)).length() == 0) return;
    bins = {std::min(bins[0], static_cast<std::int32_t>(path.begin * per_mm)),
            std::max(bins[1], static_cast<std::int32_t>(path.end * per_mm) + 1)};
  }

  /// The lines of a group run side by side.
  void list_lines() {
    const Index count = std::ssize(columns_.places);
    std::vector<std::pair<double, ColumnLine>> found;
    for (std::int32_t a = 0; a < count; ++a) {
      for (std::int32_t b = 0; b < a; ++b) {
        if (!columns_.may_meet(model_.lines, a, b)) continue;
        const bool is_upward = columns_.places[a][1] < columns_.places[b][1];
        const auto [first, second] = is_upward ? std::pair(a, b) : std::pair(b, a);
        const auto& from = columns_.places[first];
        const auto& to = columns_.places[second];
        const double x = to[0] - from[0];
        const double y = to[1] - from[1];
        const double offset = (x * from[1] - y * from[0]) / std::hypot(x, y);
        if (std::abs(offset) > fov_radius_mm() + norm(work_.grid.voxel_mm)) continue;
        const double view = std::round(std::atan2(y, x) * static_cast<double>(count) / 8);
        found.emplace_back(
            1e7 * view + offset,
            ColumnLine{from, to, first, second, static_cast<float>(1 / (x * x + y * y))});
      }
    }
    std::ranges::sort(found, {}, [](const auto& entry) {
      return std::tuple(entry.first, entry.second.first, entry.second.second);
    });
    for (const auto& [place, line] : found) {
      if (lines_.size() % group_lines == 0) reaches_.push_back({{1 << 30, 0}, {1 << 30, 0}});
      lines_.push_back(line);
      widen(reaches_.back().image, line, work_.grid);
      if (work_.mu != nullptr) widen(reaches_.back().mu, line, work_.mu_grid);
    }
    lines_.resize(reaches_.size() * group_lines, {{}, {}, -1, -1, 0});
  }

  void look_up(const ColumnLine* lines, float* factors) const {
    for (const ColumnLine& line : std::span(lines, group_lines)) {
      float* next = factors++;
      for (const auto& [from, to] : columns_.level_pairs) {
        const Index a = line.first >= 0 ? columns_.crystals[line.first * work_.levels + from] : -1;
        const Index b = a >= 0 ? columns_.crystals[line.second * work_.levels + to] : -1;
        *next = b >= 0 ? static_cast<float>(model_.tables->at(
                             0, {.bin = model_.lines.row(a, b), .first = a, .second = b}))
                       : 0;
        next += group_lines;
      }
    }
  }

  PairModel model_;
  Columns columns_;
  Place place_;
  Memory memory_;
  PairWeights weights_;
  Array<std::int32_t> crystals_;
  Array<float> image_;  // With z fastest.
  Array<LevelPair> pairs_;
  Array<float> mu_;
  Array<Index> first_mu_part_;
  Array<MuPart> mu_parts_;
  Array<Index> first_part_;
  Array<std::int32_t> part_pairs_;
  Array<Floats<4>> parts_;
  ColumnWork work_{};
  std::vector<ColumnLine> lines_;
  std::vector<GroupReach> reaches_;
  std::unique_ptr<ColumnAdder> adder_;
};

}  // namespace

std::unique_ptr<PairSum> sum_by_columns(const PairModel& model, Place place) {
  auto columns = model.has_one_ray ? columns_of(model.lines) : std::nullopt;
  return columns ? std::make_unique<ColumnSum>(model, std::move(*columns), place) : nullptr;
}

std::optional<std::array<double, 2>> bytes_for_columns(const PairModel& model, bool gpu) {
  const auto columns = model.has_one_ray ? columns_of(model.lines) : std::nullopt;
  if (!columns) return std::nullopt;
  const Grid& grid = model.projection.grid;
  const auto bins = static_cast<double>(bins_for(*columns, grid));
  const auto pairs = static_cast<double>(columns->level_pairs.size());
  double rise = 0;
  for (const auto& [from, to] : columns->level_pairs)
    rise += std::abs(columns->levels_mm[to] - columns->levels_mm[from]);
  const Grid map = model.map != nullptr ? model.map->grid : Grid{{0, 0, 0}};
  const double parts = 20 * (pairs * bins / 4 + rise / grid.voxel_mm[2]) +
                       (model.map != nullptr ? 8 * (pairs * bins + rise / map.voxel_mm[2]) : 0);
  const double floats =
      group_lines * (pairs + bins * static_cast<double>(grid.shape[2] + map.shape[2]));
  const double image = 4 * static_cast<double>(grid.voxels());
  const double lines = 24 * std::pow(columns->places.size(), 2);
  if (!gpu)
    return std::array{parts + lines + 3 * image + host_threads() * (image + 4 * floats), 0.0};
  return std::array{lines + std::max(parts, image),
                    parts + 4 * image + 4 * floats * static_cast<double>(groups_in_batch(floats))};
}

}  // namespace recko::pet
