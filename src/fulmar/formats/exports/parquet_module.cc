// Arrow takes longer to load than most commands take to run, so this is a module of its own.

#include <arrow/io/file.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <cmath>

#include "fulmar/core/error.h"
#include "fulmar/formats/exports/typed_table.h"

namespace fulmar {
namespace {

using parquet::LogicalType;
using parquet::Type;

parquet::schema::NodePtr node_for(const TypedColumn& column) {
  const auto node = [&](std::shared_ptr<const LogicalType> logical, Type::type physical) {
    return parquet::schema::PrimitiveNode::Make(column.name, parquet::Repetition::OPTIONAL,
                                                std::move(logical), physical);
  };
  switch (column.type) {
    case ColumnType::kText:
      return node(LogicalType::String(), Type::BYTE_ARRAY);
    case ColumnType::kInteger:
      return node(LogicalType::None(), Type::INT64);
    case ColumnType::kFlag:
      return node(LogicalType::None(), Type::BOOLEAN);
    case ColumnType::kTime:
      return node(LogicalType::Timestamp(true, LogicalType::TimeUnit::MICROS), Type::INT64);
    default:
      return node(LogicalType::None(), Type::DOUBLE);
  }
}

bool has_value(double number) { return !std::isnan(number); }
bool has_value(const std::string& text) { return !text.empty(); }

// Parquet stores the values that are there, and for each row whether it has one.
template <class Writer, class Value>
void write_values(parquet::ColumnWriter* writer, const std::vector<Value>& rows, auto convert) {
  const auto values = std::make_unique<typename Writer::T[]>(rows.size());
  std::vector<std::int16_t> present;
  present.reserve(rows.size());
  std::size_t count = 0;
  for (const Value& value : rows) {
    present.push_back(has_value(value) ? 1 : 0);
    if (has_value(value)) values[count++] = convert(value);
  }
  static_cast<Writer*>(writer)->WriteBatch(std::ssize(rows), present.data(), nullptr, values.get());
}

void write_column(parquet::ColumnWriter* writer, const TypedColumn& column) {
  const double scale = column.type == ColumnType::kTime ? 1e6 : 1;
  switch (column.type) {
    case ColumnType::kText:
      return write_values<parquet::ByteArrayWriter>(
          writer, column.texts, [](std::string_view text) { return parquet::ByteArray(text); });
    case ColumnType::kNumber:
      return write_values<parquet::DoubleWriter>(writer, column.numbers, std::identity());
    case ColumnType::kFlag:
      return write_values<parquet::BoolWriter>(writer, column.numbers,
                                               [](double flag) { return flag != 0; });
    default:
      return write_values<parquet::Int64Writer>(
          writer, column.numbers, [&](double number) { return std::llround(number * scale); });
  }
}

void write_batches(const Path& file, const RowBatches& batches) {
  PARQUET_ASSIGN_OR_THROW(const auto stream, arrow::io::FileOutputStream::Open(file));
  std::unique_ptr<parquet::ParquetFileWriter> writer;
  batches([&](const std::vector<TypedColumn>& columns) {
    if (!writer) {
      parquet::schema::NodeVector nodes;
      parquet::WriterProperties::Builder properties;
      for (const TypedColumn& column : columns) {
        nodes.push_back(node_for(column));
        // Measurements hardly ever repeat, so a dictionary of them only costs time.
        if (column.type == ColumnType::kNumber) properties.disable_dictionary(column.name);
      }
      writer = parquet::ParquetFileWriter::Open(
          stream,
          std::static_pointer_cast<parquet::schema::GroupNode>(
              parquet::schema::GroupNode::Make("objects", parquet::Repetition::REQUIRED, nodes)),
          properties.compression(parquet::Compression::ZSTD)->build());
    }
    parquet::RowGroupWriter* group = writer->AppendRowGroup();
    for (const TypedColumn& column : columns) write_column(group->NextColumn(), column);
  });
  writer->Close();
  PARQUET_THROW_NOT_OK(stream->Close());
}

}  // namespace

void fulmar_write_parquet(const Path& file, const RowBatches& batches) {
  try {
    write_batches(file, batches);
  } catch (const parquet::ParquetException& error) {
    throw FileError(file, "cannot be written: {}", error.what());
  }
}

}  // namespace fulmar
