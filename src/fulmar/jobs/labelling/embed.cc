#include "fulmar/jobs/labelling/embed.h"

#include "fulmar/formats/labelled_crops.h"
#include "fulmar/jobs/crop_classifier.h"
#include "fulmar/jobs/feature_model.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/labelling/embeddings.h"
#include "fulmar/store/model_answers.h"
#include "fulmar/store/rows.h"

namespace fulmar {
namespace {

// Objects that were too small for the model do not count as lacking.
bool has_enough(const Dataset& dataset) {
  const std::optional<RowId> model = embedding_model(dataset);
  Query query(dataset, R"(
      SELECT count(*), total(NOT EXISTS (SELECT 1 FROM embeddings WHERE object_id = o.id
                                                                    AND model_id = ?1)
        AND EXISTS (SELECT 1 FROM crops WHERE object_id = o.id)
        AND NOT EXISTS (SELECT 1 FROM predictions WHERE object_id = o.id AND model_id = ?1))
      FROM objects o WHERE NOT retired)",
              model);
  if (!model || !query.next()) return false;
  const auto objects = query.get<double>();
  return query.get<double>() <= 0.001 * objects;
}

Path default_model(Progress& progress) {
  try {
    return feature_model(progress);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    progress.warn(fmt::format(
        "{}. Look-alikes are judged by the bundled model instead; `--model pretrained` tries again",
        error.what()));
    return {};
  }
}

}  // namespace

void EmbedOptions::declare(Settings& settings) {
  settings.add("dataset", dataset, "The dataset").positional();
  settings.add("model", model,
               "Whose embeddings to use: a model file, bundled, or pretrained. By default those "
               "that are stored, or else pretrained");
  declare_threads(settings, threads);
}

void ensure_embeddings(const EmbedOptions& options, JobContext& context) {
  constexpr std::size_t kStretch = 256;  // Seconds of work, even for a large backbone.
  if (options.model.empty() && has_enough(Dataset(options.dataset))) return;
  Dataset dataset(options.dataset, Dataset::Access::kWrite);
  if (!dataset.value<bool>("SELECT 1 FROM crops")) {
    throw FileError(options.dataset, "holds no crops to compare");
  }
  const Path file = options.model.empty()           ? default_model(context.progress)
                    : options.model == "pretrained" ? feature_model(context.progress)
                                                    : options.model;
  CropClassifier classifier(file, options.threads, context.progress);
  const Classifier& model = classifier.model;
  const RowId model_id =
      save_model(dataset, model.name(), model.sha256(), {}, model.name() == "bundled").id;
  std::vector<RowId> lacking;
  for (Query query(dataset, R"(
         SELECT id FROM objects o WHERE NOT retired
           AND EXISTS (SELECT 1 FROM crops WHERE object_id = o.id)
           AND NOT EXISTS (SELECT 1 FROM embeddings WHERE object_id = o.id AND model_id = ?))",
                   model_id);
       query.next();) {
    query.read(lacking.emplace_back());
  }
  if (!lacking.empty()) add_run(dataset, "embed", context.settings.to_json());
  const StoredCrops crops(dataset);
  for (std::size_t first = 0; first < lacking.size(); first += kStretch) {
    context.progress.update("Making embeddings", first, lacking.size());
    const auto results =
        classifier.classify(std::min(kStretch, lacking.size() - first),
                            [&](std::size_t i) { return crops.read(lacking[first + i]); });
    Transaction transaction(dataset);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      if (results[i]->embedding.empty()) throw FileError(file, "gives no embeddings");
      save_embedding(dataset, lacking[first + i], model_id, pack_embedding(results[i]->embedding));
    }
    transaction.commit();
  }
}

}  // namespace fulmar
