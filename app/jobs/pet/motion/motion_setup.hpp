#pragma once

// From [motion] and [gates] to a Data's frames, shares and motion. They are called in this order.

#include "app/jobs/pet/scan/scan.hpp"

namespace recko::pet {

/// Refuses keys that contradict each other, or the rest of the deck.
void check_motion_keys(const Settings& settings);

/// For listed events: makes each gate of `data.frames` a frame, and returns their cuts.
Cuts take_gates(const Run& run, const Scan& scan, const Events& events, Data& data);

/// For counts in bins, whose `frames` may be gates.
void take_gates_of_bins(const Run& run, Index frames, Data& data);

/// Reads the fields, and says which frames make an image. `data.prompts` must be known.
void take_merging(const Run& run, const Scan& scan, Data& data);

/// For counts in bins.
void take_poses_of_bins(const Run& run, const Scan& scan, Data& data);

/// For listed events. `model` has their factors, and `cuts` is empty for one frame.
void take_poses(const Run& run, const Scan& scan, const EventFile& file, const PairModel& model,
                const Cuts& cuts, Data& data);

/// What that does for motion.estimate. It returns the rows of a PoseTable.
std::vector<double> estimated_poses(const Run& run, const Scan& scan, const EventFile& file,
                                    const PairModel& model, const Data& data);

/// What the shares of gates, and of frames that are merged, multiply the frames' scales by.
std::vector<double> parts_of_time(const Scan& scan, const Data& data);

}  // namespace recko::pet
