#pragma once

// Biomass corrected for the classifier's mistakes.
//
// An object counts in shares towards the classes that it may be, as in corrected_abundance.h, and
// towards each with what it would carry as one of that class. Its own size tilts those shares
// (size_evidence.h). The interval is that of biomass.h, with the same kinds of classifier error
// added in squares.

#include <array>

#include "fulmar/ecology/biomass.h"
#include "fulmar/ecology/corrected_abundance.h"
#include "fulmar/ecology/size_evidence.h"

namespace fulmar {

class CorrectedBiomass {
 public:
  // `quantities` is how many things an object carries. The corrector must outlive this.
  CorrectedBiomass(const AbundanceCorrector& corrector, const Binning& binning,
                   std::size_t quantities);

  // `amounts` has a row of quantities for each of the object's `possible_labels`, with NaN where
  // one is not known. Returns the chance of each of those labels, until the next call. Objects come
  // in the order of the survey.
  std::span<const double> add(const AuditedObject& object, std::span<const double> amounts);

  // By the table's labels, as BiomassTally's.
  [[nodiscard]] std::vector<Biomass> results(std::size_t quantity, std::size_t bin,
                                             int label_count) const;
  // As in Concentration.
  [[nodiscard]] double corrected_share(std::size_t bin) const;

 private:
  using LabelAndQuantity = std::pair<int, std::size_t>;

  // The unanswered objects of one group, in what one cell has in one bin.
  struct Stratum {
    std::vector<float> shares;  // By replicate and possible label. Empty until it is first met.
    double drift = 0;
    std::map<LabelAndQuantity, double> wavering;  // The objects' standard deviations, summed.
  };
  struct Piece {
    AuditCounts counts;
    std::map<int, Stratum> strata;  // By group.
  };
  struct Findings {
    std::array<float, kErrorReplicates> deviations{};
    double luck = 0;  // A variance.
    double objects = 0;
    double mixed = 0;  // Of the objects, as far as they may be of other labels.
    double amount = 0;
    double unvouched = 0;  // The amount, as far as no answer is of a like size.
    double validated = 0;
  };
  struct BinFindings {
    double objects = 0;  // Weighted, as is all here.
    double covered = 0;
    double certain = 0;
    std::map<std::pair<int, int>, Piece> pieces;       // By draw and cell.
    std::map<std::pair<int, int>, double> unanswered;  // By draw and group.
    std::map<LabelAndQuantity, Findings> findings;
  };

  [[nodiscard]] double weight_of(const AuditedObject& object) const;
  [[nodiscard]] Stratum& stratum_of(const AuditedObject& object, BinFindings& bin);
  void find_chances(const AuditedObject& object, const Stratum* stratum);
  void add_to(LabelAndQuantity key, const AuditedObject& object, std::span<const double> amounts,
              BinFindings& bin, Stratum* stratum);
  [[nodiscard]] std::map<int, double> variances(std::size_t quantity, const BinFindings& bin) const;

  const AbundanceCorrector& corrector_;
  const Binning& binning_;
  std::vector<BiomassTally> tallies_;  // By quantity.
  std::vector<BinFindings> bins_;
  std::map<std::pair<int, int>, SizeEvidence> sizes_;  // By draw and group.
  double unvouched_share_ = 0;                         // Of the latest object.
  std::vector<double> chances_;  // Of the latest object, by replicate and possible label.
};

}  // namespace fulmar
