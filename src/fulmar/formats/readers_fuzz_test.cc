// Readers that take a file or a folder, and have no test file of their own.

#include "fulmar/core/settings.h"
#include "fulmar/formats/annotations/annotated_data.h"
#include "fulmar/formats/instruments/archive.h"
#include "fulmar/formats/instruments/readers.h"
#include "fulmar/formats/particle_tables.h"
#include "fulmar/formats/taxon_tables.h"
#include "fulmar/formats/vehicle_log.h"
#include "fulmar/formats/workbook.h"
#include "fulmar/formats/zip_writer.h"
#include "fulmar/store/crops.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

class Fuzzing : public ::testing::Test {
 protected:
  // The sample itself has to be read, or its mutations would all fail at the first step.
  void fuzz(const std::string& name, const std::string& sample,
            const std::function<void(const Path&)>& read) const {
    const auto parse = [&](const std::string& bytes) {
      std::filesystem::remove(path(name));  // Writing over it waits for the disk.
      read(folder.write(name, bytes));
    };
    EXPECT_NO_THROW(parse(sample)) << name;
    testing::fuzz({sample}, 200, parse);
    std::filesystem::remove(path(name));
  }

  [[nodiscard]] Path path(const std::string& name) const { return folder.path() / name; }

  [[nodiscard]] Path zip(const std::string& name,
                         const std::map<std::string, std::string>& members) const {
    std::filesystem::remove(path(name));
    ZipWriter writer(path(name));
    for (const auto& [member, bytes] : members) writer.add_bytes(member, bytes);
    writer.close();
    return path(name);
  }

  testing::TemporaryFolder folder;
  Progress progress;
};

TEST_F(Fuzzing, Settings) {
  fuzz("a.toml", "count = 7\nsizes = [1.5, 2]\n[camera]\nlog = 'n.csv'\nmono = true\n",
       [](const Path& file) {
         int count = 1;
         bool mono = false;
         std::vector<double> sizes;
         Path log;
         Settings settings;
         settings.add("count", count, "").range(1, 9);
         settings.add("sizes", sizes, "");
         settings.add("log", log, "");
         settings.add("mono", mono, "");
         settings.read_toml(file);
         ASSERT_TRUE(count >= 1 && count <= 9);
       });
}

TEST_F(Fuzzing, TablesForDrift) {
  fuzz("start.csv", "id,time,lat,lon,depth_m\na,2024-01-02 03:04,63°26.4' N,10.5,4\n",
       [](const Path& file) {
         for (const ParticleStart& start : read_particle_starts(file)) {
           ASSERT_LE(std::abs(start.place.latitude), 90);
         }
       });
  fuzz("swim.csv", "label,day_depth_m,night_depth_m,speed_m_s\nall,40,5,0.01\n", read_migrations);
  fuzz("mix.csv", "depth_m,diffusivity_m2_s\n0,0.01\n20,0\n", read_mixing_profile);
}

TEST_F(Fuzzing, NeptusExport) {
  fuzz("EstimatedState.csv",
       "timestamp (seconds since 01/01/1970), system, entity , lat (rad), lon (rad), x (m), y (m), "
       "phi (rad), theta (rad), psi (rad), depth (m), alt (m)\n"
       "1700000000.000, lauv, Navigation, 1.047, 0.087, 100.0, 0.0, 0.0, 0.0, 1.5, 2.0, -1.0\n",
       [](const Path& file) { std::ignore = to_series(read_vehicle_log(file)); });
}

TEST_F(Fuzzing, Archive) {
  fuzz("b.zip", read_file(zip("a.zip", {{"a/b.txt", "text"}, {"c", ""}})), [&](const Path& file) {
    std::filesystem::remove_all(path("out"));
    std::int64_t bytes_left = 100'000;
    unpack(file, path("out"), bytes_left, progress);
    ASSERT_GE(bytes_left, 0);
  });
}

