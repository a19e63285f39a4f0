#include "fulmar/infer/images/decode_masks.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <opencv2/imgproc.hpp>
#include <queue>

#include "fulmar/core/softmax.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/geometry/suppress.h"

namespace fulmar {
namespace {

constexpr int kNoObject = -1;

// A number for each cell that holds part of an object, and kNoObject for the others.
struct CellGroups {
  std::vector<int> of_cell;
  std::vector<int> cells;  // Those that have a number.
  int count = 0;

  void renumber(DisjointSets& sets) {
    std::vector<int> numbers(count, kNoObject);
    count = 0;
    for (const int cell : cells) {
      int& number = numbers[sets.root(of_cell[cell])];
      if (number == kNoObject) number = count++;
      of_cell[cell] = number;
    }
  }
};

CellGroups occupied_cells(const FeatureMap& pixels) {
  CellGroups groups{std::vector(pixels.cells(), kNoObject)};
  for (int cell = 0; cell < pixels.cells(); ++cell) {
    if (std::max({pixels.at(0, cell), pixels.at(1, cell), pixels.at(2, cell), pixels.at(3, cell)}) >
        0) {
      groups.of_cell[cell] = groups.count++;
      groups.cells.push_back(cell);
    }
  }
  return groups;
}

// Joins neighbours that are beyond doubt, to leave the linkage less to do. It stays within small
// blocks, so that a mistake stays small.
void join_sure_cells(const FeatureMap& links, CellGroups& groups) {
  constexpr float kSureLogit = 2;
  constexpr int kBlockCells = 6;
  DisjointSets sets(groups.count);
  for (const int cell : groups.cells) {
    const auto join = [&](int link, int position, int side, int other) {
      if ((position + 1) % kBlockCells != 0 && position + 1 < side &&
          groups.of_cell[other] != kNoObject && links.at(link, cell) > kSureLogit) {
        sets.join(groups.of_cell[cell], groups.of_cell[other]);
      }
    };
    join(0, cell % links.columns, links.columns, cell + 1);
    join(1, cell / links.columns, links.rows, cell + links.columns);
  }
  groups.renumber(sets);
}

struct Bond {
  float sum = 0;
  int links = 0;

