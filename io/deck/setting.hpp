#pragma once

// A deck's keys as typed values, which still know where they were given.

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/grid.hpp"
#include "io/deck/deck.hpp"

namespace recko::io {

/// A key or a section. Its deck must outlive it.
class Mention {
 public:
  Mention(const Deck& deck, std::string name) : deck_(&deck), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  bool given() const { return deck_->given(name_); }
  bool changed() const { return deck_->changed(name_); }
  [[noreturn]] void refuse(const std::string& cause) const { deck_->refuse(name_, cause); }

 protected:
  /// A key of this section.
  Mention at(const char* key) const { return {*deck_, name_ + '.' + key}; }

  const Key& definition() const {
    const auto found = std::ranges::find(deck_->schema(), name_, &Key::name);
    if (found == deck_->schema().end()) fail(Status::internal, "there is no key {}", name_);
    return *found;
  }

  const Deck* deck_;
  std::string name_;

  friend class ResolvedDeck;
};

/// A key's value or its default, if it has either. An enum follows the order of the key's choices.
/// A Point is three numbers, or one for all axes.
template <class T>
class Setting : public Mention {
 public:
  Setting(Mention key) : Mention(std::move(key)) {
    const auto& choices = definition().choices;
    if constexpr (std::is_enum_v<T>) {
      if (const auto word = deck_->find<std::string>(name_))
        value_ = static_cast<T>(std::ranges::find(choices, *word) - choices.begin());
    } else if constexpr (std::is_same_v<T, Point>) {
      const auto list = deck_->find<std::vector<double>>(name_);
      if (list && list->size() != 1 && list->size() != 3) refuse("needs one value, or three");
      if (list) value_ = Point{list->front(), (*list)[list->size() / 2], list->back()};
    } else {
      value_ = deck_->find<T>(name_);
    }
  }

  /// Fails if there is no value.
  const T& operator*() const {
    if (!value_) refuse("is needed");
    return *value_;
  }
  const T* operator->() const { return &**this; }

  const std::optional<T>& optional() const { return value_; }
  T value_or(const T& otherwise) const { return value_.value_or(otherwise); }
  bool is(const T& value) const { return value_ == value; }

  explicit operator bool() const
    requires(!std::is_same_v<T, bool>)
  {
    return value_.has_value();
  }

 private:
  std::optional<T> value_;
};

/// A deck and the defaults that a run has worked out from its data, for the files that it writes.
class ResolvedDeck {
 public:
  explicit ResolvedDeck(Deck deck) : deck_(std::move(deck)) {}

  /// The key's value. If it has none, that is `worked_out` from now on.
  template <class T>
  T get_or(const std::string& name, const T& worked_out) {
    deck_.entries_.try_emplace(name, Deck::Entry{worked_out, "", false});
    return deck_.get<T>(name);
  }

  template <class T>
  T get_or(const Setting<T>& setting, const std::type_identity_t<T>& worked_out) {
    if constexpr (std::is_enum_v<T>) {
      get_or(setting.name(), setting.definition().choices.at(static_cast<std::size_t>(worked_out)));
    } else if constexpr (std::is_same_v<T, Point>) {
      get_or(setting.name(), std::vector(worked_out.begin(), worked_out.end()));
    } else {
      get_or(setting.name(), worked_out);
    }
    return setting.value_or(worked_out);
  }

  std::string text() const { return deck_.resolved(); }

 private:
  Deck deck_;
};

}  // namespace recko::io
