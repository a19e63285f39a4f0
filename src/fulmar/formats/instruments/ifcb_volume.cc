#include "fulmar/formats/instruments/ifcb_volume.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr double kFlowMlPerS = 0.25 / 60;

struct Times {
  double run_s = NAN;
  double inhibit_s = NAN;

  [[nodiscard]] double ml() const { return kFlowMlPerS * (run_s - inhibit_s); }
};

Times version_1_times(const IfcbBin& bin) {
  constexpr int kTriggerOpen = 7, kFrameGrab = 8;
  const bool is_quicker = bin.name.instrument == 5 && bin.name.time >= utc_time(2015, 6, 1);
  const double least_dead_s = is_quicker ? 0.05 : 0.073;
  const auto past_midnight = [](double seconds) { return seconds < 0 ? seconds + 86400 : seconds; };
  Times times{0, least_dead_s};
  const AdcLine* previous = nullptr;
  for (const AdcLine& line : bin.lines) {
    if (previous != nullptr) {
      if (line.values[0] == previous->values[0]) continue;
      times.inhibit_s +=
          std::max(past_midnight(line.values[kTriggerOpen]) - times.run_s, least_dead_s);
    }
    times.run_s = past_midnight(line.values[kFrameGrab]);
    previous = &line;
  }
  return times;
}

Times version_2_times(const std::vector<AdcLine>& lines) {
  constexpr int kAdcTime = 1, kRunTime = 22, kInhibitTime = 23;
  if (lines.size() < 2 || lines[0].values.size() <= kInhibitTime) return {};
  const auto inhibit = [&](std::size_t index) { return lines[index].values[kInhibitTime]; };

  std::size_t last_good = 0, bad_lines = 0;
  std::map<double, int> steps;
  for (std::size_t index = 1; index < lines.size(); ++index) {
    const double step = inhibit(index) - inhibit(index - 1);
    if (inhibit(index) > 0 && step > -0.1 && step < 5) {
      last_good = index;
      ++steps[std::round(step * 1e4) / 1e4];
    } else {
      ++bad_lines;
    }
  }
  if (steps.empty()) return {};
  const double usual_step =
      std::ranges::max_element(steps, {}, [](const auto& step) { return step.second; })->first;
  Times times{lines.back().values[kRunTime], inhibit(last_good) + bad_lines * usual_step};

  std::vector<double> leads;  // Of the run clock over the ADC clock.
  for (const AdcLine& line : std::span(lines).first(std::min<std::size_t>(lines.size(), 50))) {
    const double lead = line.values[kRunTime] - line.values[kAdcTime];
    if (std::isfinite(lead)) leads.push_back(lead);
  }
  if (leads.size() < 2) return {};
  const double early_lead = leads[1];
  std::ranges::sort(leads);
  const double by_adc_clock =
      lines.back().values[kAdcTime] + (leads[leads.size() / 2] + leads[(leads.size() - 1) / 2]) / 2;
  if (!(std::abs(times.run_s - by_adc_clock) <= 0.2)) times.run_s = by_adc_clock;
  if (early_lead > 10) {  // The clocks were not reset after the bin before.
    times.run_s -= early_lead;
    times.inhibit_s -= inhibit(1) + 2 * usual_step;
  }
  return times;
}

double checked(double header_s, double adc_s) {
  return std::isnan(adc_s) || std::abs(header_s / adc_s - 1) <= 0.02 ? header_s : adc_s;
}

}  // namespace

IfcbVolume analysed_volume(const IfcbBin& bin) {
  if (bin.lines.empty()) return {};
  const auto number = [&](const char* key) { return parse_number(bin.field(key)); };
  std::vector<std::pair<std::string, double>> estimates;  // The most trusted first.
  if (bin.name.version == 1) {
    estimates = {{"adc", version_1_times(bin).ml()}};
  } else {
    const Times header{number("runTime").value_or(NAN), number("inhibitTime").value_or(NAN)};
    const Times adc = version_2_times(bin.lines);
    const Times both{checked(header.run_s, adc.run_s), checked(header.inhibit_s, adc.inhibit_s)};
    const std::string fast = to_lower(bin.field("runSampleFast"));
    if ((fast == "1" || fast == "true") && number("RunFastFactor") > 1) {
      estimates.emplace_back("run_fast", both.ml() * *number("RunFastFactor"));
    }
    estimates.insert(estimates.end(),
                     {{"header_and_adc", both.ml()}, {"header", header.ml()}, {"adc", adc.ml()}});
  }
  const double most_ml = 1.1 * std::max(5.0, number("SyringeSampleVolume").value_or(0));
  IfcbVolume volume;
  for (const auto& [method, ml] : estimates) {
    if (!std::isfinite(ml)) continue;
    volume.estimates_ml[method] = ml;
    if (volume.ml || ml <= 0 || ml > most_ml) continue;
    volume.ml = ml;
    volume.method = method;
  }
  return volume;
}

}  // namespace fulmar
