#pragma once

// What the objects of a predicted class truly are, place by place, from a random subsample.
//
// The true classes within one prediction are not the same everywhere: in a bloom, every prediction
// holds more of the blooming class. What stays the same is how each true class gets predicted. So
// the shares from all answers together are tilted, in each place, by one factor for each class,
// fitted by expectation-maximisation to that place's predictions and answers. This is done for
// each cell of the design, and again for each piece of a cell that a table's bin cuts out.
//
// Where the images drift, that assumption fails too. Each stratum is therefore taken to either
// follow the model closely or go its own way; its own answers decide which, and pull its shares
// and widen their variance accordingly.

#include <map>
#include <span>
#include <vector>

namespace fulmar {

// Objects with the same prediction, and as sure or unsure.
struct PredictedGroup {
  int label = 0;
  bool is_guess = true;  // False for such labels as unclassified, which no object truly is.
};

// The objects of a cell, or of a piece of one.
struct AuditCounts {
  std::map<int, double> unanswered;          // By group.
  std::vector<std::pair<int, int>> answers;  // Group and true label.

  [[nodiscard]] double size() const;
};

// By group: true labels, each with its share.
using TrueShares = std::map<int, std::vector<std::pair<int, double>>>;

class ErrorModel {
 public:
  // Replicate 0 is the estimate. The others weigh the answers at random (a Bayesian bootstrap), and
  // their spread is its uncertainty.
  ErrorModel(std::span<const PredictedGroup> groups, std::span<const AuditCounts> cells,
             int replicate);

  // Of the groups that the piece holds.
  [[nodiscard]] TrueShares shares(std::size_t cell, const AuditCounts& piece) const;

  // The variance of a share s in a piece that is `part` of its cell, over s (1 - s), that comes
  // from the stratum's going its own way.
  [[nodiscard]] double drift(std::size_t cell, int group, double part) const;

  // The second moment of the share of a group that is of a class which no answer has shown there.
  [[nodiscard]] double unseen(int group) const { return unseen_.at(group); }

 private:
  struct Cell {
    TrueShares shares;
    std::vector<double> classes;  // The share of each among all its objects.
    std::map<int, double> drift;
  };

  std::size_t labels_ = 0;
  std::vector<Cell> cells_;
  std::map<int, double> unseen_;
  double usual_drift_ = 0;
};

}  // namespace fulmar
