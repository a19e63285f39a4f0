#include "fulmar/store/dataset.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <fstream>

#include "fulmar/core/class_names.h"
#include "fulmar/core/error.h"
#include "fulmar/store/taking_turns.h"

namespace fulmar {
namespace embedded {
std::string_view schema();
}
namespace {

constexpr int kFormatVersion = 1;
constexpr std::string_view kApplicationTag = "FLMR";
constexpr int kApplicationId = 0x464c4d52;

FileError explained(const Path& file, const SQLite::Exception& error) {
  switch (error.getErrorCode()) {
    case SQLITE_FULL:
      return FileError(file, "the disk is full; what was stored before is kept");
    case SQLITE_IOERR:
      return FileError(file, "{}; is the disk full? What was stored before is kept", error.what());
    case SQLITE_NOTADB:
      return FileError(file, "is not a fulmar dataset");
    case SQLITE_BUSY:
      return FileError(file, "another program is writing to it");
    case SQLITE_CORRUPT:
      return FileError(
          file,
          "is damaged or cut short; if it is a copy, copy it again while no program has it open");
    default:
      return FileError(file, "{}", error.what());
  }
}

void class_key_in_sql(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  const auto* name = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  if (name != nullptr) sqlite3_result_text(call, class_key(name).c_str(), -1, SQLITE_TRANSIENT);
}

std::unique_ptr<SQLite::Database> connect(const std::string& name, int flags) {
  auto database = std::make_unique<SQLite::Database>(name, flags | SQLite::OPEN_NOMUTEX);
  sqlite3_busy_handler(database->getHandle(), wait_for_turn, PatientTurns::listener());
  database->createFunction("class_key", 1, true, nullptr, class_key_in_sql);
  return database;
}

// The log's index is the file NAME-shm. Where a full disk cannot hold it, SQLite keeps the index in
// memory for a reader that promises not to write that file.
std::unique_ptr<SQLite::Database> connect_without_room(const Path& file) {
  for (const char* side : {"-wal", "-shm"})
    std::ofstream(Path(file) += side, std::ios::app).close();
  std::string address = "file:";
  for (const unsigned char byte : file.native()) address += fmt::format("%{:02x}", byte);
  return connect(address + "?readonly_shm=1", SQLite::OPEN_READONLY | SQLite::OPEN_URI);
}

bool lacks_room_for_index(SQLite::Database& database) {
  if (database.tryExec("PRAGMA schema_version") == SQLITE_OK) return false;
  const int cause = database.getExtendedErrorCode();
  return cause == SQLITE_IOERR_SHMOPEN || cause == SQLITE_IOERR_SHMSIZE;
}

// This needs the file to itself. It lets go between attempts, so that readers and a second writer
// are not shut out meanwhile. On a full disk it is left undone, and the first write says why.
void start_log(SQLite::Database& database) {
  sqlite3_busy_handler(database.getHandle(), nullptr, nullptr);
  for (int attempts = 0; database.tryExec("PRAGMA journal_mode = WAL") == SQLITE_BUSY; ++attempts) {
    if (wait_for_turn(PatientTurns::listener(), attempts) == 0) {
      throw SQLite::Exception("busy", SQLITE_BUSY);
    }
  }
  sqlite3_busy_handler(database.getHandle(), wait_for_turn, PatientTurns::listener());
}

}  // namespace

Query::Query(const Dataset& dataset, std::string_view sql) : dataset_(dataset) {
  auto cached = dataset.statements_.find(sql);
  // A statement that an enclosing query is stepping through cannot be shared.
  if (cached != dataset.statements_.end() && cached->second.use_count() == 1) {
    statement_ = cached->second;
    return;
  }
  try {
    statement_ = std::make_shared<SQLite::Statement>(*dataset.database_, std::string(sql));
  } catch (const SQLite::Exception& error) {
    throw explained(dataset.file(), error);
  }
  dataset.statements_.emplace(sql, statement_);
}

Query::~Query() { statement_->tryReset(); }

void Query::bind(std::int64_t number) { statement_->bind(++parameter_, number); }
void Query::bind(double number) { statement_->bind(++parameter_, number); }
void Query::bind(std::nullopt_t /*null*/) { statement_->bind(++parameter_); }

void Query::bind(std::string_view text) {
  text.empty() ? bind(std::nullopt) : statement_->bind(++parameter_, std::string(text));
}

void Query::bind(Blob blob) {
  blob.bytes.empty()
      ? bind(std::nullopt)
      : statement_->bind(++parameter_, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
}

bool Query::next() {
  column_ = 0;
  try {
    return statement_->executeStep();
  } catch (const SQLite::Exception& error) {
    throw explained(dataset_.file(), error);
  }
}

void Query::read_column(std::int64_t& number) {
  number = statement_->getColumn(column_++).getInt64();
}
void Query::read_column(double& number) { number = statement_->getColumn(column_++).getDouble(); }
void Query::read_column(std::string& bytes) {
  bytes = statement_->getColumn(column_++).getString();
}
bool Query::column_is_null() const { return statement_->isColumnNull(column_); }

Dataset::Dataset(Path file, Access access)
    : file_(std::move(file)), writing_(access != Access::kRead) {
  if (std::filesystem::is_directory(file_)) throw FileError(file_, "is a folder, not a dataset");
  if (access != Access::kCreate && !std::filesystem::exists(file_)) {
    throw FileError(file_, "there is no such dataset");
  }
  const Path absolute = std::filesystem::absolute(file_);
  std::filesystem::create_directories(absolute.parent_path());
  try {
    // Readers ask for write access too, so that they can tidy up after a writer that was killed.
    // SQLite opens a write-protected file for reading.
    database_ = connect(absolute, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    if (!writing_ && lacks_room_for_index(*database_)) {
      database_.reset();
      database_ = connect_without_room(absolute);
    }
    check_or_create(access);
    if (writing_) start_log(*database_);
    database_->exec(writing_ ? "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                               "PRAGMA cache_size = -16000"
                             : "PRAGMA query_only = ON");
  } catch (const SQLite::Exception& error) {
    throw explained(file_, error);
  }
}

void Dataset::check_or_create(Access access) {
  if (access == Access::kCreate && value<int>("PRAGMA page_count") == 0) {
    Transaction transaction(*this);
    if (value<int>("SELECT count(*) FROM sqlite_schema") == 0) {
      database_->exec(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                  embedded::schema(), kApplicationId, kFormatVersion));
    }
    transaction.commit();
  }
  if (value<int>("PRAGMA application_id") != kApplicationId) {
    throw FileError(file_, "is not a fulmar dataset");
  }
  if (const int version = *value<int>("PRAGMA user_version"); version != kFormatVersion) {
    throw FileError(file_, "has format version {}, and this fulmar reads {}; upgrade fulmar",
                    version, kFormatVersion);
  }
}

Dataset::~Dataset() {
  statements_.clear();
  // Out of WAL mode the file opens from read-only media too. This fails harmlessly if others have
  // it open, and then falls to the last of them, who may be a reader.
  database_->tryExec(
      "PRAGMA busy_timeout = 0; PRAGMA query_only = OFF; PRAGMA journal_mode = DELETE");
}

RowId Dataset::last_insert_id() const { return database_->getLastInsertRowid(); }

bool is_dataset(const Path& file) {
  constexpr int kApplicationIdOffset = 68;
  std::string header(kApplicationIdOffset + kApplicationTag.size(), '\0');
  // Through SQLite: closing a handle of our own would drop the locks of this program's Datasets.
  sqlite3* database = nullptr;
  sqlite3_file* opened = nullptr;
  if (std::filesystem::is_regular_file(file) &&
      sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &database, SQLITE_OPEN_READONLY,
                      nullptr) == SQLITE_OK) {
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&opened));
    opened->pMethods->xRead(opened, header.data(), static_cast<int>(header.size()), 0);
  }
  sqlite3_close(database);
  return header.starts_with("SQLite format 3") && header.ends_with(kApplicationTag);
}

Transaction::Transaction(Dataset& dataset) : dataset_(dataset) {
  dataset_.execute("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  try {
    if (open_) dataset_.execute("ROLLBACK");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): after a full disk SQLite has done it.
  }
}

void Transaction::commit() {
  dataset_.execute("COMMIT");
  open_ = false;
}

}  // namespace fulmar
