#pragma once

#include "io/deck/deck.hpp"

namespace recko::io {

/// A deck with comments, for a user to finish.
class Draft {
 public:
  explicit Draft(std::string job) : job_(std::move(job)) {}

  void set(const std::string& key, const Deck::Value& value, const std::string& remark);
  void set_toml(const std::string& key, const std::string& value, const std::string& remark);
  void set_file(const std::string& key, const std::string& name, const std::string& remark);

  /// The line is a comment, and changes nothing until the user wants it.
  void offer(const std::string& key, const Deck::Value& example, const std::string& remark);

  /// The deck is refused until the user has given the value, or for a file, the key.
  void ask(const std::string& key, const std::string& remark);
  void ask_about(const std::string& name, const std::string& remark);

  /// Whether the key has been set or asked for.
  bool has(const std::string& key) const;
  int questions() const { return questions_; }

  std::string text() const;

 private:
  struct Line {
    std::string key;
    std::string value;
    std::string remark;
    bool is_offer = false;
  };

  std::string job_;
  std::vector<Line> lines_;
  int questions_ = 0;
};

}  // namespace recko::io
