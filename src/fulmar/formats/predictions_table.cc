#include "fulmar/formats/predictions_table.h"

#include <algorithm>
#include <unordered_map>

#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/source.h"

namespace fulmar {
namespace {

// The file's name without an image's extension, then each longer ending of its path.
std::vector<std::string> endings_of(std::string_view written) {
  std::string path = to_lower(written);
  std::ranges::replace(path, '\\', '/');
  if (is_image_file(path)) path.resize(path.rfind('.'));
  std::vector<std::string> endings;
  for (std::size_t start = path.size() + 1; start-- > 0;) {
    if (start == 0 || path[start - 1] == '/') endings.push_back(path.substr(start));
  }
  return endings;
}

// The crops that a name fits, by the longest ending that any crop shares with it.
class CropFinder {
 public:
  struct Match {
    std::size_t crop = 0;
    std::size_t parts = 0;  // How much of the path agrees.
    std::optional<std::size_t> rival;
  };

  explicit CropFinder(const std::vector<LabelledCrop>& crops) {
    for (std::size_t crop = 0; crop < crops.size(); ++crop) {
      for (const std::string& name : {crops[crop].name, crops[crop].source}) {
        if (name.empty()) continue;
        add(name, {crop, name.size()});
        std::size_t parts = 0;
        for (std::string& ending : endings_of(name)) add(std::move(ending), {crop, ++parts});
      }
    }
  }

  [[nodiscard]] std::optional<Match> find(std::string_view name) const {
    std::vector<std::string> keys = endings_of(name);
    keys.emplace_back(name);
    for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
      if (const auto found = matches_.find(*key); found != matches_.end()) return found->second;
    }
    return std::nullopt;
  }

 private:
  void add(std::string key, const Match& match) {
    Match& first = matches_.try_emplace(std::move(key), match).first->second;
    if (first.crop != match.crop) first.rival = match.crop;
  }

  std::unordered_map<std::string, Match> matches_;
};

}  // namespace

std::vector<std::optional<PredictedLabel>> read_predictions(
    const TableSource& source, const std::vector<LabelledCrop>& crops) {
  TableReader table(source, {.expected = {"file", "id", "best_label", "label", "score"}});
  const Column name = table.require({"file", "id", "filename", "path", "image"});
  const Column label = table.require({"best_label", "label", "prediction", "predicted", "class"});
  const Column score = table.find({"score", "probability", "confidence"});

  const CropFinder finder(crops);
  std::vector<std::optional<PredictedLabel>> predictions(crops.size());
  std::vector<std::size_t> matched_parts(crops.size());
  while (table.next()) {
    const auto match = finder.find(table.text(name));
    if (!match || table.text(label).empty()) continue;
    const auto [crop, parts, rival] = *match;
    if (rival) {
      throw table.error("\"{}\" could be {} or {}; give more of its path", table.text(name),
                        crops[crop].name, crops[*rival].name);
    }
    PredictedLabel predicted{std::string(table.text(label)), table.number(score)};
    if (predicted.score && (*predicted.score < 0 || *predicted.score > 1)) {
      throw table.error("the score {} is not between 0 and 1", *predicted.score);
    }
    if (parts == matched_parts[crop] && predictions[crop]->label != predicted.label) {
      throw table.error("{} was already predicted as {}", crops[crop].name,
                        predictions[crop]->label);
    }
    if (parts <= matched_parts[crop]) continue;
    predictions[crop] = std::move(predicted);
    matched_parts[crop] = parts;
  }
  return predictions;
}

}  // namespace fulmar
