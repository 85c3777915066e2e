#include "io/pet/events/hdf5_lists.hpp"

#include <cmath>
#include <future>
#include <numeric>

#include "core/base/error.hpp"
#include "core/pet/scanner/crystal_table.hpp"
#include "io/files/memory.hpp"

namespace recko::io {

std::vector<std::string> event_list_names() {
  std::vector<std::string> names{"crystal1", "crystal2", "time_s", "delayed"};
  for (const auto& list : event_real_lists) names.emplace_back(list.first);
  return names;
}

EventLists::EventLists(const Hdf5File& file, const std::string& group)
    : file_(file), plain_(file.name()), group_(group + '/') {
  for (const std::string& name : event_list_names()) {
    const std::string dataset = group_ + name;
    if (!name.starts_with("crystal") && !file.has(dataset)) continue;
    const Dimensions extents = file.dimensions(dataset);
    const Index size = std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies());
    if (lists_.empty()) size_ = size;
    if (size != size_)
      fail(Status::data, "{}: {} has {} values, but crystal1 has {}", file.name(), dataset, size,
           size_);
    are_vectors_ = are_vectors_ && std::ranges::count(extents, size) > 0;
    lists_[name] = {file.number_type(dataset),
                    size > 0 ? file.contiguous_offset(dataset) : std::nullopt};
  }
}

/// HDF5 has one thread copy the bytes, which is slower than a file in the page cache allows.
template <class T>
void EventLists::read(const std::string& name, Index first, std::span<T> values) const {
  const auto& [type, offset] = lists_.at(name);
  const Index count = std::ssize(values);
  if (count == size_ || !offset || type != NumberType::of<T>())
    return file_.read_part(group_ + name, count == size_ ? -1 : first, values);
  constexpr Index parts = 2;
  std::array<std::future<void>, parts> readers;
  for (Index i = 0; i < parts; ++i) {
    const Index begin = count * i / parts;
    readers[i] = std::async(std::launch::async, &InputFile::read<T>, &plain_,
                            *offset + (first + begin) * Index{sizeof(T)},
                            values.subspan(begin, count * (i + 1) / parts - begin));
  }
  for (auto& reader : readers) reader.get();
}

void EventLists::read_crystals(const std::string& name, Index first,
                               std::span<std::uint32_t> list) const {
  // What is negative becomes too large, and is then described below.
  const bool is_signed = lists_.at(name).type == NumberType::of<std::int32_t>();
  if (is_signed || lists_.at(name).type == NumberType::of<std::uint32_t>()) {
    is_signed
        ? read(name, first, std::span(reinterpret_cast<std::int32_t*>(list.data()), list.size()))
        : read(name, first, list);
    if (std::accumulate(list.begin(), list.end(), 0U, std::bit_or()) < pet::max_crystals) return;
  }
  std::vector<double> numbers(list.size());
  read(name, first, std::span(numbers));
  const auto bad = std::ranges::find_if(
      numbers, [](double n) { return !(n >= 0 && n < pet::max_crystals && n == std::floor(n)); });
  if (bad != numbers.end())
    fail(Status::data, "{}: event {} has the impossible {} {}", file_.name(),
         first + (bad - numbers.begin()), name, *bad);
  std::ranges::copy(numbers, list.begin());
}

void EventLists::read(Index first, Index count, pet::Events& events) const {
  if (count == size_)
    require_memory(8 * static_cast<double>(count) * static_cast<double>(lists_.size()),
                   file_.name());
  std::vector<std::future<void>> readers;
  for (const auto& [name, list] : event_crystal_lists) {
    (events.*list).resize(count);
    readers.push_back(std::async(std::launch::async, &EventLists::read_crystals, this, name, first,
                                 std::span(events.*list)));
  }
  const auto fill = [&](const char* name, auto& list) {
    if (!has(name)) return;
    list.resize(count);
    read(name, first, std::span(list));
  };
  fill("time_s", events.time_s);
  fill("delayed", events.delayed);
  for (const auto& [name, list] : event_real_lists) fill(name, events.*list);
  for (auto& reader : readers) reader.get();
}

}  // namespace recko::io
