#include "fulmar/similarity/clusters.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "fulmar/core/random.h"

namespace fulmar {
namespace {

struct Link {
  std::uint32_t node = 0;
  double weight = 0;
};

// For each node its links, in both directions. Two nodes may have several.
using WeightedGraph = std::vector<std::vector<Link>>;

// Adds up positive weights by node, at a cost that does not depend on the number of nodes.
class LinkSums {
 public:
  explicit LinkSums(std::size_t nodes) : sums_(nodes) {}

  void add(std::uint32_t node, double weight) {
    if (sums_[node] == 0) nodes_.push_back(node);
    sums_[node] += weight;
  }

  [[nodiscard]] double operator[](std::uint32_t node) const { return sums_[node]; }

  // Leaves it empty.
  [[nodiscard]] std::vector<Link> take() {
    std::ranges::sort(nodes_);
    std::vector<Link> links;
    links.reserve(nodes_.size());
    for (const std::uint32_t node : nodes_) links.push_back({node, std::exchange(sums_[node], 0)});
    nodes_.clear();
    return links;
  }

 private:
  std::vector<double> sums_;
  std::vector<std::uint32_t> nodes_;
};

// A link counts for more the more neighbours its two ends share.
WeightedGraph link_landmarks(const NeighbourGraph& graph) {
  WeightedGraph links(graph.landmarks.size());
  std::vector<std::uint8_t> is_own(links.size());
  for (std::uint32_t node = 0; node < links.size(); ++node) {
    const auto own = graph.of(graph.landmarks[node]);
    for (const NearLandmark& other : own) is_own[other.landmark] = 1;
    for (const NearLandmark& other : own) {
      int shared = 0;
      for (const NearLandmark& theirs : graph.of(graph.landmarks[other.landmark]))
        shared += is_own[theirs.landmark];
      links[node].push_back({other.landmark, 1.0 + shared});
      links[other.landmark].push_back({node, 1.0 + shared});
    }
    for (const NearLandmark& other : own) is_own[other.landmark] = 0;
  }
  return links;
}

// Moves each node to the community beside it that raises modularity most, until none moves.
// Communities are numbered from 0 without gaps.
std::vector<std::uint32_t> move_nodes(const WeightedGraph& links, double resolution,
                                      Random& random) {
  constexpr int kMostRounds = 20;
  std::vector<double> degree(links.size());
  for (std::size_t node = 0; node < links.size(); ++node) {
    for (const auto& [other, weight] : links[node]) degree[node] += weight;
  }
  const double total = std::reduce(degree.begin(), degree.end());
  std::vector<double> community_degree = degree;
  std::vector<std::uint32_t> community(links.size());
  std::iota(community.begin(), community.end(), 0);
  std::vector<std::uint32_t> order = community;
  std::ranges::shuffle(order, random);
  LinkSums ties(links.size());
  bool moved = total > 0;
  for (int round = 0; moved && round < kMostRounds; ++round) {
    moved = false;
    for (const std::uint32_t node : order) {
      for (const auto& [other, weight] : links[node]) {
        if (other != node) ties.add(community[other], weight);
      }
      std::uint32_t best = community[node];
      community_degree[best] -= degree[node];
      const auto gain = [&](std::uint32_t target, double tie) {
        return tie - resolution * degree[node] * community_degree[target] / total;
      };
      double best_gain = gain(best, ties[best]);
      for (const auto& [target, tie] : ties.take()) {
        if (gain(target, tie) <= best_gain) continue;
        best = target;
        best_gain = gain(target, tie);
      }
      community_degree[best] += degree[node];
      moved |= std::exchange(community[node], best) != best;
    }
  }
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (std::uint32_t& one : community) one = numbers.try_emplace(one, numbers.size()).first->second;
  return community;
}

std::vector<std::uint32_t> find_communities(WeightedGraph links, double resolution,
                                            std::uint64_t seed) {
  Random random(seed);
  std::vector<std::uint32_t> communities(links.size());
  std::iota(communities.begin(), communities.end(), 0);
  while (true) {
    const std::vector<std::uint32_t> joined = move_nodes(links, resolution, random);
    WeightedGraph coarser(std::ranges::max(joined) + 1);
    if (coarser.size() == links.size()) return communities;
    for (std::uint32_t& community : communities) community = joined[community];
    for (std::size_t node = 0; node < links.size(); ++node) {
      for (const auto& [other, weight] : links[node])
        coarser[joined[node]].push_back({joined[other], weight});
    }
    LinkSums sums(coarser.size());
    for (std::vector<Link>& of_node : coarser) {
      for (const auto& [other, weight] : of_node) sums.add(other, weight);
      of_node = sums.take();
    }
    links = std::move(coarser);
  }
}

}  // namespace

std::vector<ClusterPlace> find_clusters(const Directions& directions, const NeighbourGraph& graph,
                                        const ClusteringOptions& options) {
  constexpr std::size_t kVoters = 10;
  std::vector<ClusterPlace> places(graph.objects);
  if (graph.neighbours == 0) return places;
  const double resolution = options.detail * std::sqrt(graph.landmarks.size()) / 25;
  const auto communities = find_communities(link_landmarks(graph), resolution, options.seed);
  std::vector<std::vector<Directions::Row>> groups(std::ranges::max(communities) + 1);
  std::vector<std::uint32_t> votes;
  for (std::size_t row = 0; row < graph.objects; ++row) {
    votes.clear();
    for (const NearLandmark& near : graph.of(row).first(std::min(kVoters, graph.neighbours))) {
      votes.push_back(communities[near.landmark]);
    }
    const auto support = [&](std::uint32_t group) { return std::ranges::count(votes, group); };
    const std::uint32_t winner = std::ranges::max(votes, {}, support);
    if (support(winner) + 1e-9 >= options.min_agreement * votes.size()) {
      groups[winner].push_back(row);
    }
  }
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.size(); });
  for (int number = 1; const auto& members : groups) {
    if (std::ssize(members) < options.min_size) break;
    const std::vector<float> cosines =
        directions.dots(DirectionProbe(unit_vector(directions.mean(members))), members);
    for (std::size_t i = 0; i < members.size(); ++i) places[members[i]] = {number, cosines[i]};
    ++number;
  }
  return places;
}

}  // namespace fulmar
