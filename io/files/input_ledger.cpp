#include "io/files/input_ledger.hpp"

#include <mutex>
#include <set>

namespace recko::io {
namespace {

namespace fs = std::filesystem;

std::mutex ledger_mutex;
std::optional<std::set<Path>> ledger;

bool are_one_file(const Path& a, const Path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

}  // namespace

InputLedger::InputLedger() { ledger.emplace(); }
InputLedger::~InputLedger() { ledger.reset(); }

void InputLedger::note(const Path& path) {
  const std::scoped_lock lock(ledger_mutex);
  if (ledger) ledger->insert(path);
}

void InputLedger::release(const Path& path) {
  const std::scoped_lock lock(ledger_mutex);
  if (ledger) std::erase_if(*ledger, [&](const Path& input) { return are_one_file(input, path); });
}

std::optional<Path> InputLedger::find(const Path& path) {
  const std::scoped_lock lock(ledger_mutex);
  if (!ledger || !is_present(path)) return std::nullopt;
  for (const Path& input : *ledger) {
    if (are_one_file(input, path)) return input;
  }
  return std::nullopt;
}

Path real_name(const Path& path) {
  std::error_code error;
  const Path found = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : found;
}

bool same_file(const Path& a, const Path& b) {
  return are_one_file(a, b) || real_name(a) == real_name(b);
}

}  // namespace recko::io
