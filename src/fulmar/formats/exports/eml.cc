#include "fulmar/formats/exports/eml.h"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

// Adds the elements of a path such as "abstract/para", and returns the first of them.
pugi::xml_node add(pugi::xml_node parent, std::string_view path, const Cell& value = {}) {
  pugi::xml_node last = parent;
  for (const std::string_view name : split(path, '/')) last = last.append_child(name);
  if (!value.text().empty()) last.text().set(value.text());
  return parent.last_child();
}

void add_person(pugi::xml_node dataset, std::string_view role, const std::string& name) {
  const pugi::xml_node person = add(add(dataset, role), "individualName");
  const std::size_t space = name == kToComplete ? std::string::npos : name.rfind(' ');
  if (space != std::string::npos) add(person, "givenName", name.substr(0, space));
  add(person, "surName", name.substr(space + 1));
}

void add_coverage(pugi::xml_node coverage, const std::vector<const Event*>& events,
                  const std::set<std::string>& taxa) {
  const auto extremes = [&](auto value_of) {
    const auto [low, high] = std::ranges::minmax(events, {}, value_of);
    return Range{value_of(low), value_of(high)};
  };
  const Range north = extremes([](const Event* event) { return *event->centre.latitude; });
  const Range east = extremes([](const Event* event) { return *event->centre.longitude; });
  const pugi::xml_node place = add(coverage, "geographicCoverage");
  add(place, "geographicDescription", "The box around the sampling events.");
  const pugi::xml_node box = add(place, "boundingCoordinates");
  add(box, "westBoundingCoordinate", east.low);
  add(box, "eastBoundingCoordinate", east.high);
  add(box, "northBoundingCoordinate", north.high);
  add(box, "southBoundingCoordinate", north.low);
  const pugi::xml_node dates = add(add(coverage, "temporalCoverage"), "rangeOfDates");
  const auto day = [](UnixTime time) { return format_time(time).substr(0, 10); };
  add(dates, "beginDate/calendarDate",
      day(extremes([](const Event* event) { return event->times->low; }).low));
  add(dates, "endDate/calendarDate",
      day(extremes([](const Event* event) { return event->times->high; }).high));
  const pugi::xml_node list = add(coverage, "taxonomicCoverage");
  for (const std::string& name : taxa) add(list, "taxonomicClassification/taxonRankValue", name);
}

}  // namespace

std::string eml_for(Export& run, const std::vector<const Event*>& events,
                    const std::set<std::string>& taxa) {
  const Credits& credits = run.options.credits;
  pugi::xml_document document;
  pugi::xml_node eml = add(document, "eml:eml");
  eml.append_attribute("xmlns:eml") = "eml://ecoinformatics.org/eml-2.1.1";
  eml.append_attribute("xmlns:xsi") = "http://www.w3.org/2001/XMLSchema-instance";
  eml.append_attribute("xsi:schemaLocation") =
      "eml://ecoinformatics.org/eml-2.1.1 http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd";
  eml.append_attribute("packageId") = credits.handle.empty() ? run.title() : credits.handle;
  eml.append_attribute("system") = "http://gbif.org";
  eml.append_attribute("scope") = "system";
  const pugi::xml_node dataset = add(eml, "dataset");
  add(dataset, "title", run.credit(credits.title, "--title"));
  const std::vector<std::string> creators = run.creators();
  for (const std::string& creator : creators) add_person(dataset, "creator", creator);
  add_person(dataset, "metadataProvider", creators.front());
  add(dataset, "pubDate", format_time(now()).substr(0, 10));
  add(dataset, "language", "eng");
  add(dataset, "abstract/para", run.credit(credits.abstract, "--abstract"));
  add(dataset, "intellectualRights/para", run.credit(credits.license, "--license"));
  add_coverage(add(dataset, "coverage"), events, taxa);
  add_person(dataset, "contact", creators.front());
  add(dataset, "methods/methodStep/description/para", run.method());
  if (!credits.project.empty()) {
    const pugi::xml_node project = add(dataset, "project");
    add(project, "title", credits.project);
    add_person(project, "personnel", creators.front());
    add(project.last_child(), "role", "pointOfContact");
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace fulmar
