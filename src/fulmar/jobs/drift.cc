// `drift`: where particles end up.

#include "fulmar/ocean/drift.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/parse_time.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/dvl_log.h"
#include "fulmar/formats/netcdf.h"
#include "fulmar/formats/ocean_model.h"
#include "fulmar/jobs/drift_seeds.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/ocean/logged_field.h"

namespace fulmar {
namespace {

constexpr double kMostParticles = 2e7;  // About 6 GB.

// In the order of `Integrator`.
const std::vector<std::string> kIntegrators{"euler", "rk2", "rk3", "rk4", "rk32", "rk54"};

struct DriftJobOptions {
  Path currents;
  Path start;
  std::optional<double> hours;
  std::string until;
  std::optional<double> every_hours;
  std::string integrator = "rk4";
  double vertical_diffusivity_m2_s = 0;
  Path diffusivity_profile;
  bool vertical_velocity = true;
  Path swimming;
  int copies = 1;
  int particles = 10000;
  ObjectFilter filter;
  std::optional<int> threads;
  DriftOptions drift;
  DvlLogOptions log;

  void declare(Settings& settings) {
    settings.add("currents", currents, "An ocean model in netCDF, a PD0 file or an LSF log")
        .required();
    settings.add("start", start, "A table of particles, or a dataset to seed them from").required();
    settings.add("hours", hours, "How long each drifts; negative traces the water back")
        .range(-1e6, 1e6);
    settings.add("until", until, "In place of --hours: the time at which all end");
    settings.add("every", every_hours, "Also print the particles at these intervals")
        .unit("h")
        .range(0.001, 1e6);
    settings.add("diffusivity", drift.diffusivity_m2_s, "Horizontal").unit("m2/s").range(0, 1e5);
    settings.add("vertical-diffusivity", vertical_diffusivity_m2_s, "The same at every depth")
        .unit("m2/s")
        .range(0, 100);
    settings.add("diffusivity-profile", diffusivity_profile,
                 "A table of the vertical one: depth_m, diffusivity_m2_s");
    settings
        .add("current-sd", drift.current_sd_m_s,
             "Error of the current; by default a log's own, and 0 for a model")
        .unit("m/s")
        .range(0, 5);
    settings.add("swimming", swimming, "A table of label, day_depth_m, night_depth_m, speed_m_s");
    settings.add("vertical-velocity", vertical_velocity, "Follow the model's, if it has one");
    settings.add("integrator", integrator, "rk32 and rk54 vary their step").choices(kIntegrators);
    settings.add("step", drift.step_s, "The longest; by default 900, or less on a fine grid")
        .unit("s")
        .range(0.01, 1e6);
    settings.add("tolerance", drift.tolerance_m, "Error allowed in each varying step")
        .unit("m")
        .range(1e-4, 1e5);
    settings.add("copies", copies, "Particles for each start, to show the spread").range(1, 1e7);
    settings.add("particles", particles, "How many to seed from a dataset").range(1, 1e7);
    settings.add("label", filter.labels, "Seed only from these classes");
    settings.add("min-score", filter.min_score, "Seed a class only from surer predictions")
        .range(0, 1);
    settings.add("seed", drift.seed, "Of the random walks");
    declare_threads(settings, threads);
    log.declare(settings);
  }
};

std::vector<ParticleStart> read_starts(const DriftJobOptions& options, Progress& progress) {
  if (is_dataset(options.start)) {
    return seed_from_dataset(options.start, options.filter, options.particles, options.drift.seed,
                             progress);
  }
  if (!options.filter.labels.empty()) throw UsageError("--label needs a dataset as --start");
  return read_particle_starts(options.start);
}

// Starts that have no time get the first of a model, or the last of a log.
std::unique_ptr<CurrentField> open_field(const DriftJobOptions& options,
                                         std::vector<ParticleStart>& starts, Progress& progress) {
  std::unique_ptr<CurrentField> field;
  UnixTime usual_start = 0;
  if (is_netcdf(options.currents) || extension_of(options.currents) == ".nc") {
    field = open_ocean_model(options.currents, options.vertical_velocity, progress);
    usual_start = options.hours.value_or(0) < 0 ? field->times.back() : field->times.front();
    if (field->times.size() == 1) progress.warn("the currents have one time, and are held steady");
    if (field->depths_m.size() == 1 &&
        std::ranges::max(starts, {}, &ParticleStart::depth_m).depth_m > 5) {
      progress.warn("the currents have one level, which is used at every depth");
    }
  } else {
    CurrentHistory history = read_dvl_log(options.currents, options.log, progress).history;
    usual_start = history.log().readings.back().time;
    if (!history.log().origin) {
      progress.warn(
          "the log has no positions, so its current is taken to hold where the particles are");
    }
    field = logged_field(std::move(history), starts.front().place);
  }
  if (!starts.front().time) progress.note(fmt::format("starting at {}", format_time(usual_start)));
  for (ParticleStart& start : starts) start.time = start.time.value_or(usual_start);
  return field;
}

std::vector<Particle> make_particles(const DriftJobOptions& options,
                                     const std::vector<ParticleStart>& starts,
                                     const std::map<std::string, DielMigration>& migrations) {
  if (double(starts.size()) * options.copies > kMostParticles) {
    throw UsageError("that is more than the limit of {:g} particles", kMostParticles);
  }
  const UnixTime until = options.hours ? 0 : parse_time(options.until);
  std::vector<Particle> particles;
  particles.reserve(starts.size() * options.copies);
  for (const ParticleStart& start : starts) {
    auto migration = migrations.find(to_lower(start.label));
    if (migration == migrations.end()) migration = migrations.find("all");
    const UnixTime end = options.hours ? *start.time + *options.hours * 3600 : until;
    if (!options.hours && end < *start.time) {
      throw UsageError("particle {} starts after --until, at {}", start.id,
                       format_time(*start.time));
    }
    particles.insert(particles.end(), options.copies,
                     {start.place, start.depth_m, *start.time, end,
                      migration == migrations.end() ? nullptr : &migration->second});
  }
  if (!options.swimming.empty() && std::ranges::none_of(particles, &Particle::migration)) {
    throw FileError(options.swimming,
                    "no particle has one of its labels; the label 'all' takes any");
  }
  return particles;
}

void report_bad_starts(const DriftJobOptions& options, const std::vector<ParticleStart>& starts,
                       const std::vector<Particle>& particles, Progress& progress) {
  std::string causes;
  for (const auto& [status, cause] :
       {std::pair{ParticleStatus::kOutside, "outside the field"},
        {ParticleStatus::kOnLand, "on land"},
        {ParticleStatus::kBelowSeabed, "below the seabed or the field's deepest level"}}) {
    const auto first = std::ranges::find(particles, status, &Particle::status);
    if (first == particles.end()) continue;
    causes += fmt::format(
        "{}{} of {} start {}, such as particle {} at {:.5f}, {:.5f}, {:g} m",
        causes.empty() ? "" : "; ", std::ranges::count(particles, status, &Particle::status),
        particles.size(), cause, starts[(first - particles.begin()) / options.copies].id,
        first->place.latitude, first->place.longitude, first->depth_m);
  }
  if (std::ranges::count(particles, ParticleStatus::kActive, &Particle::status) == 0) {
    throw FileError(options.start, "{}", causes);
  }
  if (!causes.empty()) progress.warn(fmt::format("{}: {}", options.start.string(), causes));
}

class ParticleTable {
 public:
  ParticleTable(const std::vector<ParticleStart>& starts, int copies, JobOutput& output)
      : starts_(starts), copies_(copies), output_(output) {
    std::vector<std::string> names{"id",      "time",   "latitude", "longitude",
                                   "depth_m", "status", "stopped"};
    if (copies > 1) names.emplace_back("copy");
    if (labelled_) names.emplace_back("label");
    if (starts.front().per_l) names.emplace_back("per_l");
    output.columns(names);
  }

