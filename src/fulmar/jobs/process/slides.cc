#include "fulmar/jobs/process/slides.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "fulmar/core/text.h"
#include "fulmar/evaluate/origins.h"
#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/formats/frames/tiff_scale.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 5;
  return fmt::format(
      "{}{}", fmt::join(std::span(names).first(std::min(names.size(), kMostNamed)), ", "),
      names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : "");
}

// The sheet counts most, then the name, then the flags, then the file itself.
class FactFinder {
 public:
  FactFinder(const SlideOptions& options, const AnalysisOptions& analysis)
      : options_(options), analysis_(analysis) {
    flags_ = {"", parse_dilution(options.dilution), options.magnification, options.volume_ml,
              {}, analysis.path_length_mm};
    if (!options.dilution.empty() && !flags_.dilution) {
      throw UsageError("--dilution takes 1000, 1:1000 or 1e-3, not {}", options.dilution);
    }
    for (const std::string& objective : options.objectives) {
      const auto sides = split(objective, '=');
      const auto power = parse_number(sides[0].substr(0, sides[0].find_first_of("xX")));
      if (sides.size() != 2 || !(power > 0) || !(parse_number(sides[1]) > 0)) {
        throw UsageError(
            "--objective takes a magnification and its pixel size in um, such as "
            "40x=0.1625, not {}",
            objective);
      }
      pixel_sizes_um_[*power] = *parse_number(sides[1]);
    }
    if (!options.sheet.empty()) sheet_.emplace(table_in_file(options.sheet));
  }

  // `inner` is the image's path within the folder that was given.
  StillFacts facts_of(const Path& folder, const Path& inner) {
    const Path file = folder / inner;
    const Path shown = folder.filename() / inner;
    StillFacts by_name;
    if (!options_.name_pattern.empty()) {
      const auto found = facts_by_pattern(shown.string(), options_.name_pattern);
      if (!found) throw FileError(file, "does not fit --name-pattern {}", options_.name_pattern);
      by_name = *found;
    }
    const std::string slide =
        by_name.slide.empty() ? origin_in_name(inner.string()).sample : by_name.slide;
    const auto row = sheet_ ? sheet_->find(file, slide) : std::nullopt;
    if (sheet_ && !row) unlisted_.push_back(shown.filename());
    StillFacts facts = row.value_or(StillFacts());
    facts.fill_from(by_name);
    try {
      if (options_.name_pattern.empty()) {
        facts.fill_from(facts_in_name(shown.string(), analysis_.still.is_colonies()));
      }
    } catch (const Error& error) {
      if (!facts.dilution) throw FileError(file, "{}", error.what());
    }
    facts.fill_from(flags_);
    if (!facts.pixel_size_um) facts.pixel_size_um = pixel_size_um(facts.magnification);
    facts.pixel_size_um = scales_.settle(file, facts.pixel_size_um);
    return facts;
  }

  void report(Progress& progress) const {
    scales_.report(progress);
    if (!sheet_) return;
    const std::string sheet = options_.sheet.string();
    if (!unlisted_.empty())
      progress.warn(fmt::format("{}: has no row for {}", sheet, some_of(unlisted_)));
    if (const auto unused = sheet_->unused_rows(); !unused.empty()) {
      progress.warn(fmt::format("{}: no image belongs to {}", sheet, some_of(unused)));
    }
    if (!sheet_->other_columns.empty()) {
      progress.note(
          fmt::format("{}: columns without effect: {}", sheet, some_of(sheet_->other_columns)));
    }
  }

 private:
  std::optional<double> pixel_size_um(std::optional<double> magnification) {
    if (!magnification) return analysis_.pixel_size_um;
    if (pixel_sizes_um_.contains(*magnification)) return pixel_sizes_um_[*magnification];
    if (options_.camera_pixel_um) return *options_.camera_pixel_um / *magnification;
    if (!analysis_.pixel_size_um) return std::nullopt;
    if (const auto before = std::exchange(calibrated_, magnification);
        before && before != magnification) {
      throw UsageError(
          "one --pixel-size cannot hold at both {}x and {}x; give --camera-pixel, or "
          "--objective for each",
          *before, *magnification);
    }
    return analysis_.pixel_size_um;
  }

  const SlideOptions& options_;
  const AnalysisOptions& analysis_;
  StillFacts flags_;
  std::map<double, double> pixel_sizes_um_;
  std::optional<double> calibrated_;  // The magnification that --pixel-size was taken for.
  std::optional<StillSheet> sheet_;
  StatedScales scales_;
  std::vector<std::string> unlisted_;
};

// Outlines that people drew lie beside their images, and are not to be counted.
bool is_no_specimen(const Path& file, const Path& folder, const SlideOptions& options) {
  const Path inner = file.lexically_relative(folder);
  return std::ranges::count(inner, "masks") > 0 ||
         (!options.empty_field.empty() && fs::equivalent(file, options.empty_field));
}

// A plate is its image. A slide is its folder and its name as far as a word such as slide3, so that
// control_slide1 and treated_slide1 stay apart. A picture's running number is no part of that.
std::string slide_in_path(const Path& inner, bool is_plate) {
  static const std::regex running_number(
      R"(^(?:\d{1,4}_|(?:img|image|dsc|field|fov)[-_ ]?\d+[-_ ]))");
  std::string own = inner.stem();
  if (!is_plate) {
    const std::string word = origin_in_name(inner.string()).sample;
    const std::string before = to_lower(own).substr(0, to_lower(own).find(word.substr(0, 4)));
    own = std::regex_replace(before, running_number, "") + word;
  }
  std::string name = own.empty() ? inner.parent_path() : inner.parent_path() / own;
  std::ranges::replace(name, '/', '_');
  return name;
}

