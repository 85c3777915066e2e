#pragma once

// Files with kernels include this in place of error.hpp, because nvcc cannot compile fmt 9.

#include <stdexcept>
#include <string>

namespace recko {

/// The process's exit status. Scripts rely on these numbers.
enum class Status { finished = 0, internal = 1, usage = 2, data = 3, numerical = 4, stopped = 75 };

/// A failure whose message names its cause. Only the top level catches it.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace recko
