#pragma once

// What an object's size says about its true class, among objects with one prediction.
//
// Mistakes are seldom of the same size as hits: the diatoms that pass for copepods are far smaller
// than the copepods. Counts can ignore that, and biomass cannot. So each answer of the random
// subsample is spread over the logarithm of the diameter by a Laplace kernel, and a class is as
// much likelier at one size as its answers are denser there than all answers are. Beyond the
// largest answer the kernels keep their proportions, so a giant is judged as the largest answers
// were.

#include <cstdint>
#include <map>
#include <vector>

namespace fulmar {

struct SizedAnswer {
  std::size_t place = 0;  // Of its true class, among the `classes` of SizeEvidence.
  double log_diameter = 0;
};

class SizeEvidence {
 public:
  // Replicate 0 is the estimate. The others weigh the answers at random, as in ErrorModel.
  SizeEvidence(std::vector<SizedAnswer> answers, std::size_t classes, std::size_t replicates,
               std::uint64_t seed);

  struct AtSize {
    // What to multiply each class's share by, replicate after replicate. It is 1 for a class
    // without answers, and for a size that is NaN.
    std::vector<float> factors;
    double answers_nearby = 0;
  };
  [[nodiscard]] const AtSize& at(double log_diameter);

 private:
  [[nodiscard]] AtSize weigh_answers(double log_diameter) const;

  std::vector<SizedAnswer> answers_;
  std::size_t classes_;
  double width_;
  std::vector<std::vector<double>> weights_;  // By replicate and answer. Each class's add up to 1.
  std::vector<double> class_shares_;          // Of the answers.
  AtSize unsized_;
  std::map<std::int64_t, AtSize> by_step_;
};

}  // namespace fulmar
