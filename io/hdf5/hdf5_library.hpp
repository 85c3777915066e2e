#pragma once

// What the sources of Hdf5File share. Nothing else includes the library's header.

#include <hdf5.h>

#include <mutex>

#include "io/hdf5/hdf5.hpp"

namespace recko::io {

class Hdf5File::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Most builds of the library serve one thread at a time, so each call waits for its turn.
inline std::unique_lock<std::recursive_mutex> hdf5_turn() {
  static std::recursive_mutex mutex;
  std::unique_lock turn(mutex);
  // A file that could not be closed, on a full disk, would crash the library's exit handler.
  [[maybe_unused]] static const herr_t once = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Each thread has its own error handler.
  return turn;
}

/// A name from one of the library's functions, which give its length when they get no buffer.
template <class Get>
std::string hdf5_name(const Get& get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

/// h5py stores booleans as an enumeration.
inline bool is_number(hid_t type) {
  return H5Tget_class(type) == H5T_ENUM || H5Tget_class(type) == H5T_INTEGER ||
         H5Tget_class(type) == H5T_FLOAT;
}

/// Lets the library read LZF, which is h5py's fast compression.
void register_lzf_filter();

}  // namespace recko::io
