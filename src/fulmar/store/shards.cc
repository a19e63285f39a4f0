#include "fulmar/store/shards.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "fulmar/core/dump_json.h"
#include "fulmar/core/text.h"
#include "fulmar/core/version.h"

namespace fulmar {
namespace {

using Json = nlohmann::json;
using Records = std::vector<ShardRecord>;

std::map<std::string, Records> by_job(const Records& records) {
  std::map<std::string, Records> jobs;
  for (const ShardRecord& record : records) jobs[record.command + record.work].push_back(record);
  return jobs;
}

// As in "2, 5-9".
std::string as_ranges(const std::vector<int>& numbers) {
  std::vector<std::string> ranges;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = first;
    while (last + 1 != numbers.end() && last[1] == *last + 1) ++last;
    ranges.push_back(first == last ? fmt::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

std::optional<std::string> difference(const ShardRecord& one, const ShardRecord& other) {
  const std::string both = fmt::format("{} and {}", one.file.string(), other.file.string());
  if (one.shard.parts != other.shard.parts) {
    return fmt::format("{} split the same input into {} and into {} shards", both, one.shard.parts,
                       other.shard.parts);
  }
  Json left = Json::parse(one.settings);
  Json right = Json::parse(other.settings);
  std::set<std::string> names;
  for (const Json* side : {&left, &right}) {
    for (const auto& item : side->items()) names.insert(item.key());
  }
  std::vector<std::string> changes;
  const auto shown = [](const Json& value) { return value.is_null() ? "not given" : value.dump(); };
  for (const std::string& name : names) {
    if (left[name] == right[name]) continue;
    changes.push_back(fmt::format("{} is {} and {}", name, shown(left[name]), shown(right[name])));
  }
  if (changes.empty()) return std::nullopt;
  return fmt::format("{} were made with different settings: {}", both, fmt::join(changes, "; "));
}

std::vector<std::string> faults_of_job(const Records& records) {
  const ShardRecord& first = records.front();
  for (const ShardRecord& record : records) {
    if (const auto fault = difference(first, record)) return {*fault};
  }
  std::vector<std::string> faults;
  std::vector<const ShardRecord*> by_part(first.shard.parts + 1);
  for (const ShardRecord& record : records) {
    const std::string name = fmt::format("shard {}/{}", record.shard.part, record.shard.parts);
    if (const ShardRecord* earlier = std::exchange(by_part.at(record.shard.part), &record)) {
      faults.push_back(fmt::format("{} is repeated, in {} and {}", name, earlier->file.string(),
                                   record.file.string()));
    } else if (!record.finished) {
      faults.push_back(fmt::format("{} in {} is not finished; its command resumes it", name,
                                   record.file.string()));
    }
  }
  std::vector<int> missing;
  for (int part = 1; part <= first.shard.parts; ++part) {
    if (by_part[part] == nullptr) missing.push_back(part);
  }
  if (!missing.empty()) {
    faults.push_back(fmt::format(
        "shard{} {} of {} {} missing from the `{}` job of {} (or saw other input files)",
        missing.size() > 1 ? "s" : "", as_ranges(missing), first.shard.parts,
        missing.size() > 1 ? "are" : "is", first.command, first.file.string()));
  }
  return faults;
}

std::string content_of(const Path& file) {
  return is_regular_file(file) ? "file " + sha256(read_file(file)).substr(0, 12) : file.string();
}

}  // namespace

std::string result_settings(Settings& settings) {
  // What a config file says is in the other settings.
  const std::set<std::string> passed_over{"input",   "out",    "overwrite", "shard",
                                          "threads", "config", "draw"};
  Json values = Json::object();
  for (const Setting& setting : settings.all()) {
    if (passed_over.contains(setting.name) || setting.value_text().empty()) continue;
    Json& value = values["--" + setting.name];
    if (const auto* file = std::get_if<Path*>(&setting.variable)) {
      value = content_of(**file);
    } else if (const auto* files = std::get_if<std::vector<Path>*>(&setting.variable)) {
      for (const Path& each : **files) value.push_back(content_of(each));
    } else {
      value = setting.value_text();
    }
  }
  values["the version of fulmar"] = version();
  return dump_json(values);
}

std::string digest_of_listing(const std::vector<Path>& inputs) {
  std::string names;
  for (const Path& input : inputs) {
    if (!is_directory(input)) {
      names += fmt::format("{} {}\n", input.filename().string(), file_size(input));
      continue;
    }
    for (const Path& file : list_files(input)) {
      if (extension_of(file).starts_with(".fulmar")) continue;
      names += file.lexically_relative(input).string() + '\n';
    }
  }
  return sha256(names);
}

void save_shard(Dataset& dataset, const ShardRecord& record) {
  // The same input split another way is a new start.
  dataset.execute("DELETE FROM shards WHERE command = ? AND work = ? AND (parts != ? OR part = ?)",
                  record.command, record.work, record.shard.parts, record.shard.part);
  if (record.shard.is_whole()) return;
  dataset.execute("INSERT INTO shards VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", record.command,
                  record.work, record.shard.part, record.shard.parts, record.settings,
                  record.finished, record.first_frame_id, record.model_id);
}

Records read_shards(const Dataset& dataset) {
  Records records;
  for (Query query(dataset,
                   "SELECT command, work, part, parts, settings, finished, first_frame_id "
                   "FROM shards ORDER BY part");
       query.next();) {
    ShardRecord& record = records.emplace_back(ShardRecord{.file = dataset.file()});
    query.read(record.command, record.work, record.shard.part, record.shard.parts, record.settings,
               record.finished, record.first_frame_id);
  }
  return records;
}

std::vector<std::string> shard_faults(const Records& records) {
  std::vector<std::string> faults;
  for (const auto& [job, parts] : by_job(records)) {
    std::ranges::copy(faults_of_job(parts), std::back_inserter(faults));
  }
  return faults;
}

Records take_whole_jobs(Dataset& dataset) {
  Records taken;
  for (const auto& [job, parts] : by_job(read_shards(dataset))) {
    if (!faults_of_job(parts).empty()) continue;
    dataset.execute("DELETE FROM shards WHERE command || work = ?", job);
    taken.insert(taken.end(), parts.begin(), parts.end());
  }
  return taken;
}

}  // namespace fulmar
