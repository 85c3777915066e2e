// GATE's trees, through ROOT's own library. A build without it has no_root.cpp instead.

#include <TError.h>
#include <TFile.h>
#include <TKey.h>
#include <TLeafC.h>
#include <TSystem.h>
#include <TTree.h>
#include <fmt/ranges.h>

#include <set>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "io/files/text.hpp"
#include "io/pet/gate/gate.hpp"

namespace recko::io {
namespace {

/// ROOT reports damage only by printing it, and would take over the signals.
std::string& root_complaint() {
  static std::string first;
  [[maybe_unused]] static const bool is_set_up = [] {
    gSystem->ResetSignals();
    SetErrorHandler([](int level, Bool_t, const char*, const char* text) {
      if (level >= kError && first.empty()) first = printable(text);
    });
    return true;
  }();
  return first;
}

class TreeRows final : public GateRows {
 public:
  TreeRows(std::unique_ptr<TFile> file, TTree& tree, std::string name)
      : file_(std::move(file)), tree_(tree), name_(std::move(name)) {
    for (TObject* item : *tree.GetListOfLeaves()) {
      leaves_.push_back(static_cast<TLeaf*>(item));
      names_.emplace_back(leaves_.back()->GetBranch()->GetName());
    }
  }

  const std::vector<std::string>& names() const override { return names_; }
  bool next() override { return ++row_ < tree_.GetEntries(); }
  double number(Index column) override { return loaded(column).GetValue(); }

  std::uint64_t label(Index column) override {
    const TLeaf& leaf = loaded(column);
    const auto* text = dynamic_cast<const TLeafC*>(&leaf);
    return Hash()
        .add(text != nullptr ? text->GetValueString() : fmt::format("{}", leaf.GetValue()))
        .value();
  }

  std::string place() const override {
    return fmt::format(": entry {} of the tree {}", row_, tree_.GetName());
  }

 private:
  const TLeaf& loaded(Index column) {
    if (leaves_[column]->GetBranch()->GetEntry(row_) <= 0 || !root_complaint().empty())
      fail(Status::data, "{}{}: {} is damaged: {}", name_, place(), names_[column],
           root_complaint());
    return *leaves_[column];
  }

  std::unique_ptr<TFile> file_;
  TTree& tree_;  // The file owns it.
  std::string name_;
  std::vector<TLeaf*> leaves_;
  std::vector<std::string> names_;
  Index row_ = -1;
};

}  // namespace

std::unique_ptr<GateRows> gate_tree_rows(const Location& location, bool delayed) {
  root_complaint().clear();
  const std::string name = location.path.string();
  // ROOT would take parts of a name for a web address or for variables.
  const InputFile opened(location.path);
  auto file = std::make_unique<TFile>(opened.plain_name().c_str());
  if (file->IsZombie() || file->TestBit(TFile::kRecovered) || !root_complaint().empty())
    fail(Status::data, "{}: the file is cut off at byte {}, damaged, or was never closed: {}", name,
         opened.size(), root_complaint());
  std::set<std::string> found;
  for (const TObject* key : *file->GetListOfKeys()) {
    auto* tree = file->Get<TTree>(key->GetName());
    if (tree == nullptr || (tree->GetBranch("globalPosX1") == nullptr &&
                            tree->GetBranch("PostPosition_X1") == nullptr))
      continue;
    const bool is_delayed = lower_case(key->GetName()).find("delay") != std::string::npos;
    if (location.object.empty() || delayed ? is_delayed == delayed
                                           : location.object.substr(1) == key->GetName())
      found.insert(key->GetName());
  }
  if (delayed && found.empty()) return nullptr;
  if (found.contains("Coincidences")) found = {"Coincidences"};
  if (found.empty())
    fail(Status::data,
         "{}: it has no tree of coincidences, with globalPosX1 or PostPosition_X1{}{}",
         location.text(), root_complaint().empty() ? "" : ": ", root_complaint());
  if (found.size() > 1)
    fail(Status::data, "{}: it has several trees of {}: {}", name,
         delayed ? "delayed events" : "prompts, of which FILE:/TREE names one",
         fmt::join(found, ", "));
  TTree& tree = *file->Get<TTree>(found.begin()->c_str());
  return std::make_unique<TreeRows>(std::move(file), tree, name);
}

}  // namespace recko::io
