#pragma once

#include "app/jobs/pet/settings/settings.hpp"
#include "core/base/hash.hpp"
#include "core/pet/data/event_rows.hpp"
#include "core/pet/scanner/crystal_table.hpp"

namespace recko::pet {

/// The deck's events. A large file is read in chunks, of which ranks take turns, and only a random
/// sample is kept.
class EventFile {
 public:
  EventFile(const Run& run, CrystalTable table);

  /// All of them, or the sample, which also has the extremes of their times and times of flight.
  Events& held() { return held_; }
  const Events& held() const { return held_; }
  bool is_whole() const { return chunks_ == 1; }
  void read_whole();

  Index size() const { return is_whole() ? held_.size() : size_; }
  Index delayed_count() const { return is_whole() ? held_.delayed_count() : delayed_; }
  Hash content() const;

  /// How many events each that is held stands for.
  double stride() const {
    return static_cast<double>(size()) / std::max(1.0, static_cast<double>(held_.size()));
  }

  /// False if each crystal that has an efficiency is known to have counts.
  bool may_have_unlit(std::span<const float> efficiencies) const;

  Index chunks() const { return chunks_; }
  bool is_own(Index chunk) const { return chunk % world_.size() == world_.rank(); }

  /// [chunk], unless the file is whole.
  const std::vector<double>& chunk_sizes() const { return chunk_sizes_; }

  using Visit = std::function<void(const Events& chunk, Index number)>;
  void for_each_own_chunk(const Visit& visit) const { read(true, visit); }
  EventLoop loop() const;

 private:
  void read(bool only_own, const Visit& visit) const;

  const Communicator& world_;
  std::string name_;
  CrystalTable table_;
  unsigned kinds_;
  Events held_;
  Index chunks_ = 1;
  Index size_ = 0;
  Index delayed_ = 0;
  std::uint64_t content_ = 0;
  std::vector<double> chunk_sizes_;
  std::vector<float> lit_;
};

/// Every rank reads all of the file.
void for_each_prompt(
    const EventFile& file, const Cuts& cuts,
    const std::function<void(const Events& chunk, Index event, Index frame)>& visit);

/// The same for about `size` of each frame's `prompts`, at even steps.
void for_some_prompts(
    const EventFile& file, const Cuts& cuts, std::span<const double> prompts, double size,
    const std::function<void(const Events& chunk, Index event, Index frame)>& visit);

}  // namespace recko::pet
