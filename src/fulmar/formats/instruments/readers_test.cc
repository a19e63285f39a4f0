#include "fulmar/formats/instruments/readers.h"

#include <opencv2/imgproc.hpp>

#include "fulmar/core/random.h"
#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/formats/instruments/ifcb_volume.h"
#include "fulmar/store/crops.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

// A trigger every 10 s, each blinding the camera for 0.1 s: 1188 s of looking, or 4.95 mL.
IfcbBin steady_bin(double run_clock_lead_s = 0) {
  IfcbBin bin{.header = {{"runTime", "1200"}, {"inhibitTime", "12"}}};
  for (int trigger = 1; trigger <= 120; ++trigger) {
    std::vector<double> values(24);
    values[0] = trigger;
    values[1] = 10.0 * trigger;
    values[22] = values[1] + run_clock_lead_s;
    values[23] = 0.1 * trigger;
    bin.lines.push_back({.values = values});
  }
  return bin;
}

TEST(IfcbVolume, WithstandsDamagedClocks) {
  const auto ml = [](const IfcbBin& bin) { return analysed_volume(bin).ml.value_or(0); };
  EXPECT_NEAR(ml(steady_bin()), 4.95, 1e-9);
  EXPECT_NEAR(ml(steady_bin(300)), 4.95, 0.01);
  for (const int column : {1, 22, 23}) {
    IfcbBin bin = steady_bin();
    bin.lines.back().values[column] = 7700;
    EXPECT_NEAR(ml(bin), 4.95, 1e-6) << column;
  }
  IfcbBin bin = steady_bin();
  bin.header = parse_ifcb_header("started\r\nrun time = 9000 s  inhibit time = 12\r\n");
  EXPECT_EQ(bin.field("runtime"), "9000");
  EXPECT_NEAR(ml(bin), 4.95, 1e-9);
  bin.lines.resize(1);
  EXPECT_FALSE(analysed_volume(bin).ml);
}

TEST(IfcbVolume, FollowsAFastRun) {
  IfcbBin bin = steady_bin();
  bin.lines.resize(24);
  bin.header = {{"runTime", "240"},
                {"inhibitTime", "2.4"},
                {"runSampleFast", "True"},
                {"RunFastFactor", "5"}};
  const IfcbVolume volume = analysed_volume(bin);
  EXPECT_NEAR(volume.ml.value_or(0), 4.95, 1e-9);
  EXPECT_NEAR(volume.estimates_ml.at("header"), 0.99, 1e-9);
}

TEST(IfcbBin, StitchesOnlyVersionOne) {
  IfcbBin bin{
      .lines = {{1, {1}, {0, 0, 10, 10}}, {2, {1}, {7, 7, 10, 10}}, {3, {1}, {15, 7, 9, 9}}}};
  EXPECT_EQ(targets_of(bin).size(), 3);
  bin.name.version = 1;
  ASSERT_EQ(targets_of(bin).size(), 2);
  EXPECT_EQ(targets_of(bin)[0].box(), cv::Rect(0, 0, 17, 17));
}

TEST(Amounts, SurviveBeingStored) {
  Random random(5);
  for (int round = 0; round < 200; ++round) {
    const auto maybe = [&] {
      return random.chance(0.3) ? std::nullopt : std::optional(random.uniform(1, 9));
    };
    SampleRecord sample;
    set_amounts(sample, {maybe(), maybe(), maybe(), maybe(), maybe()});
    SampleRecord again = sample;
    set_amounts(again, amounts_of(sample));
    EXPECT_EQ(again.volume_l, sample.volume_l);
    EXPECT_EQ(again.subsample_fraction, sample.subsample_fraction);
  }
}

TEST(Vignette, FindsAScaleFooterAndNoneInPlainCrops) {
  cv::Mat image(100, 80, CV_8U, cv::Scalar(255));
  cv::circle(image, {40, 30}, 20, 60, cv::FILLED);
  EXPECT_EQ(scale_footer_rows(image), 0);
  cv::line(image, {9, 95}, {70, 95}, 0);
  cv::putText(image, "1 mm", {10, 91}, cv::FONT_HERSHEY_PLAIN, 1, 0);
  EXPECT_EQ(scale_footer_rows(image), 31);
  EXPECT_EQ(scale_footer_rows(255 - image), 31);

  FULMAR_NEED_DATA(folder, "ndsb/val");
  for (const Path& file : list_files(folder))
    EXPECT_EQ(scale_footer_rows(decode_image(read_file(file))), 0) << file;
}