TEST_F(Fuzzing, Workbook) {
  fuzz("sheet.xml",
       R"(<worksheet><sheetData><row><c r="A1" t="s"><v>0</v></c><c r="C1" t="inlineStr"><is><t>b)"
       R"(</t></is></c></row><row><c><v>1.5</v></c><c r="C2"><v>2</v></c></row></sheetData>)"
       "</worksheet>",
       [&](const Path& sheet) {
         TableReader table(table_in_file_or_workbook(
             zip("a.xlsx", {{"xl/worksheets/sheet1.xml", read_file(sheet)},
                            {"xl/sharedStrings.xml", "<sst><si><t>a</t></si></sst>"}})));
         while (table.next()) std::ignore = table.number(0);
       });
}

TEST_F(Fuzzing, TaxonTables) {
  Dataset dataset(path("d.fulmar"), Dataset::Access::kCreate);
  fuzz("tree.csv",
       "name,parent,rank,aphia_id,other_ids,merge_into\na,b,genus,1080,gbif=203,\nc,a,,,,b\n",
       [&](const Path& file) {
         const Transaction undone(dataset);
         TaxonomyEditor editor(dataset, "person");
         load_taxon_table(file, editor);
       });
  fuzz("matched.txt",
       "label\tAphiaID\tMatch type\tScientificName\tKingdom\tClass\tGenus\n"
       "a\t104152\texact\tCalanus\tAnimalia\tCopepoda\tCalanus\n",
       [&](const Path& file) {
         const Transaction undone(dataset);
         TaxonomyEditor editor(dataset, "person");
         editor.add("a");
         load_worms_match(file, false, editor, progress);
       });
}

TEST_F(Fuzzing, MaskLegendsAndTablesOfMeasurements) {
  folder.write("images/a.png", encode_png(cv::Mat1b(8, 8, 200)));
  folder.write("masks/a.png", encode_png(cv::Mat::eye(8, 8, CV_8U)));
  const auto read_for = [&](ImageTask task) {
    return [&, task](const Path& /*file*/) {
      std::ignore = read_annotated_data(folder.path(), task, {}, progress);
    };
  };
  fuzz("classes.txt", "background\njelly\n", read_for(ImageTask::kSegment));
  fuzz("labelmap.txt", "# label:color\nbackground:0,0,0::\njelly:1,1,1::\n",
       read_for(ImageTask::kSegment));
  fuzz("objects.csv", "mask,value,label\nmasks/a.png,1,jelly\n", read_for(ImageTask::kSegment));
  std::filesystem::remove_all(path("masks"));
  folder.write("images/b.png", encode_png(cv::Mat1b(8, 8, 100)));
  fuzz("lengths.csv", "file,split,length_mm\nimages/a.png,train,1.5\nimages/b.png,train,2\n",
       read_for(ImageTask::kRegress));
}

TEST_F(Fuzzing, HeadersOfInstruments) {
  Dataset dataset(path("d.fulmar"), Dataset::Access::kCreate);
  SampleRecord sample{.name = "s"};
  save_sample(dataset, sample);
  const auto import_with = [&](const auto read, const Path& source) {
    return [&, read, source](const Path& /*file*/) {
      const Transaction undone(dataset);
      const ImportOptions options;
      Importer importer(dataset, options, progress);
      importer.all_or_nothing([&] { read(source, Companions(folder.path(), true), importer); });
    };
  };
  const std::string bin = "IFCB5_2012_028_081515";
  folder.write(bin + ".roi", std::string(300, 'x'));
  fuzz(bin + ".hdr", "runTime: 1200\ninhibitTime: 12\nrunSampleFast: True\nRunFastFactor: 5\n",
       import_with(import_ifcb_bin,
                   folder.write(bin + ".adc", "1,.3,0,0,0,0,0,0,.25,2,6,9,9,1,0,\n")));
  fuzz("header.csv", "sampleid;date;latitude;longitude;vol;zmax\ns;20230614-2251;48.25;2.1;12;50\n",
       import_with(attach_zooscan_table, path("header.csv")));
}

}  // namespace
}  // namespace fulmar
