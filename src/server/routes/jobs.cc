// The door onto the job catalogue.

#include "fulmar/jobs/job_description.h"
#include "server/job_runner.h"

namespace fulmar {
namespace {

JobOrder order_in(const Request& request) { return {request.json(), request.workbench.folder}; }

Response commands(const Request& /*request*/) { return {describe_jobs()}; }

// For a form as it is being filled in, where a wrong value is no failure of the request.
Response check(const Request& request) {
  try {
    const JobOrder order = order_in(request);
    return json_response({{"command_line", order.command_line}, {"missing", order.missing}});
  } catch (const Error& error) {
    return json_response({{"problem", error.what()}});
  }
}

Response run(const Request& request) { return {request.workbench.jobs.run(order_in(request))}; }

Response start(const Request& request) {
  JobRunner& jobs = request.workbench.jobs;
  return {jobs.describe(jobs.start(order_in(request)), 0, 0)};
}

Response list(const Request& request) { return {request.workbench.jobs.list()}; }

Response describe(const Request& request) {
  return {request.workbench.jobs.describe(request.integer("id"),
                                          request.find_integer("log_from").value_or(0),
                                          request.find_integer("rows_from").value_or(0))};
}

Response cancel(const Request& request) {
  request.workbench.jobs.cancel(request.integer("id"));
  return {"{}"};
}

const RouteRegistration registration{{"GET /api/commands", commands}, {"POST /api/check", check},
                                     {"POST /api/run", run},          {"POST /api/jobs", start},
                                     {"GET /api/jobs", list},         {"GET /api/job", describe},
                                     {"POST /api/cancel", cancel}};

}  // namespace
}  // namespace fulmar