TEST(Vignette, MeasuresAClearCellAsLargeAsADarkOne) {
  for (const bool is_clear : {false, true}) {
    cv::Mat image(80, 120, CV_8U, cv::Scalar(200));
    cv::circle(image, {60, 40}, 25, 120, cv::FILLED);
    if (is_clear) {
      cv::circle(image, {60, 40}, 23, 200, cv::FILLED);
      image(cv::Rect(58, 0, 4, 80)) = 200;  // The wall has gaps, so filling holes does not do it.
    }
    const MeasuredVignette measured = measure_vignette({.pixels = image, .is_micrograph = true});
    EXPECT_NEAR(measured.shape.value_or(Shape()).esd_px(), 50, 2) << is_clear;
  }
}

TEST(Readers, SurviveFuzzing) {
  const testing::TemporaryFolder folder;
  folder.write("a.png", encode_png(cv::Mat::eye(20, 20, CV_8U) * 200));
  for (const char* part : {".hdr", ".roi"})
    folder.write(std::string("IFCB5_2012_028_081515") + part, std::string(300, 'x'));
  Dataset dataset(folder.path() / "d.fulmar", Dataset::Access::kCreate);
  SampleRecord sample{.name = "s"};
  save_sample(dataset, sample);
  const auto fuzz = [&](const char* name, const auto& read, const std::string& text) {
    const auto import = [&](const std::string& mutated) {
      const Transaction undone(dataset);
      const ImportOptions options;
      Progress progress;
      Importer importer(dataset, options, progress);
      importer.all_or_nothing(
          [&] { read(folder.write(name, mutated), Companions(folder.path(), true), importer); });
    };
    EXPECT_NO_THROW(import(text)) << name;
    testing::fuzz({text}, 250, import);
  };
  fuzz("IFCB5_2012_028_081515.adc", import_ifcb_bin,
       "1,.3,0,0,0,0,0,0,.25,2,6,9,9,1,0,\n1,.3,0,0,0,0,0,0,.25,4,8,9,9,82,0,\n");
  fuzz("a.lst", import_flowcam_list,
       "017\nnum-fields|7\nid|i\nimage_x|i\nimage_y|i\nimage_w|i\nimage_h|i\ncollage_file|s\n"
       "raw_area|d\n1|2|2|10|10|a.png|10\n");
  fuzz("a.pid", import_zooprocess,
       "PID\n[Sample]\nDate= 20230614-2251\nLatitude= 48.25\nLongitude= 2.1\nVol= 12\n[Data]\n"
       "!Item;Label;Area;BX;BY;Width;Height\n1;s_tot_1;9;1;1;3;3\n");
  fuzz("ecotaxa.tsv", import_ecotaxa_table,
       "object_id\timg_file_name\tsample_id\tacq_id\tprocess_scale\tobject_date\tobject_time\t"
       "object_depth_min\tobject_annotation_status\tobject_annotation_category\t"
       "object_annotation_hierarchy\n"
       "1\ta.png\ts\ta\t2\t20240101\t420\t5\tvalidated\tc\ta>b>c\n"
       "2\ta.png\ts\tb\t1\t20240101\t13015\t7\tpredicted\ta\tc>a\n");
  fuzz("a-STATS.csv", import_particle_stats,
       "equivalent_diameter,probability_a,export name,timestamp,saturation\n"
       "5,0.5,D1-PN0,2020-04-23 09:23:32.04,1\n,,,2020-04-23 09:23:33,0\n");
  fuzz("sheet.csv", attach_sample_sheet,
       "sample,volume_l,split,lat,exclude,x\ns,5,1/8,63 30 N,no,1\n");
}

}  // namespace
}  // namespace fulmar