struct Slide {
  StillFacts facts;
  std::vector<Path> files;
};

// The slide's own name, with whatever tells it from others of that name.
std::string name_among(const Slide& slide, const std::vector<Slide>& namesakes) {
  std::string name = slide.facts.slide;
  const auto add = [&](auto field, fmt::format_string<const double&> form) {
    const std::optional<double>& own = slide.facts.*field;
    const auto differs = [&](const Slide& other) { return other.facts.*field != own; };
    if (own && std::ranges::any_of(namesakes, differs)) name += fmt::format(form, *own);
  };
  add(&StillFacts::dilution, "_dil{:.12g}");
  add(&StillFacts::magnification, "_{:g}x");
  add(&StillFacts::volume_ml, "_{:g}ml");
  add(&StillFacts::depth_mm, "_{:g}mm");
  if (!slide.facts.magnification) add(&StillFacts::pixel_size_um, "_{:g}um");
  return name;
}

}  // namespace

void SlideOptions::declare(Settings& settings) {
  settings.add("flat-field-image", empty_field,
               "Stills: a picture of the empty field, to divide by");
  settings.add("sheet", sheet,
               "Stills: a table of each image's or slide's dilution, volume and scale");
  settings.add("name-pattern", name_pattern,
               "Stills: how names give their facts, such as {slide}_{magnification}x_{dilution}_*");
  settings.add("dilution", dilution,
               "Stills: such as 1000 or 1e-3, where name and sheet do not say");
  settings
      .add("volume", volume_ml,
           "Stills: what one image holds: the volume plated, or in a field of view")
      .unit("mL")
      .range(1e-15, 1e6);
  settings.add("magnification", magnification, "Stills: where name and sheet do not say")
      .range(0.01, 1e7);
  settings.add("camera-pixel", camera_pixel_um, "Stills: the pixel size times the magnification")
      .unit("um")
      .range(0.001, 1e5);
  settings.add(
      "objective", objectives,
      "Stills: a magnification's measured pixel size in um, as 40x=0.1625; may be repeated");
}

void apply_preset(AnalysisOptions& analysis, const SlideOptions& options, Settings& settings) {
  if (!analysis.is_still()) {
    // Doors that fill in every setting give the defaults, which ask for nothing.
    StillOptions still;
    SlideOptions slide;
    Settings defaults;
    still.declare(defaults);
    slide.declare(defaults);
    for (const Setting& setting : defaults.all()) {
      if (settings.at(setting.name).value_text() == setting.value_text()) continue;
      throw UsageError("--{} is for still images; add --preset micrograph or colonies",
                       setting.name);
    }
    return;
  }
  const auto prefer = [&](const char* name, const char* value) {
    if (Setting& setting = settings.at(name); !setting.is_given) setting.assign(value);
  };
  if (analysis.model.empty()) analysis.model = "none";  // The bundled one knows only plankton.
  prefer("max-coverage", analysis.still.is_colonies() ? "60" : "100");
  if (!analysis.still.is_colonies()) prefer("max-objects", "100000");
  analysis.still.limits = analysis.segment;
  analysis.still.region = analysis.region_rect();
  analysis.still.polarity = analysis.polarity;
  if (!options.empty_field.empty())
    read_frame_file(options.empty_field, analysis.still.empty_field);
}

std::vector<FrameSource> sort_into_slides(const std::vector<FrameSource>& folders,
                                          const SlideOptions& options,
                                          const AnalysisOptions& analysis, const FrameClock& clock,
                                          Progress& progress) {
  const bool plates = analysis.still.is_colonies();
  FactFinder finder(options, analysis);
  std::vector<FrameSource> sources;
  for (const FrameSource& source : folders) {
    const Path folder =
        fs::is_directory(source.origin) ? source.origin : source.origin.parent_path();
    std::map<std::string, std::vector<Slide>, decltype(&natural_less)> slides(natural_less);
    for (std::int64_t index = 0; index < std::ssize(source.list.frames()); ++index) {
      const Path file = source.list.path(index);
      if (source.list.frames()[index].page > 0 || is_no_specimen(file, folder, options)) continue;
      const Path inner = file.lexically_relative(folder);
      StillFacts facts = finder.facts_of(folder, inner);
      facts.fill_from({slide_in_path(inner, plates)});
      facts.fill_from({source.origin == folder ? folder.filename() : source.origin.stem()});
      std::vector<Slide>& namesakes = slides[facts.slide];
      const auto same = std::ranges::find(namesakes, facts, &Slide::facts);
      (same == namesakes.end() ? namesakes.emplace_back(facts) : *same).files.push_back(file);
    }
    for (const auto& [name, namesakes] : slides) {
      for (const Slide& slide : namesakes) {
        sources.push_back({source.origin, FrameList(folder, slide.files, clock, progress),
                           name_among(slide, namesakes), slide.facts});
      }
    }
  }
  if (sources.empty()) throw FileError(folders.front().origin, "holds masks, but no images");
  finder.report(progress);
  // Slides are often undiluted, and plates seldom. Where some say, one that does not is not known.
  const auto is_diluted = [](const FrameSource& source) {
    return source.facts.dilution.has_value();
  };
  if (!plates && std::ranges::none_of(sources, is_diluted)) {
    for (FrameSource& source : sources) source.facts.dilution = 1;
  }
  return sources;
}

bool looks_like_stills(const FrameSource& source) {
  constexpr std::size_t kFewImages = 50;
  const ListedFrame& first = source.list.frames().front();
  return source.list.frames().size() <= kFewImages && !first.time && first.page < 0;
}

}  // namespace fulmar
