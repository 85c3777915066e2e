#pragma once

#include <filesystem>
#include <functional>

#include "core/base/status.hpp"
#include "core/parallel/communicator.hpp"

namespace recko {

/// Call it while an exception is being handled.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::data, "out of memory"};
  } catch (const std::filesystem::filesystem_error& error) {
    return {Status::data, error.what()};
  } catch (const std::exception& error) {
    return {Status::internal, std::string("internal fault: ") + error.what()};
  }
}

/// Calls `action` on the root alone. If it fails there, it fails alike on every rank.
inline void on_root(const Communicator& world, const std::function<void()>& action) {
  std::string failure;  // The first character is the status.
  if (world.is_root()) {
    try {
      action();
    } catch (const Error& error) {
      failure = static_cast<char>(error.status()) + std::string(error.what());
    }
  }
  world.broadcast(failure);
  if (!failure.empty()) throw Error(static_cast<Status>(failure[0]), failure.substr(1));
}

}  // namespace recko
