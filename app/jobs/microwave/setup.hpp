#pragma once

#include <functional>

#include "app/run/job.hpp"
#include "core/microwave/scene.hpp"

namespace recko::microwave {

io::Schema keys();

struct Setup {
  std::unique_ptr<Scene> scene;
  std::string data_identity;
  std::function<void()> simulate{};  ///< Makes the scene's data, if they are not from a file.
};

Setup read_setup(const Context& context);

/// `recko info` for Fresnel tables, and `recko convert` from those to HDF5.
FileClaim claim_measurement(const FileRequest& request);
void describe_measurement(const std::string& file);
void convert_measurement(const FileRequest& arguments, io::Outputs& outputs);
io::Draft draft_measurement(const std::vector<std::string>& files);

}  // namespace recko::microwave
