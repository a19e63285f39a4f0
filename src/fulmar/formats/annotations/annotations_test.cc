#include "fulmar/formats/annotations/annotations.h"

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "fulmar/core/random.h"
#include "fulmar/formats/annotations/coco_runs.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/store/crops.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::TemporaryFolder;

const std::string kImage = encode_png(cv::Mat1b(50, 100, 200));

const std::string kCoco =
    R"({"images": [{"id": 0, "file_name": "a.png", "width": 100, "height": 50}],
"categories": [{"id": 74673216, "name": "jelly", "keypoints": ["top"], "skeleton": [[1, 1]]}],
"annotations": [
{"id": 0, "image_id": 0, "category_id": 74673216, "bbox": [1.5, 2, 10, 20], "keypoints": [3, 4, 2]},
{"id": 1, "image_id": 0, "category_id": 74673216, "segmentation": [[0, 0, 9, 0, 9, 5]], "score": 0.5},
{"id": 2, "image_id": 0, "category_id": 74673216, "iscrowd": 1,
 "segmentation": {"size": [50, 100], "counts": [51, 2, 4947]}}]})";

const std::string kVoc = R"(<annotation><filename>a.png</filename>
<size><width>100</width><height>50</height></size>
<object><name>jelly</name><difficult>1</difficult>
<bndbox><xmin>1</xmin><ymin>11</ymin><xmax>100</xmax><ymax>20</ymax></bndbox></object></annotation>)";

const std::string kYaml =
    "train: images\nnames: [jelly, fish]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n";
const std::string kPose = "1 0.5 0.5 0.2 0.4 0.5 0.5 2 0 0 0\n";

const std::string kDeepLabCut =
    "scorer,,,me,me,me,me\nindividuals,,,one,one,two,two\nbodyparts,,,eye,eye,eye,eye\n"
    "coords,,,x,y,x,y\nlabeled-data,video,a.png,0,7.25,,\n";

AnnotationSet read(const Path& input, const AnnotationOptions& options = {}) {
  Progress progress;
  return read_annotations(input, options, progress);
}

AnnotationSet read_beside_image(const std::string& name, const std::string& text) {
  const TemporaryFolder folder;
  folder.write("a.png", kImage);
  folder.write(name, text);
  return read(folder.path());
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(CocoRuns, MatchThePublishedExamples) {
  const RunLengths square = to_run_lengths({{1, 1, 3}, {2, 1, 3}}, {4, 4});
  EXPECT_EQ(square, (RunLengths{5, 2, 2, 2, 5}));
  EXPECT_EQ(pack_run_lengths(square), "52203");
  EXPECT_EQ(unpack_run_lengths("61X13mN000`0"), (RunLengths{6, 1, 40, 4, 5, 4, 5, 4, 21}));
}

TEST(CocoRuns, AnyMaskComesBack) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const double share = random.uniform(-0.1, 1.1);
    cv::Mat1b image(1 + random.below(40), 1 + random.below(40));
    for (std::uint8_t& pixel : image) pixel = random.chance(share) ? 1 : 0;
    const Mask mask = mask_from_image(image);
    const std::string text = pack_run_lengths(to_run_lengths(mask, image.size()));
    ASSERT_EQ(from_run_lengths(unpack_run_lengths(text), image.size()), mask) << seed;
  }
}

TEST(Coco, ReadsBoxesPolygonsMasksAndKeypoints) {
  const AnnotationSet set = read_beside_image("set.json", kCoco);
  EXPECT_TRUE(set.problems.empty());
  const std::vector<Annotation>& objects = set.images.at(0).objects;
  ASSERT_EQ(objects.size(), 3);
  EXPECT_EQ(objects[0].box, (Box{1.5, 2, 10, 20}));
  EXPECT_EQ(objects[0].keypoints.at(0), (Keypoint{3, 4, 2}));
  EXPECT_EQ(objects[1].box, (Box{0, 0, 9, 5}));
  EXPECT_EQ(objects[1].score, 0.5);
  EXPECT_EQ(objects[2].mask, (Mask{{1, 1, 2}, {2, 1, 2}}));
  EXPECT_TRUE(objects[2].crowd);
}

