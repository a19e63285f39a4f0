#pragma once

#include "fulmar/core/progress.h"
#include "fulmar/ecology/concentration.h"
#include "fulmar/jobs/report/page.h"
#include "fulmar/jobs/traits/trait_options.h"
#include "fulmar/store/survey_correction.h"

namespace fulmar {

// Biomass, size spectra, trait distributions, diversity and the morphospace. `tallies` are the
// report's concentrations by the key of their section, "totals" among them. Sums are over all
// objects; form is measured on a random draw of each label.
[[nodiscard]] ReportSections community_sections(
    Survey& survey, const SurveyCorrection& correction,
    const std::map<std::string, ConcentrationTally>& tallies, const ReportTable::RowFilter& plotted,
    TraitOptions options, std::uint64_t seed, Progress& progress);

}  // namespace fulmar
