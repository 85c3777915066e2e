#include "app/jobs/pet/outputs/kinetics.hpp"

#include "io/files/text.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/blood.hpp"
#include "io/pet/pictures/picture.hpp"

namespace recko::pet {
namespace {

/// A tracer takes about this long from the needle to the tissue.
constexpr double arrival_s = 30;

/// Goes on as the last two samples fall, up to `end_s`.
void extend(InputCurve& curve, double end_s) {
  const double last_s = curve.time_s.back();
  const double last = curve.values.back();
  const double before = curve.values.end()[-2];
  if (last_s >= end_s || last >= before || last == 0) return;
  const double rate = std::log(before / last) / (last_s - curve.time_s.end()[-2]);
  for (int i = 1; i <= 16; ++i) {
    const double seconds = (end_s - last_s) * i / 16;
    curve.add(last_s + seconds, last * std::exp(-rate * seconds));
  }
}

}  // namespace

Kinetics::Kinetics(const Run& run, const Inputs& inputs, Index frames)
    : run_(run),
      keys_(run.settings.kinetics),
      calibration_(inputs.calibration()),
      frames_(inputs.data().frames_of_images()),
      injection_s_(injection_of(run.settings)),
      units_(inputs.units()) {
  const Settings& settings = run.settings;
  const KineticModel model = *keys_.model;
  if (std::ssize(frames_) != frames || frames_[0].duration_s <= 0)
    settings.frames.duration_s.refuse("is needed for [kinetics]");
  if (!calibration_.half_life_s)
    settings.calibration.isotope.refuse(
        "is needed for [kinetics], or else calibration.half_life_s, to correct the frames for "
        "decay");
  for (Index f = 1; f < frames; ++f) {
    if (frames_[f].start_s < frames_[f - 1].end_s() - 1e-4 * frames_[f].duration_s)
      keys_.model.refuse("needs frames that are in order and do not overlap");
  }
  const double start_s =
      model == KineticModel::one_tissue ? keys_.start_s.value_or(-1e300) : *keys_.start_s;
  first_ = std::ranges::count_if(frames_, [&](const Frame& frame) {
    return frame.start_s < start_s - 1e-4 * frame.duration_s;
  });
  if (frames - first_ < 2)
    (keys_.start_s ? io::Mention(keys_.start_s) : io::Mention(keys_.model))
        .refuse(fmt::format("leaves under 2 frames to fit; the last starts at {:g} s",
                            frames_.back().start_s));
  if (keys_.direct.is(true) && (model != KineticModel::patlak || !keys_.blood ||
                                settings.solver.is_fbp() || settings.solver.is_penalised()))
    keys_.direct.refuse(R"(needs model = "patlak", kinetics.blood, and MLEM, OSEM or kernel EM)");
  if (model == KineticModel::logan) require_early_frames(keys_.model);
  if (keys_.region) {
    if (std::ranges::count(settings.regions, *keys_.region, &RegionSettings::label) == 0)
      keys_.region.refuse("is not the name of one of the deck's [regions]");
    require_early_frames(keys_.region);
    return;
  }
  if (!keys_.blood) keys_.blood.refuse("is needed, or else kinetics.region");
  if (!fit_.emplace(model, read_input(), frames_, first_, calibration_.half_life_s).is_determined())
    fail(Status::data, "{}: it has no activity in the frames that are fitted", *keys_.blood);
}

void Kinetics::require_early_frames(const io::Mention& key) const {
  if (frames_[0].start_s <= injection_s_ + arrival_s) return;
  key.refuse(fmt::format(
      "needs frames from the injection on, but the first starts {:g} s after it; if it does not, "
      "give calibration.injection_s",
      frames_[0].start_s - injection_s_));
}

InputCurve Kinetics::read_input() const {
  const std::string& name = *keys_.blood;
  auto [curve, has_unit, has_parent_fraction] = io::read_blood(name);
  if (has_unit && !calibration_.factor)
    fail(Status::data, "{}: it is an activity, but without a calibration the image is in {}", name,
         units_);
  for (double& value : curve.values) value /= has_unit ? calibration_.unit_bq_per_ml : 1;
  const double peak = std::ranges::max(curve.values);
  const Frame& last = frames_.back();
  if (curve.time_s.back() < last.start_s - 0.1 * (last.end_s() - injection_s_))
    fail(
        Status::data,
        "{}: it ends at {:g} s, long before the last frame at {:g} s; if its times are in minutes, "
        "name their column time_min",
        name, curve.time_s.back(), last.start_s);
  if (curve.time_s[0] > injection_s_ + arrival_s && curve.values[0] > 0.2 * peak)
    fail(Status::data,
         "{}: it starts {:g} s after the injection, and lacks its rise; the models need all of it",
         name, curve.time_s[0] - injection_s_);
  if (curve.time_s[0] > injection_s_) {
    curve.time_s.insert(curve.time_s.begin(), std::max(injection_s_, curve.time_s[0] - arrival_s));
    curve.values.insert(curve.values.begin(), 0);
  }
  extend(curve, last.end_s());
  run_.console.say("kinetics: {} frames are fitted; the plasma{} peaks at {:.4g} {}",
                   std::ssize(frames_) - first_,
                   has_parent_fraction ? ", less its metabolites," : "", peak, units_);
  return curve;
}

std::vector<float> Kinetics::direct_basis() const {
  std::vector<float> basis;
  for (Index f = first_; f < std::ssize(frames_) && keys_.direct.is(true) && fit_; ++f) {
    basis.push_back(static_cast<float>(fit_->integral()[f]));
    basis.push_back(static_cast<float>(fit_->input()[f]));
  }
  return basis;
}

void Kinetics::fit(const io::Image& image, const History& history) {
  const auto means_of = [&](const std::string& name) {
    const std::vector<double>& all = history.at("regions/" + name + "/mean");
    return std::vector(all.end() - std::ssize(frames_), all.end());
  };
  if (keys_.region)
    fit_.emplace(*keys_.model, curve_of_frames(frames_, means_of(*keys_.region)), frames_, first_,
                 calibration_.half_life_s);
  if (!fit_ || !fit_->is_determined()) {
    run_.console.warn("kinetics.region has no activity, so nothing is fitted");
    fit_.reset();
    return;
  }
  const auto parameters = parameters_of(*keys_.model);
  for (std::vector<float>& values : fit_->fit_voxels(image.values)) {
    io::Image map{image.grid, std::move(values), false, true, parameters[maps_.size()].unit};
    map.notes.scan.position = image.notes.scan.position;
    map.notes.isocentre_mm = image.notes.isocentre_mm;
    maps_.push_back(std::move(map));
  }
  for (const RegionSettings& keys : run_.settings.regions)
    regions_.push_back({keys.label, means_of(keys.label), fit_->fit(means_of(keys.label))});
}

void Kinetics::write(io::Hdf5File& file) const {
  if (!fit_) return;
  const auto parameters = parameters_of(*keys_.model);
  file.write("/kinetics/input", fit_->input());
  for (std::size_t p = 0; p < parameters.size(); ++p)
    io::write_image(file, fmt::format("/kinetics/{}", parameters[p].name), maps_[p]);
  for (const auto& [name, means, found] : regions_) {
    const std::string group = "/kinetics/regions/" + name + "/";
    file.write(group + "mean", means);
    file.write(group + "model", fit_->modelled(means, found));
    for (std::size_t p = 0; p < parameters.size(); ++p)
      file.write(group + parameters[p].name, std::vector{found[p]});
  }
}

std::vector<std::vector<std::string>> Kinetics::table() const {
  if (regions_.empty()) return {};
  std::vector<std::vector<std::string>> rows{{"region"}};
  for (const auto& [name, unit] : parameters_of(*keys_.model))
    rows[0].push_back(fmt::format("{} ({})", name, unit));
  for (const Region& region : regions_) {
    rows.push_back({region.name});
    for (std::size_t p = 0; p + 1 < rows[0].size(); ++p)
      rows.back().push_back(fmt::format("{:.4g}", region.found[p]));
  }
  return rows;
}

std::vector<std::pair<std::string, const io::Image*>> Kinetics::maps() const {
  std::vector<std::pair<std::string, const io::Image*>> named;
  named.reserve(maps_.size());
  for (const io::Image& map : maps_)
    named.emplace_back(parameters_of(*keys_.model)[named.size()].name, &map);
  return named;
}

void Kinetics::add_to(io::HtmlPage& page) const {
  if (!fit_) return;
  page.add_heading("Kinetics");
  const auto [parameter, map] = maps()[0];
  page.add_picture(io::Pictures(*map, {}).draw(parameter, 0),
                   "The viewer above shows each of the model's parameters.");
  std::vector<double> minutes;
  minutes.reserve(frames_.size());
  for (const Frame& frame : frames_) minutes.push_back((frame.start_s + frame.duration_s / 2) / 60);
  page.add_plot(fmt::format("The input ({})", units_), "time (min)",
                {{"input", fit_->input(), minutes}});
  for (const auto& [name, means, found] : regions_)
    page.add_plot(fmt::format("Time-activity curve of {} ({})", name, units_), "time (min)",
                  {{"frames", means, minutes}, {"model", fit_->modelled(means, found), minutes}});
  if (!regions_.empty()) page.add_table(table());
}

}  // namespace recko::pet
