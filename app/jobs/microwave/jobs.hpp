#pragma once

#include "app/run/job.hpp"

namespace recko::microwave {

JobKind kind();

}  // namespace recko::microwave