  void write(std::size_t index, const Particle& particle, UnixTime time) {
    const ParticleStart& start = starts_[index / copies_];
    if (time != stamped_) stamp_ = format_time(stamped_ = time);
    const bool stopped = particle.status != ParticleStatus::kActive;
    cells_ = {start.id,
              stamp_,
              particle.place.latitude,
              particle.place.longitude,
              std::round(particle.depth_m * 1e4) / 1e4,
              kParticleStatusNames[int(particle.status)],
              stopped ? Cell(format_time(std::round(particle.time))) : Cell()};
    if (copies_ > 1) cells_.emplace_back(index % copies_ + 1);
    if (labelled_) cells_.emplace_back(start.label);
    if (start.per_l) cells_.emplace_back(start.per_l);
    output_.row(cells_);
  }

 private:
  const std::vector<ParticleStart>& starts_;
  int copies_;
  JobOutput& output_;
  bool labelled_ = !std::ranges::all_of(starts_, &std::string::empty, &ParticleStart::label);
  UnixTime stamped_ = NAN;
  std::string stamp_;
  std::vector<Cell> cells_;
};

void choose_physics(DriftJobOptions& options) {
  if (options.hours.has_value() == !options.until.empty())
    throw UsageError("give --hours or --until");
  if (options.hours.value_or(0) < 0 && !options.swimming.empty()) {
    throw UsageError("swimming cannot be traced backwards");
  }
  if (!options.diffusivity_profile.empty()) {
    if (options.vertical_diffusivity_m2_s > 0) {
      throw UsageError("give --vertical-diffusivity or --diffusivity-profile");
    }
    options.drift.mixing = read_mixing_profile(options.diffusivity_profile);
  } else if (options.vertical_diffusivity_m2_s > 0) {
    options.drift.mixing = VerticalMixing({{0.0, options.vertical_diffusivity_m2_s}});
  }
  options.drift.integrator = static_cast<Integrator>(
      std::ranges::find(kIntegrators, options.integrator) - kIntegrators.begin());
  if (options.every_hours) options.drift.snapshot_s = *options.every_hours * 3600;
}

void run(DriftJobOptions& options, JobContext& context) {
  choose_physics(options);
  std::map<std::string, DielMigration> migrations;
  if (!options.swimming.empty()) migrations = read_migrations(options.swimming);
  std::vector<ParticleStart> starts = read_starts(options, context.progress);
  const auto field = open_field(options, starts, context.progress);
  std::vector<Particle> particles = make_particles(options, starts, migrations);

  std::optional<ParticleTable> table;
  options.drift.started = [&] {
    report_bad_starts(options, starts, particles, context.progress);
    table.emplace(starts, options.copies, context.output);
  };
  options.drift.snapshot = [&](UnixTime time) {
    for (std::size_t index = 0; index < particles.size(); ++index) {
      const UnixTime start = *starts[index / options.copies].time;
      const double share = (time - start) / (particles[index].end - start);
      if (share >= 0 && share < 1) table->write(index, particles[index], time);
    }
  };
  DriftReport report;
  run_on_threads(options.threads,
                 [&] { report = drift(*field, particles, options.drift, context.progress); });
  for (std::size_t index = 0; index < particles.size(); ++index) {
    table->write(index, particles[index], particles[index].end);
  }

  for (std::size_t status = 0; status < kParticleStatusNames.size(); ++status) {
    const auto count = std::ranges::count(particles, ParticleStatus(status), &Particle::status);
    if (count > 0) context.output.fact(std::string(kParticleStatusNames[status]), count);
  }
  context.output.fact("step_s", report.step_s);
  context.output.fact("particle_steps", report.steps);
}

const JobRegistration<DriftJobOptions> registration("drift", "Where particles end up in a current",
                                                    run);

}  // namespace
}  // namespace fulmar
