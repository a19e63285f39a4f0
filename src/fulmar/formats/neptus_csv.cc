#include "fulmar/formats/neptus_csv.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <map>

#include "fulmar/core/text.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {
namespace {

using RowReader = std::function<imc::Message()>;

// Neptus writes a column as "name (unit)".
Column column_of(const TableReader& table, std::string_view field) {
  for (std::size_t index = 0; index < table.names().size(); ++index) {
    const std::string_view name = table.names()[index];
    if (to_lower(trim(name.substr(0, name.find('(')))) == field) return index;
  }
  return std::nullopt;
}

// Gives that field of the current row; NaN for an empty cell.
auto field_of(const TableReader& table, std::string_view field) {
  const Column column = column_of(table, field);
  if (!column) throw FileError(table.file(), "has no column \"{}\"", field);
  return [&table, column] { return table.number(column).value_or(NAN); };
}

RowReader state_reader(const TableReader& table) {
  return [lat = field_of(table, "lat"), lon = field_of(table, "lon"), x = field_of(table, "x"),
          y = field_of(table, "y"), phi = field_of(table, "phi"), theta = field_of(table, "theta"),
          psi = field_of(table, "psi"), depth = field_of(table, "depth"),
          alt = field_of(table, "alt")] {
    imc::EstimatedState state{lat(), lon()};
    state.north_m = x();
    state.east_m = y();
    state.roll = phi();
    state.pitch = theta();
    state.heading = psi();
    state.depth_m = depth();
    state.altitude_m = alt();
    return state;
  };
}

template <class Message>
RowReader scalar_reader(const TableReader& table) {
  return [value = field_of(table, "value")] { return Message{static_cast<float>(value())}; };
}

template <class Message>
RowReader velocity_reader(const TableReader& table) {
  return [&table, validity = column_of(table, "validity"), x = field_of(table, "x"),
          y = field_of(table, "y"), z = field_of(table, "z")] {
    // A number, or the names of its bits: VEL_X|VEL_Y|VEL_Z.
    const bool valid = table.number_if_any(validity) == Message::kAllValid ||
                       std::ranges::count(table.text(validity), '|') == 2;
    return Message{valid ? Message::kAllValid : imc::U8{0}, x(), y(), z()};
  };
}

const std::map<std::string, RowReader (*)(const TableReader&)> kOtherTables = {
    {"Temperature.csv", scalar_reader<imc::Temperature>},
    {"Conductivity.csv", scalar_reader<imc::Conductivity>},
    {"Salinity.csv", scalar_reader<imc::Salinity>},
    {"Chlorophyll.csv", scalar_reader<imc::Chlorophyll>},
    {"FuelLevel.csv", scalar_reader<imc::FuelLevel>},
    {"GroundVelocity.csv", velocity_reader<imc::GroundVelocity>},
    {"WaterVelocity.csv", velocity_reader<imc::WaterVelocity>}};

TableReader open_table(const Path& file) {
  return TableReader(file, {.expected = {"system", "entity"}});
}

struct OpenTable {
  OpenTable(const Path& file, RowReader (*make_reader)(const TableReader&))
      : table(open_table(file)), message(make_reader(table)) {}

  bool next() {
    if (!table.next()) return false;
    time = table.required_time(time_column);
    return true;
  }

  TableReader table;
  RowReader message;
  Column time_column = column_of(table, "timestamp");
  Column system_column = column_of(table, "system");
  Column entity_column = column_of(table, "entity");
  UnixTime time = 0;
};

}  // namespace

bool is_neptus_table(const Path& file) {
  if (extension_of(file) != ".csv") return false;
  try {
    const TableReader table = open_table(file);
    return column_of(table, "timestamp") && column_of(table, "system") &&
           column_of(table, "entity");
  } catch (const Error&) {
    return false;  // The reader of ordinary tables says what is wrong with it.
  }
}

void read_neptus_export(const Path& table, const PacketVisitor& visit) {
  const Path folder = table.parent_path();
  const Path states = column_of(open_table(table), "psi") ? table : folder / "EstimatedState.csv";
  if (!std::filesystem::exists(states)) {
    throw FileError(table, "is part of a Neptus export, and needs EstimatedState.csv beside it");
  }
  std::list<OpenTable> tables;
  tables.emplace_back(states, state_reader);
  for (const auto& [name, make_reader] : kOtherTables) {
    if (std::filesystem::exists(folder / name)) tables.emplace_back(folder / name, make_reader);
  }
  tables.remove_if([](OpenTable& each) { return !each.next(); });

  // The export has names where packets have numbers.
  std::map<std::string, imc::U16> systems;
  std::map<std::string, imc::U8> entities;
  while (!tables.empty()) {
    const auto first = std::ranges::min_element(tables, {}, &OpenTable::time);
    const auto system =
        systems.try_emplace(std::string(first->table.text(first->system_column)), systems.size());
    const auto [entity, is_new] =
        entities.try_emplace(std::string(first->table.text(first->entity_column)), entities.size());
    const imc::U16 source = system.first->second;
    if (is_new) visit({imc::EntityInfo{entity->second, entity->first}, first->time, source});
    visit({first->message(), first->time, source, entity->second});
    if (!first->next()) tables.erase(first);
  }
}

}  // namespace fulmar
