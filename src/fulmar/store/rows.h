#pragma once

// Writing and reading whole rows. Wrap writes in a Transaction.

#include <functional>
#include <vector>

#include "fulmar/store/records.h"

namespace fulmar {

RowId add_run(Dataset& dataset, std::string_view command, std::string_view settings_json);

// With an id of 0 these add a row and set the id. Otherwise they replace that row's fields.
void save_sample(Dataset& dataset, SampleRecord& sample);
void save_frame(Dataset& dataset, FrameRecord& frame);
void save_object(Dataset& dataset, ObjectRecord& object);

void save_details(Dataset& dataset, RowId object_id, const ObjectDetails& details);

// The taxon of that name, added if it is new.
RowId taxon_named(Dataset& dataset, std::string_view typed_name);

struct StoredModel {
  RowId id = 0;
  std::vector<RowId> taxon_ids;  // One for each of its classes.
};
StoredModel save_model(Dataset& dataset, std::string_view name, std::string_view sha256,
                       const std::vector<std::string>& classes, bool bundled = false);

// Puts this model's prediction in force. No taxon means too small to recognise.
void save_prediction(Dataset& dataset, RowId object_id, RowId model_id,
                     std::optional<RowId> taxon_id, std::optional<double> score);

void add_label(Dataset& dataset, const LabelRecord& label);

[[nodiscard]] std::vector<SampleRecord> read_samples(const Dataset& dataset);
[[nodiscard]] std::optional<SampleRecord> find_sample(const Dataset& dataset,
                                                      std::string_view name);
[[nodiscard]] std::optional<FrameRecord> find_frame(const Dataset& dataset, RowId sample_id,
                                                    std::string_view name);
[[nodiscard]] std::optional<RowId> find_object(const Dataset& dataset, std::string_view name);
[[nodiscard]] ObjectDetails read_details(const Dataset& dataset, RowId object_id);

// Every frame whatever its status, sample by sample, in order.
void for_each_frame(const Dataset& dataset, const std::function<void(const FrameRecord&)>& visit);

}  // namespace fulmar
