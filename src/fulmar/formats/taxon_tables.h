#pragma once

// Tables that shape a dataset's taxonomy.

#include "fulmar/core/progress.h"
#include "fulmar/store/taxonomy.h"

namespace fulmar {

// Applies a table with the column name, and any of parent, rank, aphia_id, other_ids and
// merge_into. An empty cell changes nothing. Returns the number of rows.
std::int64_t load_taxon_table(const Path& file, TaxonomyEditor& editor);

struct WormsReport {
  std::int64_t matched = 0;
  std::int64_t inexact = 0;    // Left out unless asked for.
  std::int64_t unmatched = 0;  // WoRMS found no name, or several.
  std::int64_t not_in_dataset = 0;
};

// Applies the file that WoRMS's taxon match returns: the user's own columns, then AphiaID, match
// type, accepted name and classification. Each label goes under its accepted name, and that under
// its genus, family and so on. Every row that is left out is named in a warning.
WormsReport load_worms_match(const Path& file, bool take_inexact, TaxonomyEditor& editor,
                             Progress& progress);

}  // namespace fulmar