TEST(Coco, AFaultCostsOneObjectAndNamesItsLine) {
  struct Case {
    std::string from, to, kind, place;
    std::size_t objects;
  };
  for (const Case& each :
       std::vector<Case>{{"74673216, \"bbox\"", "5, \"bbox\"", "unknown_classes", "line 4", 2},
                         {"[1.5, 2,", "[95, 2,", "boxes_outside_image", "line 4", 3},
                         {"[1.5, 2,", "[100, 2,", "boxes_outside_image", "line 4", 2},
                         {"10, 20]", "10, 0]", "empty_boxes", "line 4", 2},
                         {"\"id\": 1,", "\"id\": 0,", "duplicate_ids", "line 5", 3},
                         {"4947", "4", "unreadable_labels", "line 6", 2},
                         {"a.png", "b.png", "missing_images", "line 1", 3}}) {
    const AnnotationSet set = read_beside_image("set.json", replaced(kCoco, each.from, each.to));
    ASSERT_EQ(set.problems.size(), 1) << each.to;
    EXPECT_EQ(set.problems[0].kind, each.kind);
    EXPECT_CONTAINS(set.problems[0].message, "set.json: " + each.place);
    EXPECT_EQ(set.images.at(0).objects.size(), each.objects) << each.to;
  }
}

