#include "fulmar/formats/annotations/source.h"

#include <fstream>
#include <functional>

#include "fulmar/core/text.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

bool is_any_of(std::string_view word, const std::vector<std::string_view>& words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_label_folder(const Path& name) {
  return is_any_of(to_lower(name.native()),
                   {"annotations", "annotation", "labels", "labeled-data", "xml"});
}

std::string split_of_word(std::string_view word) {
  word = word.substr(0, word.find_last_not_of("0123456789") + 1);
  if (is_any_of(word, {"train", "training"})) return "train";
  if (is_any_of(word, {"val", "valid", "validation"})) return "val";
  return is_any_of(word, {"test", "testing"}) ? "test" : "";
}

std::string split_of_folder(const Path& name) { return split_of_word(to_lower(name.native())); }

std::string key_of(Path name) {
  return to_lower((is_image_file(name) ? name.replace_extension() : name).native());
}

std::vector<std::string> folders_of(const Path& file) {
  std::vector<std::string> folders;
  for (const Path& part : file.parent_path()) folders.push_back(to_lower(part.native()));
  return folders;
}

std::ptrdiff_t shared_last_folders(const Path& one, const Path& other) {
  const auto ours = folders_of(one);
  const auto theirs = folders_of(other);
  return std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend()).first -
         ours.rbegin();
}

std::ptrdiff_t shared_folders(const Path& one, const Path& other) {
  const auto theirs = folders_of(other);
  return std::ranges::count_if(folders_of(one), [&](const std::string& folder) {
    return std::ranges::find(theirs, folder) != theirs.end();
  });
}

}  // namespace

AnnotationSource::AnnotationSource(const Path& input, AnnotationOptions options)
    : options_(std::move(options)), is_one_file_(!fs::is_directory(input)) {
  if (!fs::exists(input)) throw FileError(input, "there is no such file or folder");
  Path whole = fs::absolute(input).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  files_ = is_one_file_ ? std::vector{whole} : list_files(whole);
  root_ = is_one_file_ ? whole.parent_path() : whole;
  if (is_label_folder(root_.filename())) {
    root_ = root_.parent_path();
  } else if (is_label_folder(root_.parent_path().filename())) {
    root_ = root_.parent_path().parent_path();
  }
}

std::vector<Path> AnnotationSource::offered(const std::vector<std::string_view>& extensions) const {
  std::vector<Path> files;
  std::ranges::copy_if(files_, std::back_inserter(files),
                       [&](const Path& file) { return is_any_of(extension_of(file), extensions); });
  return files;
}

const std::vector<Path>& AnnotationSource::images() const {
  if (images_) return *images_;
  images_ = list_files(options_.images.empty() ? root_ : fs::absolute(options_.images));
  std::erase_if(*images_, std::not_fn(is_image_file));
  for (const Path& image : *images_) {
    images_by_key_.emplace(key_of(image.filename()), image);
    images_by_key_.emplace('/' + key_of(name_of(image)), image);
  }
  return *images_;
}

Path AnnotationSource::find_image(std::string_view name, const Path& label_file) const {
  if (images().empty()) return {};
  const Path wanted = portable_path(name);
  // The narrow keys come first, as thousands of folders may each hold a frame 1.
  const auto is_picture = [&](const Path& image) {
    return std::ranges::none_of(image.lexically_relative(root_), is_mask_folder);
  };
  auto first = images_by_key_.end();
  auto last = first;
  for (const std::string& key : {'/' + key_of(name_of(label_file.parent_path() / wanted)),
                                 '/' + key_of(name_of(wanted)), key_of(wanted.filename())}) {
    std::tie(first, last) = images_by_key_.equal_range(key);
    if (std::any_of(first, last, [&](const auto& each) { return is_picture(each.second); })) break;
  }
  std::string split = split_of(label_file);
  if (split.empty()) split = split_in_name(label_file.stem().native());
  const auto fit_of = [&](const Path& image) {
    return std::tuple(is_picture(image), shared_last_folders(image, wanted),
                      split_of(image) == split, shared_folders(image, label_file),
                      image.filename() == wanted.filename());
  };
  Path best;
  std::optional<decltype(fit_of(best))> best_fit;
  for (auto candidate = first; candidate != last; ++candidate) {
    const auto fit = fit_of(candidate->second);
    if (fit == best_fit) best.clear();
    if (fit > best_fit) std::tie(best, best_fit) = std::tie(candidate->second, fit);
  }
  if (best.empty() || (is_image_file(label_file) && !is_picture(best))) return {};
  // Numbered frames share their names, so one in another named folder or split is another picture.
  const Path its_folder = Path(name_of(best)).parent_path();
  const bool other_folder = wanted.is_relative() && !its_folder.empty() &&
                            !Path(name_of(wanted)).parent_path().empty() &&
                            shared_last_folders(name_of(best), name_of(wanted)) == 0;
  const bool other_split =
      !split_of(label_file).empty() && !split_of(best).empty() && split_of(best) != split;
  return other_folder || other_split ? Path() : best;
}

std::string AnnotationSource::name_of(const Path& image) const {
  Path below = image;
  if (image.is_absolute()) {
    below =
        image.lexically_relative(options_.images.empty() ? root_ : fs::absolute(options_.images));
  }
  if (below.empty() || *below.begin() == "..") below = image.filename();
  Path name;
  for (const Path& folder : below.parent_path()) {
    const bool lays_out = is_label_folder(folder) || !split_of_folder(folder).empty() ||
                          is_any_of(to_lower(folder.native()),
                                    {"images", "image", "img", "imgs", "jpegimages", ".", ".."});
    if (!lays_out) name /= folder;
  }
  return name / below.filename();
}

std::string AnnotationSource::split_of(const Path& file) const {
  std::string split;
  for (const Path& folder : file.parent_path().lexically_relative(root_.parent_path())) {
    if (std::string named = split_of_folder(folder); !named.empty()) split = std::move(named);
  }
  return split;
}

std::string split_in_name(std::string_view name) {
  const std::string key = column_key(name);
  for (const std::string_view word : split(key, '_')) {
    if (std::string named = split_of_word(word); !named.empty()) return named;
  }
  return "";
}

bool is_image_file(const Path& file) {
  return is_any_of(extension_of(file),
                   {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"});
}

bool is_mask_folder(const Path& name) {
  return is_any_of(column_key(name.native()),
                   {"masks", "mask", "gt", "ground_truth", "groundtruth", "segmentationclass",
                    "segmentationobject", "labels", "annotations"});
}

std::string first_bytes(const Path& file) {
  std::string bytes(std::size_t{1} << 16, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(bytes.data(), std::ssize(bytes));
  bytes.resize(stream.gcount());
  return bytes;
}

std::vector<std::string> read_lines(const Path& file) {
  std::vector<std::string> lines;
  TableReader table(file, {.has_header = false, .separator = '\t'});
  while (table.next()) {
    if (!table.text(0).empty()) lines.emplace_back(table.text(0));
  }
  return lines;
}

std::vector<std::string> numbered_keypoints(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(fmt::format("point_{}", names.size() + 1));
  return names;
}

Path portable_path(std::string_view text) {
  std::string path(trim(text));
  std::ranges::replace(path, '\\', '/');
  if (path.size() > 2 && path.substr(1, 2) == ":/") path.erase(0, 2);
  return path;
}

}  // namespace fulmar
