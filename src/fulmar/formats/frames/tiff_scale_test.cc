#include "fulmar/formats/frames/tiff_scale.h"

#include <tiffio.h>

#include "testing/testing.h"

namespace fulmar {
namespace {

TiffScale scale_of(const Path& file, const std::string& description, double per_unit = 72,
                   int unit = RESUNIT_NONE, double stretch = 1) {
  TIFF* tiff = TIFFOpen(file.c_str(), "w");
  for (const int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH}) TIFFSetField(tiff, tag, 1);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
  TIFFSetField(tiff, TIFFTAG_XRESOLUTION, per_unit);
  TIFFSetField(tiff, TIFFTAG_YRESOLUTION, per_unit * stretch);
  TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, unit);
  std::uint8_t pixel = 0;
  TIFFWriteScanline(tiff, &pixel, 0);
  TIFFClose(tiff);
  return read_tiff_scale(file);
}

std::string ome(const std::string& attributes) {
  return R"(<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
         "<Image><Pixels " +
         attributes + "/></Image></OME>";
}

TEST(TiffScale, IsTakenFromOmeAndImageJ) {
  const testing::TemporaryFolder folder;
  const Path file = folder.path() / "a.tif";
  EXPECT_EQ(scale_of(file, ome(R"(PhysicalSizeX="0.065")")).pixel_size_um, 0.065);
  EXPECT_EQ(scale_of(file, ome(R"(PhysicalSizeX="65" PhysicalSizeXUnit="nm")")).pixel_size_um,
            0.065);
  EXPECT_EQ(scale_of(file, "ImageJ=1.54f\nunit=micron\n", 6.25).pixel_size_um, 0.16);
  EXPECT_EQ(scale_of(file, "ImageJ=1.54f\nunit=\\u00B5m\n", 6.25).pixel_size_um, 0.16);
  EXPECT_EQ(scale_of(file, "ImageJ=1.54f\nunit=mm\n", 50).pixel_size_um, 20);
}

TEST(TiffScale, IsNeverGuessed) {
  const testing::TemporaryFolder folder;
  const Path file = folder.path() / "a.tif";
  for (const double dpi : {72, 96, 300, 600}) {
    for (const TiffScale& scale :
         {scale_of(file, "", dpi, RESUNIT_INCH), scale_of(file, "", dpi / 2.54, RESUNIT_CENTIMETER),
          scale_of(file, "ImageJ=1.54f\nunit=inch\n", dpi, RESUNIT_INCH)}) {
      EXPECT_FALSE(scale.pixel_size_um);
      EXPECT_EQ(scale.doubt, "");
    }
  }
  for (const auto& [scale, words] :
       {std::pair(scale_of(file, "", 1e4 / 6.5, RESUNIT_CENTIMETER), "6.5 um"),
        std::pair(scale_of(file, ome(R"(PhysicalSizeX="1.0")")), "a default"),
        std::pair(scale_of(file, "ImageJ=1\nunit=um", 5, RESUNIT_NONE, 2), "not square")}) {
    EXPECT_FALSE(scale.pixel_size_um);
    EXPECT_CONTAINS(scale.doubt, words);
  }
}

TEST(TiffScale, SurvivesFuzzing) {
  const testing::TemporaryFolder folder;
  const Path file = folder.path() / "a.tif";
  std::vector<std::string> seeds;
  for (const std::string& text : {ome(R"(PhysicalSizeX="2")"), std::string("ImageJ=1\nunit=um")}) {
    std::ignore = scale_of(file, text);
    seeds.push_back(read_file(file));
  }
  testing::fuzz(seeds, 300, [&](const std::string& bytes) {
    write_file(file, bytes);
    EXPECT_GT(read_tiff_scale(file).pixel_size_um.value_or(1), 0);
  });
}

}  // namespace
}  // namespace fulmar