TEST(Coco, RefusesDeepNesting) {
  const std::string deep = replaced(kCoco, "[1.5", std::string(100'000, '['));
  EXPECT_CONTAINS(testing::error_of([&] { read_beside_image("set.json", deep); }), "nested");
}

TEST(Voc, CornersAreInclusiveAndCountFromOne) {
  const Annotation object = read_beside_image("a.xml", kVoc).images.at(0).objects.at(0);
  EXPECT_EQ(object.box, (Box{0, 10, 100, 10}));
  EXPECT_TRUE(object.difficult);
}

TEST(Voc, LabelsForAnImageOfAnotherSizeAreNotUsed) {
  const AnnotationSet set = read_beside_image("a.xml", replaced(kVoc, ">50<", ">80<"));
  EXPECT_TRUE(set.images.empty());
  EXPECT_EQ(set.problems.at(0).kind, "images_of_another_size");
}

TEST(Yolo, FindsLabelsByTheLastImagesFolderAndTheLastExtension) {
  const TemporaryFolder folder;
  folder.write("images/set/data.yaml", kYaml);
  folder.write("images/set/images/a.png.png", kImage);
  folder.write("images/set/labels/a.png.txt", kPose + "2" + kPose.substr(1));
  folder.write("images/set/images/empty.png", kImage);
  folder.write("images/set/labels/empty.txt", "");
  folder.write("images/set/images/unlabelled.png", kImage);
  folder.write("images/set/labels/orphan.txt", kPose);
  const AnnotationSet set = read(folder.path() / "images/set");
  ASSERT_EQ(set.images.size(), 3);
  const Annotation& fish = set.images[0].objects.at(0);
  EXPECT_EQ(set.classes[fish.class_index].name, "fish");
  EXPECT_EQ(fish.box, (Box{40, 15, 20, 20}));
  EXPECT_EQ(fish.keypoints, (std::vector<Keypoint>{{50, 25, 2}, {}}));
  ASSERT_EQ(set.problems.size(), 3);
  EXPECT_CONTAINS(set.problems[0].message, "a.png.txt: line 2: class 2 is not among");
  EXPECT_CONTAINS(set.problems[1].message, "unlabelled.png: has no label file");
  EXPECT_CONTAINS(set.problems[2].message, "orphan.txt: has no image");
}

TEST(Yolo, TakesNamesFromADescriptionWithoutSplits) {
  const TemporaryFolder folder;
  folder.write("data.yaml", "names: [krill]");
  folder.write("images/a.png", kImage);
  folder.write("labels/a.txt", "0 0.5 0.5 0.2 0.2");
  EXPECT_EQ(read(folder.path()).classes.at(0).name, "krill");
}

TEST(Yolo, NamesImagesThatAreInTwoSplitsByPathOrByContent) {
  const TemporaryFolder folder;
  for (const std::string split : {"train", "valid"}) {
    folder.write(split + "/images/a.png", kImage);
    folder.write(split + "/labels/a.txt", "");
  }
  for (const std::string val : {"train", "valid"}) {
    const Path yaml = folder.write(
        "data.yaml", "path: /elsewhere/set\nnames: [a]\ntrain: ../train/images\nval: ../" + val);
    EXPECT_EQ(read(yaml).problems.at(0).kind, "images_in_two_splits") << val;
  }
}

TEST(DeepLabCut, AnEmptyCellIsNoPointAndZeroIsOne) {
  const AnnotationSet set = read_beside_image("CollectedData_me.csv", kDeepLabCut);
  ASSERT_EQ(set.images.at(0).objects.size(), 1);
  EXPECT_EQ(set.images[0].objects[0].keypoints.at(0), (Keypoint{0, 7.25, 2}));
}

TEST(DeepLabCut, AFrameOfAnotherVideoIsNotTakenForAMissingOne) {
  const TemporaryFolder folder;
  folder.write("labeled-data/other/a.png", kImage);
  const AnnotationSet set = read(folder.write("labeled-data/video/CollectedData.csv", kDeepLabCut));
  EXPECT_TRUE(set.images.empty());
  EXPECT_EQ(set.problems.at(0).kind, "missing_images");
}

TEST(LabelMasks, ValuesAreInstancesOrClassesOrJustForeground) {
  cv::Mat1b mask = cv::Mat1b::zeros(50, 100);
  mask(cv::Rect(0, 0, 5, 5)) = 1;
  mask(cv::Rect(5, 0, 5, 5)) = 2;
  const TemporaryFolder folder;
  folder.write("a.png", kImage);
  folder.write("a_mask.png", encode_png(mask));
  EXPECT_EQ(read(folder.path()).images.size(), 1);
  EXPECT_EQ(read(folder.path()).images[0].objects.size(), 2);
  EXPECT_EQ(read(folder.path()).classes.size(), 1);
  EXPECT_EQ(area(read(folder.path(), {.mask_values = "binary"}).images[0].objects.at(0).mask), 50);
  folder.write("classes.txt", "background\nbody\nsac\n");
  const AnnotationSet set = read(folder.path());
  EXPECT_EQ(set.classes.at(set.images[0].objects.at(1).class_index).name, "sac");
}

TEST(ImageHeader, EveryExifTurnAgreesWithTheDecoder) {
  cv::Mat1b pixels(16, 24);
  cv::randu(pixels, 0, 255);
  std::vector<std::uint8_t> plain;
  cv::imencode(".jpg", pixels, plain);
  for (char turn = 1; turn <= 8; ++turn) {
    using std::string_literals::operator""s;
    std::string jpeg(plain.begin(), plain.end());
    jpeg.insert(2, "\xff\xe1\0\x22"s + "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s +
                       turn + std::string(7, '\0'));
    const ImageHeader header = read_image_header(jpeg);
    const cv::Mat expected =
        cv::imdecode(std::vector<std::uint8_t>(jpeg.begin(), jpeg.end()), cv::IMREAD_GRAYSCALE);
    ASSERT_EQ(header.orientation, turn);
    ASSERT_EQ(header.upright_size(), expected.size());
    EXPECT_EQ(cv::norm(turn_upright(decode_image(jpeg), turn), expected), 0) << int{turn};
    testing::fuzz({jpeg.substr(0, 240) + "\xff\xd9"}, 40,
                  [](const std::string& bytes) { std::ignore = read_image_header(bytes); });
  }
}

TEST(Annotations, NoReaderFailsUnclearlyOrYieldsAnObjectOutsideItsImage) {
  const std::vector<std::pair<std::string, std::string>> files{{"set.json", kCoco},
                                                               {"a.xml", kVoc},
                                                               {"a.csv", kDeepLabCut},
                                                               {"data.yaml", kYaml},
                                                               {"labels/a.txt", kPose}};
  for (const auto& [name, text] : files) {
    const TemporaryFolder folder;
    folder.write("images/a.png", kImage);
    folder.write("data.yaml", kYaml);
    folder.write("labels/a.txt", kPose);
    testing::fuzz({text}, 500, [&](const std::string& bytes) {
      folder.write(name, bytes);
      for (const AnnotatedImage& image : read(folder.path()).images) {
        for (const Annotation& object : image.objects) {
          ASSERT_GT(overlap(object.box, to_box({{}, image.size})), 0);
          ASSERT_LE(object.box.x + object.box.width, image.size.width + 1e-6);
        }
      }
    });
  }
}

}  // namespace
}  // namespace fulmar
