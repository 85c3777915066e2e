#include <gtest/gtest.h>

#include "core/device/runtime.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {
const Communicator* shared_world = nullptr;
}

const Communicator& world() { return *shared_world; }

}  // namespace recko

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const recko::MpiSession mpi;
  recko::shared_world = &mpi.world();
  // Three threads divide few things evenly.
  const recko::Runtime runtime(recko::has_threads() ? 3 : 1,
                               recko::visible_gpus().empty() ? -1 : 0);
  return RUN_ALL_TESTS();
}
