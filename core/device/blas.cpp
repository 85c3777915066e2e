#include "core/device/blas.hpp"

#include <dlfcn.h>

namespace recko {
namespace {

/// Looked up while running, because a system may swap one BLAS for another.
template <class Function>
Function* openblas_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

void set_blas_threads(int threads) {
  if (auto* set = openblas_function<void(int)>("openblas_set_num_threads")) set(threads);
}

std::string blas_description() {
  auto* describe = openblas_function<const char*()>("openblas_get_config");
  return describe != nullptr ? describe() : "";
}

}  // namespace recko
