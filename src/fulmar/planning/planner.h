#pragma once

#include <span>

#include "fulmar/mapping/hotspots.h"
#include "fulmar/planning/pilot.h"
#include "fulmar/planning/planner_options.h"

namespace fulmar {

// All that a replan knows. It keeps no memory of its own: the map's cells tell where it has been.
struct Situation {
  const DriftingMap& map;
  const CurrentEstimator& currents;
  std::span<const Hotspot> hotspots;
  std::span<const double> weights;  // By class. The largest is 1.
  const Area& area;                 // Where it may go.
  const Area& work_area;            // Where it is to look: all of that, or a part.
  const Limits& limits;
  const PlannerOptions& options;
  LocalPose pose;
  LocalPoint home;
  double spare_s = 0;      // The time left, beyond what the way home from here takes.
  bool knows_all = false;  // There are no other hotspots to find.
};

struct PlannedLeg {
  Leg leg;
  int hotspot = -1;  // The one that it intercepts and stays in. None: it searches.
  double seconds = 0;
};

// The best sequence of legs that a beam search finds. Empty if nothing fits the time that is left.
//
// It forages. Searching fresh water pays at a steady rate, set by `explore`. A hotspot pays by its
// class's weight and its richness beside the best one known, but less the longer it has been
// sampled, so the vehicle leaves when searching pays better. A hotspot that was only glimpsed also
// pays once for being sampled properly. Later gains count for less, and every plan can get home.
[[nodiscard]] std::vector<PlannedLeg> plan_legs(const Situation& situation);

// A leg that is about to cross a hotspot keeps to its depth, which costs no time.
[[nodiscard]] Leg follow_layer(Leg leg, const Situation& situation);

// The next straight pass through a hotspot. The first ones are long and climb and dive through it,
// to map its extent, towards the side where it may be richest. Later ones keep to its core.
// `unfinished` is the target of a pass under way, which is kept if it still suits.
[[nodiscard]] std::optional<Leg> pass_through(const Hotspot& hotspot, const Situation& situation,
                                              std::optional<LocalPoint> unfinished);

}  // namespace fulmar
