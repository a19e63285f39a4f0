#pragma once

// A route is a function from a request to a response. A file in routes/ registers its own:
//
//   Response samples(const Request& request) {
//     const Dataset dataset(request.dataset());
//     return json_response({{"count", read_samples(dataset).size()}});
//   }
//   const RouteRegistration registration{{"GET /api/samples", samples}};
//
// Routes run on many threads at once, and only for callers with the token. What they throw is
// answered as {"error": message}: 403 for Forbidden, 404 for NotFound, else 400.
//
// Open a dataset only as a Dataset. Closing any other handle on the file, as is_dataset and
// read_file do, drops the locks that SQLite holds on it for the whole process.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "fulmar/core/checked_json.h"
#include "server/served_folder.h"

namespace fulmar {

class JobRunner;
class Settings;

class NotFound : public Error {
 public:
  using Error::Error;
};

// What the routes of one server share.
class Workbench {
 public:
  Workbench(const ServedFolder& served, JobRunner& runner) : folder(served), jobs(runner) {}

  // The one T of this server, made on first use. It guards itself against threads.
  template <class T>
  [[nodiscard]] T& shared() {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& value = shared_[typeid(T)];
    if (!value) value = std::make_shared<T>();
    return *static_cast<T*>(value.get());
  }

  const ServedFolder& folder;
  JobRunner& jobs;
  std::string token;
  std::string first_dataset;  // The one that `serve` was given, if it was not given a folder.

 private:
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> shared_;
};

struct Request {
  // Parameters of the address. Those that return no optional throw UsageError if it is absent.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::int64_t integer(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  [[nodiscard]] std::optional<std::int64_t> find_integer(const std::string& name) const;

  // Absolute, and inside the served folder.
  [[nodiscard]] Path path(const std::string& name) const;
  // The parameter `dataset`, which must exist.
  [[nodiscard]] Path dataset() const;

  // The body, which must be a JSON object.
  [[nodiscard]] CheckedJson json() const;

  Workbench& workbench;
  const std::multimap<std::string, std::string>& parameters;
  const std::string& body;
};

struct Response {
  std::string body;
  std::string type = "application/json";
  bool cache = false;         // The browser may keep it for an hour without asking again.
  Path file;                  // Sent in place of the body.
  bool remove_file = false;   // Once it has been sent.
  std::string download_name;  // The browser saves it under this name, and does not show it.
};

// Bytes that are not UTF-8, as file names may hold, become U+FFFD.
[[nodiscard]] std::string json_text(const CheckedJson& value);
[[nodiscard]] Response json_response(const CheckedJson& value);

using Route = Response (*)(const Request&);

// By method and path, such as "GET /api/jobs". The methods are GET, which changes nothing, and
// POST.
[[nodiscard]] std::map<std::string, Route>& route_table();

struct RouteRegistration {
  RouteRegistration(std::initializer_list<std::pair<const char*, Route>> routes);
};

// Assigns a JSON object's members to the settings of their names, passing over null, and "" too
// but for optional free text. Paths are confined to the folder and counted from it, which is the
// server's working directory.
void assign_settings(Settings& settings, const CheckedJson& values, const ServedFolder& folder);

}  // namespace fulmar