  [[nodiscard]] float mean() const { return sum / links; }
};
using Bonds = boost::unordered_flat_map<int, Bond>;  // Of one group, by the other.

std::vector<Bonds> bonds_between(const FeatureMap& links, const CellGroups& groups) {
  std::vector<Bonds> bonds(groups.count);
  for (const int cell : groups.cells) {
    const int own = groups.of_cell[cell];
    for_each_link(links, cell, [&](int link, int other_cell) {
      const int other = groups.of_cell[other_cell];
      if (other == kNoObject || other == own) return;
      Bond& bond = bonds[std::min(own, other)][std::max(own, other)];
      bond.sum += probability(links.at(link, cell));
      ++bond.links;
    });
  }
  for (int own = groups.count - 1; own >= 0; --own) {
    for (const auto& [other, bond] : bonds[own]) bonds[other][own] = bond;
  }
  return bonds;
}

void join_by_average_linkage(const FeatureMap& links, CellGroups& groups) {
  std::vector<Bonds> bonds = bonds_between(links, groups);
  std::priority_queue<std::tuple<float, int, int>> offers;
  const auto offer = [&](int one, int other, const Bond& bond) {
    if (bond.mean() > 0.5) offers.emplace(bond.mean(), one, other);
  };
  for (int one = 0; one < groups.count; ++one) {
    for (const auto& [other, bond] : bonds[one]) {
      if (one < other) offer(one, other, bond);
    }
  }
  DisjointSets sets(groups.count);
  while (!offers.empty()) {
    auto [mean, kept, absorbed] = offers.top();
    offers.pop();
    const auto current = bonds[kept].find(absorbed);
    if (current == bonds[kept].end() || current->second.mean() != mean) continue;  // Outdated.
    if (bonds[kept].size() < bonds[absorbed].size()) std::swap(kept, absorbed);
    sets.join(kept, absorbed);
    for (const auto& [other, bond] : std::exchange(bonds[absorbed], {})) {
      bonds[other].erase(absorbed);
      if (other == kept) continue;
      Bond& joint = bonds[kept][other];
      joint = {joint.sum + bond.sum, joint.links + bond.links};
      bonds[other][kept] = joint;
      offer(kept, other, joint);
    }
  }
  groups.renumber(sets);
}

// A speck that was left on its own goes to the object that it touches, so that objects have no
// gaps.
void absorb_specks(const FeatureMap& map, double least_cells, CellGroups& groups) {
  std::vector<int> sizes(groups.count);
  for (const int cell : groups.cells) ++sizes[groups.of_cell[cell]];
  std::vector<int> hosts(groups.count, kNoObject);
  for (const int cell : groups.cells) {
    const int own = groups.of_cell[cell];
    if (sizes[own] >= least_cells) continue;
    map.for_each_cell({cell % map.columns - 1, cell / map.columns - 1, 3, 3}, [&](int beside) {
      const int other = groups.of_cell[beside];
      if (other == kNoObject || other == own || sizes[other] < sizes[own]) return;
      if (hosts[own] == kNoObject || sizes[other] > sizes[hosts[own]]) hosts[own] = other;
    });
  }
  DisjointSets sets(groups.count);
  for (int group = 0; group < groups.count; ++group) {
    if (hosts[group] != kNoObject) sets.join(group, hosts[group]);
  }
  groups.renumber(sets);
}

cv::Mat_<float> pixel_logits(const FeatureMap& pixels, cv::Size input, cv::Size image) {
  cv::Mat_<float> logits(input);
  for (int y = 0; y < input.height; ++y) {
    for (const int side : {0, 1}) {
      const float* cells =
          &pixels.values[(y % 2 * 2 + side) * pixels.cells() + y / 2 * pixels.columns];
      for (int x = side; x < input.width; x += 2) logits(y, x) = cells[x / 2];
    }
  }
  if (input != image) cv::resize(logits, logits, image);
  return logits;
}

// Each object's class, and its probability as the score so far.
void vote_on_classes(const FeatureMap& classes, const CellGroups& groups,
                     std::vector<Annotation>& objects) {
  cv::Mat_<float> votes(groups.count, classes.channels, 0.0F);
  std::vector<float> chances(classes.channels);
  for (const int cell : groups.cells) {
    for (int each = 0; each < classes.channels; ++each) chances[each] = classes.at(each, cell);
    softmax(chances);
    float* row = votes[groups.of_cell[cell]];
    for (int each = 0; each < classes.channels; ++each) row[each] += chances[each];
  }
  for (int group = 0; group < groups.count; ++group) {
    const float* best = std::max_element(votes[group], votes[group] + votes.cols);
    objects[group].class_index = best - votes[group];
    objects[group].score = *best / cv::sum(votes.row(group))[0];
  }
}

}  // namespace

std::vector<Annotation> decode_masks(const FeatureMaps& maps, cv::Size input, cv::Size image,
                                     const ImageModelInfo& info) {
  const FeatureMap& pixels = checked_map(maps, kPixelsOutput, 4, kMaskStridePx, input);
  const FeatureMap& links =
      checked_map(maps, kLinksOutput, kLinkOffsets.size(), kMaskStridePx, input);
  CellGroups groups = occupied_cells(pixels);
  join_sure_cells(links, groups);
  join_by_average_linkage(links, groups);
  absorb_specks(pixels, info.min_area_px / 2, groups);

  std::vector<Annotation> objects(groups.count, {.score = 1});
  if (const int count = info.output_classes(); count > 1) {
    vote_on_classes(checked_map(maps, kPixelClassesOutput, count, kMaskStridePx, input), groups,
                    objects);
  }
  const cv::Mat_<float> logits = pixel_logits(pixels, input, image);
  const cv::Point2d scale(1.0 * input.width / image.width, 1.0 * input.height / image.height);
  std::vector<double> sureness(groups.count);
  for (int y = 0; y < image.height; ++y) {
    const int row = cvFloor((y + 0.5) * scale.y / kMaskStridePx);
    for (int x = 0; x < image.width; ++x) {
      if (!(logits(y, x) > 0)) continue;
      const int column = cvFloor((x + 0.5) * scale.x / kMaskStridePx);
      int group = groups.of_cell[row * pixels.columns + column];
      if (group == kNoObject) {  // Scaling moved the edge into the next cell.
        pixels.for_each_cell({column - 1, row - 1, 3, 3},
                             [&](int cell) { group = std::max(group, groups.of_cell[cell]); });
      }
      if (group == kNoObject) continue;
      add_pixel(objects[group].mask, x, y);
      sureness[group] += probability(logits(y, x));
    }
  }
  std::vector<Annotation> found;
  for (int group = 0; group < groups.count; ++group) {
    Annotation& object = objects[group];
    const auto area_px = static_cast<double>(area(object.mask));
    if (area_px == 0 || area_px * scale.x * scale.y < info.min_area_px) continue;
    object.box = to_box(bounds(object.mask));
    *object.score *= sureness[group] / area_px;
    found.push_back(std::move(object));
  }
  sort_by_falling_score(found);
  return found;
}

void add_mirrored_maps(const FeatureMaps& mirrored, FeatureMaps& maps) {
  for (auto& [name, map] : maps) {
    if (name == kLinksOutput) continue;
    const FeatureMap& other = mirrored.at(name);
    for (int channel = 0; channel < map.channels; ++channel) {
      const int source = name == kPixelsOutput ? channel ^ 1 : channel;
      for (int cell = 0; cell < map.cells(); ++cell) {
        const int opposite = cell + map.columns - 1 - 2 * (cell % map.columns);
        map.at(channel, cell) = (map.at(channel, cell) + other.at(source, opposite)) / 2;
      }
    }
  }
}

}  // namespace fulmar
