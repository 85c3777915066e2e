#pragma once

#include "app/jobs/pet/outputs/results.hpp"

namespace recko::pet {

/// The viewer, the frames' times, and the profiles along the axis.
void add_images(const Inputs& inputs, const Results& results, io::HtmlPage& page);

/// Some frames at even steps, from the first to the last.
std::vector<Index> frames_to_plot(const io::Image& image);

}  // namespace recko::pet
