#include "fulmar/infer/classifier.h"

#include <future>
#include <opencv2/imgproc.hpp>

#include "fulmar/infer/model_info.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

cv::Mat bubble(int radius_px) {
  cv::Mat crop(2 * radius_px + 9, 2 * radius_px + 9, CV_8UC3, cv::Scalar::all(250));
  const cv::Point middle(radius_px + 4, radius_px + 4);
  cv::circle(crop, middle, radius_px, cv::Scalar::all(20), cv::FILLED, cv::LINE_AA);
  cv::circle(crop, middle, radius_px / 4, cv::Scalar::all(230), cv::FILLED, cv::LINE_AA);
  return crop;
}

TEST(Classifier, BundledModelNamesABubbleOnEitherField) {
  const Classifier classifier = Classifier::load({});
  for (const Classification& result : classifier.classify({{bubble(20), ~bubble(40)}})) {
    EXPECT_EQ(classifier.classes()[result.best_class], "bubble");
    EXPECT_NEAR(cv::sum(result.probabilities)[0], 1, 1e-5);
    EXPECT_NEAR(cv::norm(result.embedding), 1, 1e-5);
  }
}

TEST(Classifier, ResultsDoNotDependOnBatchOrThread) {
  const Classifier classifier = Classifier::load({});
  std::vector<cv::Mat> crops;
  for (int radius_px = 3; radius_px < 30; ++radius_px) crops.push_back(bubble(radius_px));
  auto elsewhere = std::async(std::launch::async, [&] { return classifier.classify(crops); });
  std::vector<Classification> alone;
  alone.reserve(crops.size());
  for (const cv::Mat& crop : crops) alone.push_back(classifier.classify({&crop, 1})[0]);
  const std::vector<Classification> together = elsewhere.get();
  for (std::size_t i = 0; i < crops.size(); ++i) {
    EXPECT_EQ(alone[i].probabilities, together[i].probabilities);
    EXPECT_EQ(alone[i].embedding, together[i].embedding);
  }
}

TEST(Classifier, RefusesWhatItCannotUse) {
  const testing::TemporaryFolder folder;
  const Path file = folder.write("notes.onnx", "not a model");
  EXPECT_CONTAINS(testing::error_of([&] { (void)Classifier::load(file); }),
                  "notes.onnx: not a classifier of crops");
  const cv::Mat deep(8, 8, CV_16UC1, cv::Scalar(0));
  EXPECT_CONTAINS(testing::error_of([&] { (void)Classifier::load({}).classify({&deep, 1}); }),
                  "8-bit");
}

TEST(ModelInfo, SurvivesTheRoundTripAndDamage) {
  const ModelMetadata metadata = to_metadata(Classifier::load({}).info());
  EXPECT_EQ(to_metadata(from_metadata(metadata)), metadata);
  for (const auto& [key, value] : metadata) {
    testing::fuzz({value}, 200, [&](const std::string& damaged) {
      ModelMetadata changed = metadata;
      changed[key] = damaged;
      EXPECT_GT(from_metadata(changed).crop.value_count(), 0);
    });
  }
}

}  // namespace
}  // namespace fulmar
